//! Sends batches of entries to Redis, several at a time, and reports them in the file's order.

mod claims;
mod dry_run;
mod existing;
mod open_copies;
mod prefix;
mod rule_urls;

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::stream::{self, StreamExt};
use redis::{Value, cmd};
use shorten_core::arguments::Keyword;
use shorten_core::key::LocalName;
use tokio::sync::mpsc::Receiver;

use super::entry::{self, Entry, HostCheck, ImportAction, ImportCounter, LinkResult, Origin};
use super::report::Report;
use crate::connection::{QueryResult, Redis, RedisFailure, next_reply};
use crate::links::link::LinkInfo;
use crate::links::namespace;
use crate::text::terminal::quoted;
use dry_run::DryRun;
use existing::difference;
use open_copies::refuse_open_copies;
use prefix::LazyPrefix;

/// Enough to keep the server busy while earlier replies are read.
const BATCHES_IN_FLIGHT: usize = 3;

/// How long to wait while the server counts a namespace for `max-links`.
const LONGEST_COUNT: Duration = Duration::from_secs(60);

/// Errors that are about one row. Any other, such as OOM or READONLY, ends the import.
const ROW_ERRORS: &[&str] = &["ERR", "BADURL", "BADCODE", "DENIED", "TAKEN", "QUOTA", "WRONGTYPE"];

pub struct Loader {
    redis: Redis,
    prefix: LazyPrefix,
    dry_run: Option<DryRun>,
}

impl Loader {
    pub async fn new(redis: Redis, is_dry_run: bool) -> QueryResult<Self> {
        let dry_run = if is_dry_run { Some(DryRun::new(&redis).await?) } else { None };
        Ok(Self { redis, prefix: LazyPrefix::default(), dry_run })
    }

    pub async fn load(&self, mut batches: Receiver<Vec<Entry>>, report: &mut Report) -> Result<()> {
        // A dry run remembers earlier rows itself, so it must see them in order.
        let in_flight = if self.dry_run.is_some() { 1 } else { BATCHES_IN_FLIGHT };
        let batches = stream::poll_fn(|context| batches.poll_recv(context));
        let batches = batches.then(|batch| refuse_open_copies(&self.redis, batch));
        let mut answered = pin!(batches.map(|batch| self.send(batch)).buffered(in_flight));

        while let Some((batch, replies)) = answered.next().await {
            let Some(first) = batch.first() else { continue };
            let mut replies = replies.with_context(|| stopped_at(&first.origin))?.into_iter();
            for Entry { origin, action } in &batch {
                match action {
                    ImportAction::Link(link) => {
                        let answer = replies.next().context("Redis left out a reply")?;
                        report_link(report, origin, link, answer)?;
                    }
                    ImportAction::Counter(counter) => {
                        let raised = self.raise(counter).await;
                        match split_row_error(raised).with_context(|| stopped_at(origin))? {
                            Ok(()) => report.counter(),
                            Err(failure) => {
                                report.refused(origin, Some(&counter.name), &failure.to_string())
                            }
                        }
                    }
                    ImportAction::Expired(name) => report.expired(origin, name),
                    ImportAction::Number => report.number(origin),
                    ImportAction::Refuse(reason) => report.refused(origin, None, reason),
                    ImportAction::Note(note) => report.note(origin, note),
                }
            }
            report.show_progress();
        }
        Ok(())
    }

    /// The batch, and an answer for each of its links.
    async fn send(&self, mut batch: Vec<Entry>) -> (Vec<Entry>, QueryResult<Vec<LinkResult>>) {
        let links = batch.iter_mut().filter_map(|entry| match &mut entry.action {
            ImportAction::Link(link) => Some(link),
            _ => None,
        });
        let answers = rule_urls::send_with_retry(self, links.collect()).await;
        (batch, answers)
    }

    async fn answer(&self, links: Vec<&entry::ImportLink>) -> QueryResult<Vec<LinkResult>> {
        match &self.dry_run {
            Some(dry_run) => dry_run.predict(&self.redis, links).await,
            None => self.write(links).await,
        }
    }

