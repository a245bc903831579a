//! `shorten-cli import`. A file or another shortener's keys give entries, which `load` writes.

mod cells;
mod columns;
mod entry;
mod file;
mod from_redis;
mod load;
mod path_prefix;
mod read;
mod report;
mod row;

use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, anyhow, bail};
use tokio::sync::mpsc::channel;

use crate::connection::Connector;
use crate::links::namespace::Namespaces;
use crate::text::terminal;
use file::{FileImporter, Input};
use from_redis::KeySource;
use load::Loader;
use report::Report;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct Args {
    /// CSV, JSON, JSON Lines or one URL a line; - is standard input
    #[arg(group = "source")]
    file: Option<PathBuf>,

    /// Adopt the keys PREFIXcode of this Redis, each holding a URL; they stay in place
    #[arg(long, value_name = "PREFIX", group = "source", conflicts_with_all = FILE_FLAGS)]
    from_keys: Option<String>,

    /// Adopt a hash of this Redis that maps codes to URLs; it stays in place
    #[arg(long, value_name = "KEY", group = "source", conflicts_with_all = FILE_FLAGS)]
    from_hash: Option<String>,

    /// Check every row against the server and write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    namespaces: Namespaces,

    #[command(flatten)]
    dates: row::DateParser,

    /// Take every line as one URL, even if the lines look like rows of a table
    #[arg(long)]
    list: bool,
}

const FILE_FLAGS: [&str; 4] = ["list", "domains", "date_order", "timezone"];

/// Returns how many rows were refused.
pub async fn run(mut args: Args, connector: &Connector) -> Result<u64> {
    match (args.file.take(), &args.from_keys, &args.from_hash) {
        (Some(path), ..) => import_file(path, args, connector).await,
        (_, Some(prefix), _) => import_keys(KeySource::Keys(prefix), &args, connector).await,
        (.., Some(key)) => import_keys(KeySource::Hash(key), &args, connector).await,
        _ => bail!("name a file, or pass --from-keys or --from-hash"),
    }
}

/// One thread reads the file while this one talks to Redis.
async fn import_file(path: PathBuf, args: Args, connector: &Connector) -> Result<u64> {
    let cannot_read = || format!("cannot read {}", path.display());
    let input = Input::open(&path).with_context(cannot_read)?;
    let redis = connector.connect().await?;
    let progress = terminal::progress(input.size());
    let mut report = Report::new(progress.clone(), args.dry_run)?;
    let loader = Loader::new(redis, args.dry_run).await?;

    let (sender, batches) = channel(2);
    let reader = FileImporter {
        namespaces: args.namespaces,
        dates: args.dates,
        is_list: args.list,
        progress,
    };
    let reading = thread::Builder::new().spawn(move || reader.read(input, &sender))?;
    let outcome = loader.load(batches, &mut report).await.and_then(|()| {
        reading.join().map_err(|_| anyhow!("the reader failed"))?.with_context(cannot_read)
    });
    report.finish(outcome)
}

async fn import_keys(old: KeySource<'_>, args: &Args, connector: &Connector) -> Result<u64> {
    let redis = connector.connect().await?;
    let mut report = Report::new(terminal::progress(None), args.dry_run)?;
    let loader = Loader::new(redis.clone(), args.dry_run).await?;
    let namespace = args.namespaces.of("").unwrap_or_default();

    let (sender, batches) = channel(2);
    let (read, loaded) =
        tokio::join!(old.read(&redis, namespace, sender), loader.load(batches, &mut report));
    report.finish(loaded.and(read))
}
