//! Sends batches of entries to Redis, several at a time, and reports them in the file's order.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::stream::{self, StreamExt};
use redis::{Value, cmd};
use shorten_core::key::LocalName;
use tokio::sync::mpsc::Receiver;

use super::cells::Reason;
use super::dry_run::DryRun;
use super::entry::{self, Answer, Counter, Entry, Step};
use super::existing::difference;
use super::report::Report;
use crate::connection::{Redis, RedisFailure, Reply, next_reply};
use crate::links::link::Link;
use crate::links::namespace;
use crate::text::terminal::quoted;

/// Enough to keep the server busy while earlier replies are read.
const BATCHES_IN_FLIGHT: usize = 3;

/// How long to wait while the server counts a namespace for `max-links`.
const LONGEST_COUNT: Duration = Duration::from_secs(60);

/// Errors that are about one row. Any other, such as OOM or READONLY, ends the import.
const ROW_ERRORS: &[&str] = &["ERR", "BADURL", "BADCODE", "DENIED", "TAKEN", "QUOTA", "WRONGTYPE"];

pub struct Target {
    redis: Redis,
    dry_run: Option<DryRun>,
}

impl Target {
    pub async fn new(redis: Redis, is_dry_run: bool) -> Reply<Self> {
        let dry_run = match is_dry_run {
            true => Some(DryRun::new(&redis).await?),
            false => None,
        };
        Ok(Self { redis, dry_run })
    }

    pub async fn load(&self, mut batches: Receiver<Vec<Entry>>, report: &mut Report) -> Result<()> {
        // A dry run remembers earlier rows itself, so it must see them in order.
        let in_flight = if self.dry_run.is_some() { 1 } else { BATCHES_IN_FLIGHT };
        let batches = stream::poll_fn(|context| batches.poll_recv(context));
        let mut answered = pin!(batches.map(|batch| self.send(batch)).buffered(in_flight));
        let mut prefix = None;

        while let Some((batch, replies)) = answered.next().await {
            let first_line = batch.first().map_or(0, |entry| entry.line);
            let mut replies = replies.with_context(|| stopped_at(first_line))?.into_iter();
            for Entry { line, step } in batch {
                match step {
                    Step::Link(link) => {
                        let (reply, earlier) = replies.next().context("Redis left out a reply")?;
                        let outcome = verdict(reply).with_context(|| stopped_at(line))?;
                        match (outcome, earlier.and_then(|earlier| difference(&link, &earlier))) {
                            (Err(reason), _) => report.refused(line, link.code.as_deref(), &reason),
                            (Ok(code), Some(difference)) if difference.changes_who_gets_through => {
                                report.refused(line, Some(&code), &difference.text);
                            }
                            (Ok(code), difference) => {
                                if let Some(difference) = difference {
                                    report.note(
                                        line,
                                        &format!("{}: {}", quoted(&code), difference.text),
                                    );
                                }
                                report.imported(line, &link, &code)?;
                            }
                        }
                    }
                    Step::Counter(counter) => {
                        let raised = self.raise(&counter, &mut prefix).await;
                        match verdict(raised).with_context(|| stopped_at(line))? {
                            Ok(()) => report.counter(),
                            Err(reason) => report.refused(line, Some(&counter.name), &reason),
                        }
                    }
                    Step::Expired(name) => report.expired(line, &name),
                    Step::Refuse(reason) => report.refused(line, None, &reason),
                    Step::Note(note) => report.note(line, &note),
                }
            }
            report.show_progress();
        }
        Ok(())
    }

    /// The batch, and an answer for each of its links.
    async fn send(&self, batch: Vec<Entry>) -> (Vec<Entry>, Reply<Vec<Answer>>) {
        let links = batch.iter().filter_map(|entry| match &entry.step {
            Step::Link(link) => Some(link),
            _ => None,
        });
        let answers = match &self.dry_run {
            Some(dry_run) => dry_run.predict(&self.redis, links.collect()).await,
            None => self.write(links.collect()).await,
        };
        (batch, answers)
    }

    /// ALIAS does not say whether the link was there, so INFO is asked just before it.
    async fn write(&self, links: Vec<&entry::Link>) -> Reply<Vec<Answer>> {
        let commands = || {
            links.iter().flat_map(|link| link.question().into_iter().chain([link.command.clone()]))
        };
        let must_wait = |reply: &Reply<Value>| {
            reply.as_ref().is_err_and(|failure| failure.is_one_of(&["TRYAGAIN"]))
        };
        let (mut replies, start) = (self.redis.batch(commands().collect()).await?, Instant::now());
        while replies.iter().any(must_wait) && start.elapsed() < LONGEST_COUNT {
            tokio::time::sleep(Duration::from_millis(100)).await;
            replies = self.redis.batch(commands().collect()).await?;
        }
        let replies = &mut replies.into_iter();
        let answer = |link: &&entry::Link| {
            let earlier = match link.code.is_some().then(|| next_reply::<Option<Link>>(replies)) {
                // Without this answer, a link that should be closed could stay open unnoticed.
                Some(Err(failure)) if link.locked.is_some() || failure.is_about_stored_value() => {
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
    async fn raise(&self, counter: &Counter, prefix: &mut Option<String>) -> Reply<()> {
        // Asked for only now, since links alone need no right to run INFO.
        let prefix = match prefix {
            Some(prefix) => prefix,
            None => prefix.insert(self.redis.prefix().await?),
        };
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

fn verdict<T>(reply: Reply<T>) -> Reply<Result<T, Reason>> {
    match reply {
        Err(failure) if is_about_row(&failure) => Ok(Err(failure.to_string())),
        reply => reply.map(Ok),
    }
}

fn is_about_row(failure: &RedisFailure) -> bool {
    failure.is_one_of(ROW_ERRORS) || failure.is_forbidden_key()
}

fn stopped_at(line: u64) -> String {
    format!("stopped at line {line} (running the import again is safe)")
}
