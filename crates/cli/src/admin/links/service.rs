//! One namespace as one caller may use it, and the commands on one of its links.

use std::time::Duration;

use axum::extract::Query;
use axum::http::Uri;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use redis::{Cmd, FromRedisValue, cmd};
use serde::Deserialize;
use shorten_core::click::ClickReply;
use shorten_core::key::code;
use shorten_core::link::Status;

use super::input::LinkChange;
use crate::admin::access::Caller;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::bulk::NO_CODE;
use crate::links::draft::LinkDraft;
use crate::links::link::LinkInfo;
use crate::links::namespace;
use crate::links::stats::Stats;

#[derive(Clone)]
pub struct LinkService {
    pub caller: Caller,
    /// Empty for the default one.
    pub namespace: String,
    /// How long to wait for an index to be built.
    pub patience: Duration,
}

/// In the console, and in the API after its root.
pub fn path_of(code: &str) -> String {
    format!("/links/{}", utf8_percent_encode(code, NON_ALPHANUMERIC))
}

/// What `?ns=` chooses.
pub fn namespace_in(uri: &Uri) -> AdminResult<String> {
    #[derive(Deserialize)]
    struct NamespaceParam {
        ns: Option<String>,
    }
    match Query::<NamespaceParam>::try_from_uri(uri)?.ns.as_deref().map(str::trim) {
        None | Some("") => Ok(String::new()),
        Some(name) => namespace::parse(name).map_err(Problem::bad_input),
    }
}

impl LinkService {
    pub fn in_namespace(&self, name: &str) -> Self {
        Self { namespace: name.into(), ..self.clone() }
    }

    /// Returns the code.
    pub async fn create(&self, link: &LinkDraft) -> AdminResult<String> {
        self.caller.write(&link.command()).await
    }

    /// The code of an id.
    pub async fn find(&self, id: &str) -> AdminResult<String> {
        self.about(id, &namespace::command("SHORTEN.FIND", id, &self.namespace)).await
    }

    pub async fn describe<T: FromRedisValue>(&self, code: &str) -> AdminResult<T> {
        self.about(code, self.on("SHORTEN.INFO", code)?.arg("FULL")).await
    }

    /// A deleted link counts as none.
    pub async fn changeable(&self, code: &str) -> AdminResult<LinkInfo> {
        let link: LinkInfo = self.describe(code).await?;
        if link.status == Status::Deleted { Err(Problem::no_link(code)) } else { Ok(link) }
    }

    pub async fn stats(&self, code: &str, days: Option<u64>) -> AdminResult<Stats> {
        self.about(code, self.on("SHORTEN.STATS", code)?.arg(days.map(|days| ("DAYS", days)))).await
    }

    /// Where a click on `site` would look for its link, as far as this caller may know.
    pub async fn namespace_at(&self, site: &str) -> AdminResult<Option<String>> {
        let click = cmd("SHORTEN.REDIRECT_RO").arg(&[NO_CODE, "SITE", site, "PACKED"]).take();
        let reply: Vec<u8> = self.caller.query(&click).await?;
        let reply = ClickReply::unpack(&reply, |text| String::from_utf8_lossy(text).into());
        Ok(reply.and_then(|reply| reply.namespace))
    }

    pub async fn edit(&self, code: &str, change: &LinkChange) -> AdminResult<()> {
        let options = change.options()?;
        self.change(code, self.on("SHORTEN.EDIT", code)?.arg(options)).await
    }

    pub async fn delete(&self, code: &str, force: bool) -> AdminResult<()> {
        self.change(code, self.on("SHORTEN.DEL", code)?.arg(force.then_some("FORCE"))).await
    }

    /// The module would also take a key or a whole URL for a code.
    fn on(&self, name: &str, code: &str) -> AdminResult<Cmd> {
        let is_valid = code::is_valid(code.as_bytes());
        is_valid
            .then(|| namespace::command(name, code, &self.namespace))
            .ok_or_else(|| Problem::no_link(code))
    }

    async fn about<T: FromRedisValue>(&self, code: &str, request: &Cmd) -> AdminResult<T> {
        self.caller.query::<Option<T>>(request).await?.ok_or_else(|| Problem::no_link(code))
    }

    async fn change(&self, code: &str, command: &Cmd) -> AdminResult<()> {
        self.caller
            .write::<bool>(command)
            .await?
            .then_some(())
            .ok_or_else(|| Problem::no_link(code))
    }
}
