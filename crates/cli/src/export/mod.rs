//! `shorten-cli export`.

mod keys;
mod nodes;
mod record;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use redis::cmd;
use shorten_core::key;
use tokio::signal::ctrl_c;

use crate::connection::{Redis, Server};
use crate::links::link::Link;
use crate::links::namespace;
use crate::text::output::{Output, has_extension};
use crate::text::terminal::{self, counted, quoted};
use keys::Key;
use record::{Format, Record};

const SCAN_COUNT: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, which appears only once it is whole [default: standard output]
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
    format: Format,
    output: Output,
    progress: ProgressBar,
    links: u64,
    counters: u64,
    refused: u64,
}

/// Returns how many keys could not be exported.
pub async fn run(args: Args, server: &Server) -> Result<u64> {
    // Unlike death by the signal, an error removes the unfinished file.
    tokio::select! {
        refused = export_all(&args, server) => refused,
        Ok(()) = ctrl_c(), if args.output.is_some() => bail!("the export was interrupted"),
    }
}

async fn export_all(args: &Args, server: &Server) -> Result<u64> {
    let path = args.output.as_deref();
    let is_json = has_extension(path, &["jsonl", "ndjson", "json"]);
    let format = args.format.unwrap_or(if is_json { Format::Jsonl } else { Format::Csv });
    let redis = server.connect().await?;
    let prefix = redis.prefix().await?;
    let layout = nodes::settled_layout(&redis).await?;
    let mut export = Export {
        redis,
        format,
        output: Output::open(path)?,
        progress: terminal::progress(None),
        links: 0,
        counters: 0,
        refused: 0,
    };
    export.output.write(format.header().as_bytes())?;

    let pattern = match &args.ns {
        Some(name) => namespace::scope(&prefix, name).glob_of_all(),
        None => key::glob_of_prefix(&prefix),
    };
    for node in layout.primaries() {
        let mut cursor = 0;
        loop {
            let mut scan = cmd("SCAN");
            scan.arg(cursor).arg("MATCH").arg(&pattern).arg("COUNT").arg(SCAN_COUNT);
            let page = export.redis.query_on(node.clone(), &scan).await;
            let names: Vec<Vec<u8>>;
            (cursor, names) = page.context("the export is incomplete")?;
            let keys = names.iter().filter_map(|name| Key::parse(&prefix, name));
            export.write(keys.collect()).await?;
            if cursor == 0_u64 {
                break;
            }
        }
    }
    layout.confirm(&export.redis).await?;

    export.output.finish()?;
    export.progress.finish_and_clear();
    terminal::report(format_args!(
        "Exported {} and {}.",
        counted(export.links, "link"),
        counted(export.counters, "id counter"),
    ));
    Ok(export.refused)
}

impl Export {
    async fn write(&mut self, keys: Vec<Key<'_>>) -> Result<()> {
        let (links, counters): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|key| key.name.is_link());
        let mut records = Vec::new();

        let describe = |key: &Key| namespace::command("SHORTEN.INFO", key.name.tag, key.namespace);
        let replies = self.redis.batch::<Option<Link>>(links.iter().map(describe).collect());
        for (key, reply) in links.iter().zip(replies.await?) {
            // A link that is gone has expired or been purged since the scan.
            let Some(link) = reply.with_context(|| format!("cannot read {}", quoted(key.whole)))?
            else {
                continue;
            };
            match Record::link(key, link) {
                Some(record) => {
                    records.push(record);
                    self.links += 1;
                }
                None => self.refuse(key, "its URL is not UTF-8"),
            }
        }

        let read = |key: &Key| cmd("GET").arg(key.whole).take();
        let replies = self.redis.batch::<Option<Vec<u8>>>(counters.iter().map(read).collect());
        for (key, reply) in counters.iter().zip(replies.await?) {
            let value = reply.with_context(|| format!("cannot read {}", quoted(key.whole)))?;
            match value.as_deref().map(shorten_core::arguments::parse_number) {
                Some(Some(last_id)) => {
                    records.push(Record::counter(key, last_id));
                    self.counters += 1;
                }
                Some(None) => self.refuse(key, "it holds no number"),
                None => {}
            }
        }

        self.progress.set_message(counted(self.links, "link"));
        self.progress.tick();
        let lines = self.format.render(&records)?;
        self.output.write_lines(&lines)
    }

    fn refuse(&mut self, key: &Key, reason: &str) {
        self.refused += 1;
        let message = format!("{} is left out: {reason}", quoted(key.whole));
        self.progress.suspend(|| terminal::report(message));
    }
}