    /// A write does not say whether the link was there, so INFO is asked just before it.
    async fn write(&self, links: Vec<&entry::ImportLink>) -> QueryResult<Vec<LinkResult>> {
        let commands = || {
            links.iter().flat_map(|link| link.request().into_iter().chain([link.command.clone()]))
        };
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
        let answer = |link: &&entry::ImportLink| {
            let earlier = match link.code.is_some().then(|| next_reply::<Option<LinkInfo>>(replies))
            {
                // Without this answer, a link that should be closed could stay open unnoticed.
                Some(Err(failure))
                    if link.disabled_reason.is_some() || failure.is_about_stored_value() =>
                {
                    Err(failure)
                }
                earlier => Ok(earlier.and_then(Result::ok).flatten()),
            };
            match (next_reply(replies), earlier) {
                (Ok(_), Err(failure)) => (Err(failure), None),
                (reply, earlier) => (reply, earlier.ok().flatten()),
            }
        };
        Ok(links.iter().map(answer).collect())
    }

    /// Adds the difference instead of setting the value, so that no id issued meanwhile is undone.
    async fn raise(&self, counter: &ImportCounter) -> QueryResult<()> {
        let prefix = self.prefix.get(&self.redis).await?;
        let name = LocalName::parse(&counter.name).expect("the name has been checked");
        let key = namespace::scope(prefix, &counter.namespace)
            .name(name.tag.as_bytes(), name.suffix.as_bytes());
        let current: Option<i64> = self.redis.query(cmd("GET").arg(&key[..])).await?;
        let shortfall = counter.last_id.saturating_sub(current.unwrap_or(0));
        if shortfall > 0 && self.dry_run.is_none() {
            self.redis.query::<i64>(cmd("INCRBY").arg(&key[..]).arg(shortfall)).await?;
        }
        Ok(())
    }
}

fn report_link(
    report: &mut Report,
    origin: &Origin,
    link: &entry::ImportLink,
    (reply, earlier): LinkResult,
) -> Result<()> {
    let outcome = split_row_error(reply).with_context(|| stopped_at(origin))?;
    let earlier = earlier.filter(|earlier| link.has_destination_of(earlier));
    match (outcome, earlier.and_then(|earlier| difference(link, &earlier))) {
        // The time was valid when the row was read, so it ran out on the way to the server.
        (Err(failure), _) if failure.refused_option() == Some(Keyword::PxAt) => {
            report.expired(origin, &quoted(link.code.as_deref().unwrap_or_default()));
        }
        // The server names only the rules that differ, not their values.
        (Err(failure), Some(difference))
            if failure.is_one_of(&["TAKEN"]) && difference.changes_who_gets_through =>
        {
            report.refused(origin, link.code.as_deref(), &difference.text);
        }
        (Err(failure), _) => report.refused(origin, link.code.as_deref(), &failure.to_string()),
        (Ok(code), Some(difference)) if difference.changes_who_gets_through => {
            report.refused(origin, Some(&code), &difference.text);
        }
        (Ok(code), difference) => {
            if let Some(difference) = difference {
                report.note(origin, &format!("{}: {}", quoted(&code), difference.text));
            }
            if link.host_check == HostCheck::Waived {
                let fate =
                    "arrives, but gets no clicks: the host lists or base URLs here refuse it";
                report.note(origin, &format!("{} {fate}", quoted(&code)));
            }
            report.imported(origin, link, &code)?;
        }
    }
    Ok(())
}

/// The outer error ends the import. The inner one refuses a row.
fn split_row_error<T>(reply: QueryResult<T>) -> QueryResult<QueryResult<T>> {
    match reply {
        Err(failure) if is_about_row(&failure) => Ok(Err(failure)),
        reply => reply.map(Ok),
    }
}

fn is_about_row(failure: &RedisFailure) -> bool {
    failure.is_one_of(ROW_ERRORS) || failure.is_forbidden_key()
}

fn stopped_at(origin: &Origin) -> String {
    format!("stopped at {origin} (running the import again is safe)")
}
