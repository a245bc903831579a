//! A link that is named on the command line.

use std::fmt;

use anyhow::Result;
use redis::Cmd;
use shorten_core::host::policy::ListName;
use shorten_core::key::code;
use shorten_core::link::Status;
use shorten_core::url::BaseUrls;

use super::link::{LinkInfo, ShortLink};
use super::namespace;
use super::policy::ServerList;
use crate::connection::Redis;
use crate::text::terminal::quoted;

#[derive(Debug)]
pub struct NoSuchLink(pub String);

impl fmt::Display for NoSuchLink {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NoSuchLink {}

#[derive(clap::Args)]
pub struct LinkArgs {
    /// The link's code, or its whole short URL
    #[arg(value_name = "CODE")]
    pub typed: String,

    /// The link's namespace
    #[arg(long, value_name = "NAME", value_parser = namespace::parse)]
    pub ns: Option<String>,
}

/// How commands name the link.
pub struct LinkRef {
    /// Its code, or a whole short URL for the module to resolve.
    subject: String,
    pub namespace: String,
}

impl LinkRef {
    pub fn command(&self, name: &str) -> Cmd {
        namespace::command(name, &self.subject, &self.namespace)
    }

    /// Whether a link has it. `v1.2/notes` could as well be a host and a code.
    async fn is_a_code(&self, redis: &Redis) -> Result<bool> {
        if !code::is_valid(self.subject.as_bytes()) {
            return Ok(false);
        }
        match redis.query::<Option<LinkInfo>>(&self.command("SHORTEN.INFO")).await {
            // As a short URL, it may name a namespace that this user can read.
            Err(failure) if failure.is_forbidden_key() => Ok(false),
            link => Ok(link?.is_some()),
        }
    }

    pub fn missing(&self) -> NoSuchLink {
        let place = match &*self.namespace {
            "" => "the default namespace".into(),
            name => format!("namespace {name}"),
        };
        NoSuchLink(format!("no link {} in {place}", quoted(&self.subject)))
    }
}

impl LinkArgs {
    pub async fn find(&self, redis: &Redis) -> Result<(LinkRef, LinkInfo)> {
        let name = self.resolve(redis).await?;
        match redis.query::<Option<LinkInfo>>(name.command("SHORTEN.INFO").arg("FULL")).await? {
            Some(link) if link.status != Status::Deleted => Ok((name, link)),
            Some(link) => {
                Err(NoSuchLink(format!("the link {} was deleted", quoted(&link.code))).into())
            }
            None => Err(name.missing().into()),
        }
    }

    /// A cluster takes no whole short URL, so it is resolved here if the base URLs can be read.
    async fn resolve(&self, redis: &Redis) -> Result<LinkRef> {
        let namespace = self.ns.clone().unwrap_or_default();
        let mut name = LinkRef { subject: self.typed.clone(), namespace };
        let parts = ShortLink::split(&self.typed);
        if parts.host.is_empty() {
            name.subject = parts.path();
        } else if !name.is_a_code(redis).await? {
            let scheme = if self.typed.contains("://") { "" } else { "https://" };
            let url = format!("{scheme}{}", self.typed);
            let request = ServerList::request(ListName::BaseUrl);
            let list = redis.query_if_allowed::<ServerList>(&parts.code, &request).await?;
            let bases = list.map(|list| BaseUrls::parse(&list.in_force(ListName::BaseUrl)));
            let Some(Ok(bases)) = bases else {
                return Ok(LinkRef { subject: url, ..name });
            };
            let chosen = self.ns.as_deref().map(str::as_bytes);
            let Some((namespace, code)) = bases.resolve(url.as_bytes(), chosen) else {
                let message = format!(
                    "{} is no code, and is not under this namespace's base-url",
                    quoted(&self.typed)
                );
                return Err(NoSuchLink(message).into());
            };
            name = LinkRef {
                subject: parts.path(),
                namespace: String::from_utf8_lossy(namespace).into(),
            };
            // Without a base URL, the module takes only the last segment.
            if bases.of(namespace).is_ok() || !name.is_a_code(redis).await? {
                name.subject = String::from_utf8_lossy(&code).into();
            }
        }
        if code::is_valid(name.subject.as_bytes()) { Ok(name) } else { Err(name.missing().into()) }
    }
}
