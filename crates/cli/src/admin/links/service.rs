//! One namespace as one caller may use it, and the commands on one of its links.

use std::time::{Duration, Instant};

use axum::extract::Query;
use axum::http::Uri;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use redis::{Cmd, FromRedisValue, cmd};
use serde::Deserialize;
use shorten_core::click::ClickReply;
use shorten_core::key::code;

use super::input::{LinkChange, NewLink};
use crate::admin::access::Caller;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::cursor::Cursor;
use crate::links::namespace;
use crate::links::pages::PagedScan;
use crate::links::stats::Stats;

#[derive(Clone)]
pub struct LinkService {
    pub caller: Caller,
    /// Empty for the default one.
    pub namespace: String,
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
    /// Returns the code.
    pub async fn create(&self, link: &NewLink) -> AdminResult<String> {
        self.caller.write(link.command()?.arg(namespace::option(&self.namespace))).await
    }

    pub async fn describe<T: FromRedisValue>(&self, code: &str) -> AdminResult<T> {
        self.about(code, self.on("SHORTEN.INFO", code)?.arg("FULL")).await
    }

    pub async fn stats(&self, code: &str, days: Option<u64>) -> AdminResult<Stats> {
        self.about(code, self.on("SHORTEN.STATS", code)?.arg(days.map(|days| ("DAYS", days)))).await
    }

    /// Whether a click on `site` would look for the link in this namespace. `None` if the caller may
    /// not ask.
    pub async fn is_served_at(&self, site: &str, code: &str) -> Option<bool> {
        let click =
            cmd("SHORTEN.REDIRECT_RO").arg(code).arg(&["SITE", site, "QR", "PACKED"]).take();
        let reply: Vec<u8> = self.caller.query(&click).await.ok()?;
        Some(ClickReply::unpack(&reply, |text| text)?.namespace == Some(self.namespace.as_bytes()))
    }

    pub async fn edit(&self, code: &str, change: &LinkChange) -> AdminResult<()> {
        let options = change.options()?;
        self.change(code, self.on("SHORTEN.EDIT", code)?.arg(options)).await
    }

    pub async fn delete(&self, code: &str, force: bool) -> AdminResult<()> {
        self.change(code, self.on("SHORTEN.DEL", code)?.arg(force.then_some("FORCE"))).await
    }

    /// Hands pages to `page_size`, starting with an empty one, until the end or until `time` is up.
    /// It gives the size of the next page, or `None` to stop. Returns where to go on.
    pub async fn scan<T: FromRedisValue>(
        &self,
        criteria: &[&str],
        cursor: &str,
        time: Duration,
        mut page_size: impl FnMut(Vec<T>) -> Option<u64>,
    ) -> AdminResult<Option<Cursor>> {
        let from = Some(cursor).filter(|cursor| !["", "0"].contains(cursor));
        let from = from.map(|cursor| Cursor::parse(cursor).ok_or_else(Problem::bad_cursor));
        let from = from.transpose()?;
        let start = Instant::now();
        let options = [&["WITHINFO"], &*namespace::option(&self.namespace), criteria].concat();
        let outcome = self.caller.with_redis(async |redis| {
            let Some(mut pages) = PagedScan::of_links_from(redis, &options, from).await? else {
                return Ok(Err(Problem::stale_cursor()));
            };
            pages.count = page_size(Vec::new()).unwrap_or(1);
            while let Some(page) = pages.next().await? {
                match page_size(page).filter(|_| start.elapsed() < time) {
                    Some(count) => pages.count = count,
                    None => return pages.pause().await.map(Ok),
                }
            }
            Ok(Ok(None))
        });
        outcome.await?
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
