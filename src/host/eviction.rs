//! An evicted link is gone and its code is free, so the module makes none that could be evicted.

use shorten_core::{Result, refuse};

use super::settings;
use crate::redis::{Context, ServerCell, ServerEvent, log_warning};

/// `None` under `noeviction`.
static POLICY: ServerCell<Option<EvictionPolicy>> = ServerCell::new(None);

struct EvictionPolicy {
    name: String,
    needs_expiry: bool,
    has_maxmemory: bool,
}

pub fn on_server_event(context: &Context, event: ServerEvent) {
    if event == ServerEvent::ConfigChanged {
        read_policy(context);
    }
}

/// Warns once of each policy that can evict links.
pub fn read_policy(context: &Context) {
    let field = |name| context.info_field(c"memory", name);
    let policy =
        field(c"maxmemory_policy").filter(|name| name != "noeviction").map(|name| EvictionPolicy {
            needs_expiry: name.starts_with("volatile"),
            has_maxmemory: field(c"maxmemory").is_none_or(|bytes| bytes != "0"),
            name,
        });
    if let Some(EvictionPolicy { name, needs_expiry, .. }) = &policy
        && POLICY.borrow().as_ref().is_none_or(|old| old.name != *name)
    {
        let victims = if *needs_expiry { "links that have an expiry" } else { "any link" };
        log_warning(&format!(
            "maxmemory-policy {name} can evict {victims} at maxmemory, and an evicted code can be issued again; use noeviction"
        ));
    }
    POLICY.replace(policy);
}

pub fn has_risk() -> bool {
    POLICY.borrow().is_some()
}

/// Whether the server could evict a key with or without an expiry.
#[inline]
pub fn could_evict(has_expiry: bool) -> bool {
    POLICY.borrow().as_ref().is_some_and(|it| it.has_maxmemory && (has_expiry || !it.needs_expiry))
}

/// Refuses to store such a key, unless the operator has accepted the risk.
#[inline]
pub fn check(has_expiry: bool) -> Result<()> {
    if could_evict(has_expiry)
        && !settings::current().allows_eviction
        && let Some(EvictionPolicy { name, needs_expiry, .. }) = &*POLICY.borrow()
    {
        let victim = if *needs_expiry { "a link with an expiry" } else { "links and id counters" };
        refuse!(
            EVICTABLE,
            "maxmemory-policy {name} could evict {victim}, and a code could then be issued again; use noeviction, or set shorten.allow-eviction to yes"
        );
    }
    Ok(())
}
