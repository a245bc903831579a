//! `shorten-cli import`. One thread reads the file while another talks to Redis.

mod cells;
mod columns;
mod dates;
mod dry_run;
mod entry;
mod existing;
mod load;
mod read;
mod report;
mod row;
mod rules;

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, anyhow};
use tokio::sync::mpsc::{Sender, channel};

use crate::connection::Server;
use crate::links::namespace::Namespaces;
use crate::text::terminal;
use entry::{Entry, Step};
use read::Found;
use report::Report;

const BATCH_ENTRIES: usize = 500;
const BATCH_BYTES: usize = 256 * 1024;

#[derive(clap::Args)]
pub struct Args {
    /// CSV, JSON, JSON Lines or one URL a line; - is standard input
    file: PathBuf,

    /// Check every row against the server and write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    namespaces: Namespaces,

    #[command(flatten)]
    dates: dates::Dates,

    /// Take every line as one URL, even if the lines look like rows of a table
    #[arg(long)]
    list: bool,
}

/// Returns how many rows were refused.
pub async fn run(args: Args, server: &Server) -> Result<u64> {
    let name = args.file.display().to_string();
    let (input, size) = open(&args.file).with_context(|| format!("cannot read {name}"))?;
    let redis = server.connect().await?;
    let progress = terminal::progress(size);
    let mut report = Report::new(progress.clone(), args.dry_run)?;
    let target = load::Target::new(redis, args.dry_run).await?;

    let (sender, batches) = channel(2);
    let input = progress.wrap_read(input);
    let reader = thread::Builder::new().spawn(move || read_batches(input, &args, &sender))?;
    let outcome = target.load(batches, &mut report).await.and_then(|()| {
        let read = reader.join().map_err(|_| anyhow!("the reader failed"))?;
        read.with_context(|| format!("cannot read {name}"))
    });
    report.finish(outcome)
}

fn open(path: &Path) -> io::Result<(Box<dyn Read + Send>, Option<u64>)> {
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin()), None));
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}

fn read_batches(input: impl Read, args: &Args, sender: &Sender<Vec<Entry>>) -> Result<()> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    let read = read::read(input, args.list, &mut |line, found| {
        let mut add = |step: Step| {
            bytes += step.bytes();
            batch.push(Entry { line, step });
        };
        match found {
            Found::Row(cells) => row::interpret(&cells, args, &mut add),
            Found::Unreadable(reason) => add(Step::Refuse(reason)),
            Found::Note(note) => add(Step::Note(note)),
        }
        if batch.len() >= BATCH_ENTRIES || bytes >= BATCH_BYTES {
            bytes = 0;
            if sender.blocking_send(std::mem::take(&mut batch)).is_err() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    });
    // If nobody listens any more, the loader has an error of its own to tell.
    let _ = sender.blocking_send(batch);
    read
}
