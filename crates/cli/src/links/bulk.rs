//! One change, made to many links.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use redis::Cmd;
use shorten_core::index::SortBy;
use shorten_core::link::Rule;

use super::filter::Filter;
use super::listed::ListedLink;
use super::namespace;
use super::selection::Wanted;
use crate::connection::{QueryResult, Redis, RedisFailure};

/// With its colon, it can be no link's code.
pub const NO_CODE: &str = "no:code";

/// For a cap's links to be counted, as after a restart.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(200);

/// These can depend on the link, so the next one may fare better.
const REFUSALS_OF_A_LINK: [&str; 7] =
    ["ERR", "WRONGTYPE", "SHARED", "BADURL", "DENIED", "QUOTA", "EVICTABLE"];

#[derive(Clone, Copy, PartialEq)]
pub enum Deletion {
    Retire,
    Erase,
    Purge,
}

/// Making it twice does no more than making it once.
pub struct BulkChange {
    command: &'static str,
    options: Vec<String>,
    /// Never by visits, because a link that rises could be missed.
    pub wanted: Wanted,
    /// The other links are left as they are.
    concerns: fn(&ListedLink) -> bool,
}

impl BulkChange {
    /// `options` are those of SHORTEN.EDIT.
    pub fn edit(options: Vec<String>) -> Self {
        let wanted = Wanted::Live(SortBy::Created);
        Self { command: "SHORTEN.EDIT", options, wanted, concerns: |_| true }
    }

    /// A link that has ended already keeps its time.
    pub fn end(seconds: i64) -> Self {
        let concerns = |link: &ListedLink| {
            link.number(Rule::NotAfter.name()).is_none_or(|end| end > Timestamp::now().as_second())
        };
        Self { concerns, ..Self::edit(vec!["NOTAFTER".into(), seconds.to_string()]) }
    }

    pub fn delete(how: Deletion, force: bool) -> Self {
        let (word, wanted) = match how {
            Deletion::Retire => (None, Wanted::Live(SortBy::Created)),
            Deletion::Erase => (Some("ERASE"), Wanted::AlsoRetired),
            Deletion::Purge => (Some("PURGE"), Wanted::AlsoRetired),
        };
        let options = word.into_iter().chain(force.then_some("FORCE")).map(String::from);
        Self { command: "SHORTEN.DEL", options: options.collect(), wanted, concerns: |_| true }
    }

    /// Fails if the change would be refused whatever the link. It changes nothing.
    pub async fn check(&self, redis: &Redis, filter: &Filter) -> QueryResult<()> {
        let probe = namespace::command(self.command, NO_CODE, filter.namespace());
        match redis.query::<u64>(&self.with_options(probe)).await {
            // Other namespaces have other permissions and hosts.
            Err(it) if filter.all_ns && (it.is_forbidden_key() || it.is_one_of(&["DENIED"])) => {
                Ok(())
            }
            reply => reply.map(drop),
        }
    }

    /// Returns how many links it changed. One that has gone meanwhile is not refused.
    pub async fn apply(
        &self,
        redis: &Redis,
        links: &[ListedLink],
        mut on_refusal: impl FnMut(&ListedLink, RedisFailure),
    ) -> QueryResult<u64> {
        let mut left = Vec::from_iter(links.iter().filter(|link| (self.concerns)(link)));
        let (mut changed, start) = (0, Instant::now());
        loop {
            let links = std::mem::take(&mut left);
            let commands = links.iter().map(|link| self.with_options(link.command(self.command)));
            let replies = redis.batch::<u64>(commands.collect()).await?;
            for (link, reply) in links.into_iter().zip(replies) {
                match reply {
                    Err(it) if it.is_one_of(&["TRYAGAIN"]) && start.elapsed() < PATIENCE => {
                        left.push(link)
                    }
                    Err(it) if it.is_forbidden_key() || it.is_one_of(&REFUSALS_OF_A_LINK) => {
                        on_refusal(link, it);
                    }
                    reply => changed += reply?,
                }
            }
            if left.is_empty() {
                return Ok(changed);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    fn with_options(&self, mut command: Cmd) -> Cmd {
        command.arg(&self.options).take()
    }
}
