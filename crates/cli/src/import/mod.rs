//! `shorten-cli import`. A file or another shortener's keys give entries, which `load` writes.
//!
//! A file goes through `read` (its rows), `layout` (what each column means), `survey` (what must be
//! asked first) and `row` (its links).

mod entry;
mod file;
mod from_redis;
mod layout;
mod load;
mod options;
mod read;
mod report;
mod row;
mod survey;
#[cfg(test)]
mod tests;
mod values;

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, anyhow, bail};
use tokio::sync::mpsc::channel;

use crate::connection::Connector;
use crate::text::terminal;
use entry::Batcher;
use from_redis::KeySource;
use load::Loader;
use options::FileOptions;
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
    options: FileOptions,
}

const FILE_FLAGS: [&str; 9] = [
    "list",
    "domains",
    "date_order",
    "timezone",
    "columns",
    "ignore",
    "disable_if",
    "assume_open",
    "relative_to",
];

/// Returns how many rows were refused.
pub async fn run(mut args: Args, connector: &Connector) -> Result<u64> {
    match (args.file.take(), &args.from_keys, &args.from_hash) {
        (Some(path), ..) => import_file(&path, args, connector).await,
        (_, Some(prefix), _) => import_keys(KeySource::Keys(prefix), &args, connector).await,
        (.., Some(key)) => import_keys(KeySource::Hash(key), &args, connector).await,
        _ => bail!("name a file, or pass --from-keys or --from-hash"),
    }
}

/// In the second pass, one thread reads the file while this one talks to Redis.
async fn import_file(path: &Path, args: Args, connector: &Connector) -> Result<u64> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut file = file::open(path).with_context(cannot_read)?;
    let progress = terminal::progress(Some(2 * file.metadata()?.len()));
    let options = args.options;
    let survey = options.survey(progress.wrap_read(&mut file)).with_context(cannot_read)?;
    let questions = survey.questions(&options);
    if !questions.is_empty() {
        progress.finish_and_clear();
        questions.iter().for_each(terminal::report);
        bail!("nothing was imported; choose a flag from each line above (see import --help)");
    }

    let loader = Loader::new(connector.connect().await?, args.dry_run);
    let mut report = Report::new(progress.clone(), args.dry_run)?;
    let (sender, batches) = channel(2);
    let reading = thread::Builder::new().spawn(move || {
        let mut batcher = Batcher::new(sender);
        options.entries(progress.wrap_read(file), survey, &mut |entry| batcher.add(entry))?;
        batcher.send()
    })?;
    let outcome = loader.load(batches, &mut report).await.and_then(|()| {
        reading.join().map_err(|_| anyhow!("the reader failed"))?.with_context(cannot_read)
    });
    report.finish(outcome)
}

async fn import_keys(old: KeySource<'_>, args: &Args, connector: &Connector) -> Result<u64> {
    let redis = connector.connect().await?;
    let mut report = Report::new(terminal::progress(None), args.dry_run)?;
    let loader = Loader::new(redis.clone(), args.dry_run);
    let namespace = args.options.namespaces.of("").unwrap_or_default();

    let (sender, batches) = channel(2);
    let (read, loaded) =
        tokio::join!(old.read(&redis, namespace, sender), loader.load(batches, &mut report));
    report.finish(loaded.and(read))
}
