//! What the page before a link posts.

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use url::form_urlencoded;

use crate::http::random_hex;

const MAX_FORM_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Form {
    /// With it, sending the form again spends no second visit.
    pub token: Option<String>,
    pub password: Option<String>,
}

pub fn new_token() -> String {
    random_hex::<16>()
}

impl Form {
    /// `None` if it is too long, or did not arrive whole.
    pub async fn read(body: Incoming) -> Option<Self> {
        let form = Limited::new(body, MAX_FORM_BYTES).collect().await.ok()?.to_bytes();
        let field = |wanted| {
            let mut fields = form_urlencoded::parse(&form);
            fields.find(|(name, value)| name == wanted && !value.is_empty()).map(|it| it.1.into())
        };
        Some(Self { token: field("token"), password: field("password") })
    }
}
