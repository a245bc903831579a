//! The fields of a form, as it was sent or as it is first shown.

use url::form_urlencoded;

use crate::admin::access::Credentials;
use crate::admin::links::LinkService;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::link::LinkInfo;

/// When the link was made that the form is about.
const CREATED: &str = "created";

/// In order. A name can repeat.
#[derive(Clone, Default)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn parse(body: &[u8]) -> Self {
        Self(form_urlencoded::parse(body).into_owned().collect())
    }

    /// The start of a form that changes `link`.
    pub fn about(link: &LinkInfo) -> Self {
        let mut fields = Self::default();
        fields.add(CREATED, identity(link));
        fields
    }

    /// The code may have been freed and taken since the form was opened.
    pub async fn check_same_link(&self, links: &LinkService, code: &str) -> AdminResult<()> {
        let link: LinkInfo = links.describe(code).await?;
        if identity(&link) != self.get(CREATED) {
            return Err(Problem::new("STALE", "the code has another link now"));
        }
        Ok(())
    }

    pub fn add(&mut self, name: &str, value: impl Into<String>) {
        self.0.push((name.into(), value.into()));
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.retain(|(known, _)| known != name);
        self.add(name, value);
    }

    /// Empty if there is none.
    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(known, _)| known == name).map(|(_, value)| value.trim())
    }

    /// Those that a form asks for once its session has ended. No page may show the password again.
    pub fn take_credentials(&mut self) -> Option<Credentials> {
        let mut take = |name| {
            let taken = Vec::from_iter(self.0.extract_if(.., |(known, _)| known == name));
            taken.into_iter().next().map(|(_, value)| value)
        };
        let (user, password) = (take("sign-in-user"), take("sign-in-password"));
        Some(Credentials::new(user?.trim(), &password?))
    }
}

fn identity(link: &LinkInfo) -> String {
    link.created_us.map(|time| time.to_string()).unwrap_or_default()
}
