//! Sends batches of entries to Redis, several at a time, and reports them in the file's order.

use std::pin::pin;

use anyhow::{Context, Result};
use futures_util::stream::{self, StreamExt};
use redis::cmd;
use shorten_core::key::LocalName;
use tokio::sync::mpsc::Receiver;

use super::cells::Reason;
use super::dry_run::DryRun;
use super::entry::{Counter, Entry, Step};
use super::report::Report;
use crate::connection::{Redis, RedisFailure, Reply};
use crate::links::link::Link;
use crate::links::namespace;
use shorten_core::link::Status;

/// Enough to keep the server busy while earlier replies are read.
const BATCHES_IN_FLIGHT: usize = 3;

/// Errors that are about one row. Any other, such as OOM or READONLY, ends the import.
const ROW_ERRORS: &[&str] = &["ERR", "BADURL", "BADCODE", "DENIED", "TAKEN", "WRONGTYPE"];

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
                        let reply = replies.next().context("Redis left out a reply")?;
                        let mut outcome = verdict(reply).with_context(|| stopped_at(line))?;
                        if let (Ok(code), Some(why)) = (&outcome, link.locked)
                            && self.is_open(code, &link.namespace).await?
                        {
                            outcome = Err(format!("it was {why}, but is already here and open"));
                        }
                        match outcome {
                            Ok(code) => report.imported(line, &link, &code)?,
                            Err(reason) => report.refused(line, link.code.as_deref(), &reason),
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

    /// The batch, and for each of its links the code or the refusal.
    async fn send(&self, mut batch: Vec<Entry>) -> (Vec<Entry>, Reply<Vec<Reply<String>>>) {
        let links = batch.iter_mut().filter_map(|entry| match &mut entry.step {
            Step::Link(link) => Some(link),
            _ => None,
        });
        let replies = match &self.dry_run {
            Some(dry_run) => dry_run.predict(&self.redis, links.map(|link| &*link).collect()).await,
            None => self.redis.batch(links.map(|link| link.command.take()).collect()).await,
        };
        (batch, replies)
    }

    /// ALIAS leaves a link that exists as it is, even when told to disable it.
    async fn is_open(&self, code: &str, namespace: &str) -> Reply<bool> {
        let info = namespace::command("SHORTEN.INFO", code, namespace);
        let link: Option<Link> = self.redis.query(&info).await?;
        Ok(link.is_some_and(|link| link.status != Status::Disabled))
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
