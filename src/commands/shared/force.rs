//! What `SHORTEN.EDIT` and `SHORTEN.DEL` ask before they touch a link that is or was plain.

use shorten_core::{Result, refuse};

use crate::host::settings;
use crate::links::StoredLink;

pub fn check_may_change(link: &StoredLink, is_forced: bool) -> Result<()> {
    if link.is_plain() {
        settings::current().urls.schemes.check_is_link(link.url())?;
    }
    if link.is_shared() && !is_forced {
        refuse!(
            SHARED,
            "others may have been given this link; add FORCE to change it for everyone, or make links of your own with SHORTEN ... FRESH"
        );
    }
    Ok(())
}
