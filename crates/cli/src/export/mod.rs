//! `shorten-cli export`.

mod record;
mod restore;
mod scanner;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use redis::cmd;
use shorten_core::arguments::parse_number;
use shorten_core::link::Status;
use tokio::signal::ctrl_c;

use crate::connection::{Connector, QueryResult, Redis};
use crate::links::link::LinkInfo;
use crate::links::{keys, namespace};
use crate::text::output::{Output, has_extension};
use crate::text::terminal::{self, counted, quoted};
pub use record::{Format, Record, names as column_names};
pub use restore::{Contents, Counter};
use scanner::{CounterName, ExportBatch, LinkId, Scanner};

/// A cluster has counters for every slot, and all commands of a batch share one deadline.
const COUNTERS_AT_ONCE: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, which appears only once it is whole, and is not for other users to read [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// [default: jsonl for a .jsonl, .ndjson or .json file, else csv]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Only this namespace [default: all]
    #[arg(long, value_name = "NAME", value_parser = namespace::parse)]
    ns: Option<String>,
}

struct Export {
    redis: Redis,
    prefix: Option<String>,
    format: Format,
    output: Output,
    progress: ProgressBar,
    links: u64,
    counters: u64,
    refused: u64,
    blocked: u64,
    misses_counters: bool,
    misses_statistics: bool,
}

/// Returns how many keys could not be exported.
pub async fn run(args: Args, connector: &Connector) -> Result<u64> {
    // Unlike death by the signal, an error removes the unfinished file.
    tokio::select! {
        refused = export_all(&args, connector) => refused,
        Ok(()) = ctrl_c(), if args.output.is_some() => bail!("the export was interrupted"),
    }
}

async fn export_all(args: &Args, connector: &Connector) -> Result<u64> {
    let path = args.output.as_deref();
    let is_json = has_extension(path, &["jsonl", "ndjson", "json"]);
    let format = args.format.unwrap_or(if is_json { Format::Jsonl } else { Format::Csv });
    let redis = connector.connect().await?;
    let mut scanner = Scanner::open(&redis, args.ns.as_deref()).await?;
    let mut export = Export {
        redis,
        prefix: scanner.prefix.clone(),
        format,
        output: Output::open_private(path)?,
        progress: scanner.pages.progress.clone(),
        links: 0,
        counters: 0,
        refused: 0,
        blocked: 0,
        misses_counters: scanner.prefix.is_none(),
        misses_statistics: false,
    };
    export.output.write(format.header().as_bytes())?;
    while let Some(batch) = scanner.next().await? {
        export.write(batch).await?;
    }

    export.output.finish()?;
    export.progress.finish_and_clear();
    terminal::report(format_args!(
        "Exported {} and {}.",
        counted(export.links, "link"),
        counted(export.counters, "id counter"),
    ));
    if export.blocked > 0 {
        terminal::report(format_args!(
            "The deny lists block {}, but are not in the export: restore them before it.",
            counted(export.blocked, "link")
        ));
    }
    if export.misses_counters {
        terminal::report("Id counters are left out: to read them, the user needs +info and +get.");
    }
    if export.misses_statistics {
        terminal::report("Statistics are left out: to read them, the user needs +shorten.stats.");
    }
    Ok(export.refused)
}

impl Export {
    async fn write(&mut self, ExportBatch { links, counters }: ExportBatch) -> Result<()> {
        let mut records = self.link_records(&links).await?;
        for some in counters.chunks(COUNTERS_AT_ONCE) {
            records.extend(self.counter_records(some).await?);
        }
        self.progress.set_message(counted(self.links, "link"));
        let lines = self.format.render(&records)?;
        self.output.write_lines(&lines)
    }

