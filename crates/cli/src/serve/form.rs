//! The token that a confirmation carries, so that sending it again spends no second visit.

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use url::form_urlencoded;

use crate::http::random_hex;

const MAX_FORM_BYTES: usize = 64 * 1024;

pub fn random() -> String {
    random_hex::<16>()
}

/// `Err` if the form is too long, or did not arrive whole.
pub async fn in_form(body: Incoming) -> Result<Option<String>, ()> {
    let form = Limited::new(body, MAX_FORM_BYTES).collect().await.map_err(drop)?.to_bytes();
    let mut fields = form_urlencoded::parse(&form);
    Ok(fields.find(|(name, value)| name == "token" && !value.is_empty()).map(|it| it.1.into()))
}
