//! Writes links and counters.

use std::time::{Duration, Instant};

use redis::{Value, cmd};
use shorten_core::key::LocalName;

use super::{Answer, Loader, dry_run};
use crate::connection::{QueryResult, next_reply};
use crate::export::Counter;
use crate::links::draft::LinkDraft;
use crate::links::link::LinkInfo;
use crate::links::namespace;

/// How long to wait while the server counts a namespace for `max-links`.
const LONGEST_COUNT: Duration = Duration::from_secs(60);

impl Loader {
    /// A write does not say whether the link was there, so INFO is asked just before it.
    pub(super) async fn answer(&self, links: &[&LinkDraft]) -> QueryResult<Vec<Answer>> {
        let requests = |draft: &&LinkDraft| {
            let describe =
                draft.code().map(|it| namespace::command("SHORTEN.INFO", it, &draft.namespace));
            let write =
                if self.claims.is_some() { dry_run::command(draft) } else { draft.command() };
            describe.into_iter().chain([write])
        };
        let commands = || links.iter().flat_map(requests);
        let must_wait = |reply: &QueryResult<Value>| {
            reply.as_ref().is_err_and(|failure| failure.is_one_of(&["TRYAGAIN"]))
        };
        let mut replies = self.redis.batch(commands().collect()).await?;
        let start = Instant::now();
        while replies.iter().any(must_wait) && start.elapsed() < LONGEST_COUNT {
            tokio::time::sleep(Duration::from_millis(100)).await;
            replies = self.redis.batch(commands().collect()).await?;
        }
        let replies = &mut replies.into_iter();
        let answer = |draft: &&LinkDraft| {
            let earlier =
                draft.code().and_then(|_| next_reply::<Option<LinkInfo>>(replies).ok()?);
            let code = next_reply::<Option<String>>(replies).map(Option::unwrap_or_default);
            let claims = self.claims.as_ref().filter(|_| code.is_ok());
            (claims.map_or(Ok(()), |claims| claims.claim(draft)).and(code), earlier)
        };
        Ok(links.iter().map(answer).collect())
    }

    /// Adds the difference instead of setting the value, so that no id issued meanwhile is undone.
    pub(super) async fn raise(&self, counter: &Counter) -> QueryResult<()> {
        let prefix = self.prefix.get_or_try_init(|| self.redis.prefix()).await?;
        let name = LocalName::parse(&counter.name).expect("the name has been checked");
        let key = namespace::scope(prefix, &counter.namespace)
            .name(name.tag.as_bytes(), name.suffix.as_bytes());
        let current: Option<i64> = self.redis.query(cmd("GET").arg(&key[..])).await?;
        let shortfall = counter.last_id.saturating_sub(current.unwrap_or(0));
        if shortfall > 0 && self.claims.is_none() {
            self.redis.query::<i64>(cmd("INCRBY").arg(&key[..]).arg(shortfall)).await?;
        }
        Ok(())
    }
}