    async fn link_records(&mut self, links: &[LinkId]) -> Result<Vec<Record>> {
        let describe = |link: &LinkId| link.command("SHORTEN.INFO").arg("WITHHASH").take();
        let replies =
            self.redis.batch::<Option<LinkInfo>>(links.iter().map(describe).collect()).await?;
        let mut records = Vec::new();
        let dump = |link: &LinkId| link.command("SHORTEN.STATS").arg("DUMP").take();
        let dumps = self.redis.batch::<Option<Vec<u8>>>(links.iter().map(dump).collect()).await?;
        for ((link, reply), dump) in links.iter().zip(replies).zip(dumps) {
            self.blocked +=
                u64::from(matches!(&reply, Ok(Some(it)) if it.status == Status::Blocked));
            let dump = if reply.is_ok() { self.statistics(link, dump)? } else { None };
            match reply.map(|found| found.map(|found| Record::link(link, found, dump.as_deref()))) {
                Ok(Some(Some(record))) => records.push(record),
                Ok(Some(None)) => self.refuse(&self.key_of(link), "its URL is not UTF-8"),
                Ok(None) if self.holds_no_link(link).await => {
                    self.refuse(&self.key_of(link), "it holds no link")
                }
                // It has expired or been purged since the scan.
                Ok(None) => {}
                Err(failure) if failure.is_about_stored_value() => {
                    self.refuse(&self.key_of(link), &failure.to_string())
                }
                Err(failure) => {
                    return Err(failure)
                        .context(format!("cannot read {}", quoted(&self.key_of(link))));
                }
            }
        }
        self.links += records.len() as u64;
        Ok(records)
    }

    /// A link is worth exporting without them.
    fn statistics(
        &mut self,
        link: &LinkId,
        dump: QueryResult<Option<Vec<u8>>>,
    ) -> Result<Option<Vec<u8>>> {
        match dump {
            Err(failure) if failure.is_one_of(&["NOPERM"]) => self.misses_statistics = true,
            Err(failure) if failure.is_about_stored_value() => {
                self.refuse(&(self.key_of(link) + ":stats"), &failure.to_string());
            }
            dump => {
                return dump.with_context(|| format!("cannot read {}", quoted(&self.key_of(link))));
            }
        }
        Ok(None)
    }

    /// Of the commands that an export needs anyway, only GET tells a key that exists from none.
    async fn holds_no_link(&self, link: &LinkId) -> bool {
        let read = cmd("GET").arg(self.key_of(link)).take();
        self.prefix.is_some()
            && match self.redis.query::<Option<Vec<u8>>>(&read).await {
                Ok(value) => value.is_some_and(|value| !keys::is_link(&value)),
                Err(failure) => failure.is_one_of(&["WRONGTYPE"]),
            }
    }

    async fn counter_records(&mut self, counters: &[CounterName]) -> Result<Vec<Record>> {
        let read = |counter: &CounterName| cmd("GET").arg(&counter.key).take();
        let replies =
            self.redis.batch::<Option<Vec<u8>>>(counters.iter().map(read).collect()).await?;
        let mut records = Vec::new();
        for (counter, reply) in counters.iter().zip(replies) {
            match reply.map(|value| value.as_deref().map(parse_number)) {
                Ok(Some(Some(last_id))) => records.push(Record::counter(counter, last_id)),
                Ok(Some(None)) => self.refuse(&counter.key, "it holds no number"),
                Ok(None) => {}
                Err(failure) if failure.is_about_stored_value() => {
                    self.refuse(&counter.key, "it holds no number")
                }
                Err(failure) if failure.is_one_of(&["NOPERM"]) => self.misses_counters = true,
                Err(failure) => {
                    return Err(failure).context(format!("cannot read {}", quoted(&counter.key)));
                }
            }
        }
        self.counters += records.len() as u64;
        Ok(records)
    }

    fn key_of(&self, link: &LinkId) -> String {
        let scope = namespace::scope(self.prefix.as_deref().unwrap_or_default(), &link.namespace);
        String::from_utf8_lossy(&scope.name(link.code.as_bytes(), b"")).into()
    }

    fn refuse(&mut self, key: &str, reason: &str) {
        self.refused += 1;
        let message = format!("{} is left out: {reason}", quoted(key));
        self.progress.suspend(|| terminal::report(message));
    }
}
