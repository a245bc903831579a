//! Sends batches of entries to Redis, several at a time, and reports them in the file's order.

mod dry_run;
mod existing;
mod retry;
mod synonyms;
mod write;

use std::pin::pin;

use anyhow::{Context, Result};
use futures_util::stream::{self, StreamExt};
use shorten_core::link::Rule;
use tokio::sync::OnceCell;
use tokio::sync::mpsc::Receiver;

use super::entry::{Entry, ImportAction, ImportLink, Origin};
use super::report::Report;
use crate::connection::{QueryResult, Redis, RedisFailure};
use crate::links::link::LinkInfo;
use crate::text::terminal::quoted;
use dry_run::Claims;
use synonyms::{MOST_SYNONYMS, Synonym};

/// Enough to keep the server busy while earlier replies are read.
const BATCHES_IN_FLIGHT: usize = 3;

/// Errors that are about one row. Any other, such as OOM or READONLY, ends the import.
const ROW_ERRORS: &[&str] = &["ERR", "BADURL", "BADCODE", "DENIED", "TAKEN", "QUOTA", "WRONGTYPE"];

/// A link's code or its refusal, and the link that had that code before.
type Answer = (QueryResult<String>, Option<LinkInfo>);

pub struct Loader {
    redis: Redis,
    /// The module's key prefix. Only counters need it, and with it the right to run INFO.
    prefix: OnceCell<String>,
    /// Only in a dry run.
    claims: Option<Claims>,
}

impl Loader {
    pub fn new(redis: Redis, is_dry_run: bool) -> Self {
        Self { redis, prefix: OnceCell::new(), claims: is_dry_run.then(Claims::default) }
    }

    pub async fn load(&self, mut batches: Receiver<Vec<Entry>>, report: &mut Report) -> Result<()> {
        // A dry run remembers earlier rows itself, so it must see them in order.
        let in_flight = if self.claims.is_some() { 1 } else { BATCHES_IN_FLIGHT };
        let batches = stream::poll_fn(|context| batches.poll_recv(context));
        let mut answered = pin!(batches.map(|batch| self.send(batch)).buffered(in_flight));
        let mut synonyms = Vec::new();

        while let Some((batch, answers)) = answered.next().await {
            let Some(first) = batch.first() else { continue };
            let mut answers = answers.with_context(|| stopped_at(&first.origin))?.into_iter();
            for Entry { origin, action } in batch {
                match action {
                    ImportAction::Link(link) => {
                        let answer = answers.next().context("Redis left out a reply")?;
                        match answer.0.as_ref().err().and_then(base_of_loop) {
                            Some(base) => synonyms.push(Synonym { origin, link, base }),
                            None => report_link(report, &origin, &link, answer)?,
                        }
                    }
                    ImportAction::Counter(counter) => {
                        let raised = self.raise(&counter).await;
                        match split_row_error(raised).with_context(|| stopped_at(&origin))? {
                            Ok(()) => report.counter(),
                            Err(failure) => {
                                report.refused(&origin, Some(&counter.name), &failure.to_string())
                            }
                        }
                    }
                    ImportAction::Expired(name) => report.expired(&origin, &name),
                    ImportAction::Number => report.number(&origin),
                    ImportAction::Refuse(reason) => report.refused(&origin, None, &reason),
                    ImportAction::Note(note) => report.note(&origin, &note),
                }
            }
            if synonyms.len() > MOST_SYNONYMS {
                self.load_synonyms(std::mem::take(&mut synonyms), report).await?;
            }
            report.show_progress();
        }
        self.load_synonyms(synonyms, report).await
    }

    /// The batch, and an answer for each of its links.
    async fn send(&self, mut batch: Vec<Entry>) -> (Vec<Entry>, QueryResult<Vec<Answer>>) {
        let links = batch.iter_mut().filter_map(|entry| match &mut entry.action {
            ImportAction::Link(link) => Some(&mut **link),
            _ => None,
        });
        let answers = self.answer_with_retry(links.collect()).await;
        (batch, answers)
    }
}

fn report_link(
    report: &mut Report,
    origin: &Origin,
    link: &ImportLink,
    (reply, earlier): Answer,
) -> Result<()> {
    let chosen = link.draft.code();
    let difference = earlier.map_or(Ok(None), |here| existing::difference(&link.draft, &here));
    match (split_row_error(reply).with_context(|| stopped_at(origin))?, difference) {
        // The time was valid when the row was read, so it ran out on the way to the server.
        (Err(failure), _) if refused_rule(&failure) == Some(Rule::Expiry) => {
            report.expired(origin, chosen.unwrap_or_default())
        }
        (Err(failure), _) => report.refused(origin, chosen, &failure.to_string()),
        (Ok(_), Err(reason)) => report.refused(origin, chosen, &reason),
        (Ok(code), Ok(note)) => {
            note.inspect(|note| report.note(origin, &format!("{} {note}", quoted(&code))));
            report.imported(origin, link, &code)?;
        }
    }
    Ok(())
}

fn refused_rule(failure: &RedisFailure) -> Option<Rule> {
    failure.refused_option().and_then(Rule::set_by)
}

/// The base URL, if the link's own URL was refused for being one of our short URLs.
fn base_of_loop(failure: &RedisFailure) -> Option<String> {
    let message = failure.to_string();
    Some(message.strip_prefix("BADURL the URL is under base-url ")?.split(' ').next()?.into())
}

/// The outer error ends the import. The inner one refuses a row.
fn split_row_error<T>(reply: QueryResult<T>) -> QueryResult<QueryResult<T>> {
    match reply {
        Err(failure) if failure.is_one_of(ROW_ERRORS) || failure.is_forbidden_key() => {
            Ok(Err(failure))
        }
        reply => reply.map(Ok),
    }
}

fn stopped_at(origin: &Origin) -> String {
    format!("stopped at {origin} (running the import again is safe)")
}
