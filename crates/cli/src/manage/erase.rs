//! `shorten-cli erase`.

use anyhow::{Context, Result, bail, ensure};

use crate::connection::{Redis, Server};
use crate::links::listed::Listed;
use crate::links::pages::Pages;
use crate::text::terminal::{counted, report};

#[derive(clap::Args)]
pub struct Args {
    /// The destination, exactly as it was shortened
    url: String,

    /// Really erase. Without it, the links are only counted
    #[arg(long)]
    yes: bool,
}

/// Returns how many links could not be erased.
pub async fn run(args: Args, server: &Server) -> Result<u64> {
    let url = args.url.trim();
    ensure!(!url.is_empty(), "the URL is empty");
    let redis = server.connect().await?;
    let options = ["ALLNS", "URL", url];
    if !args.yes {
        let links = counted(count(&redis, &options).await?, "link");
        bail!("this would erase {links} for good; add --yes to do it");
    }
    let Deleted { links, refused } = delete_all(&redis, &options, "ERASE").await?;
    report(format_args!("Erased {}.", counted(links, "link")));
    Ok(refused)
}

/// How many links SHORTEN.SCAN lists with `options`.
pub async fn count(redis: &Redis, options: &[&str]) -> Result<u64> {
    let (mut pages, mut count) = (Pages::of_links(redis, options).await?, 0);
    while let Some(links) = pages.next::<redis::Value>().await? {
        count += links.len() as u64;
    }
    Ok(count)
}

#[derive(Default)]
pub struct Deleted {
    pub links: u64,
    pub refused: u64,
}

/// Runs SHORTEN.DEL with `how` on every link that SHORTEN.SCAN describes with `options`.
pub async fn delete_all(redis: &Redis, options: &[&str], how: &str) -> Result<Deleted> {
    const STOPPED: &str = "stopped part of the way (running it again is safe)";
    let (mut pages, mut deleted) = (Pages::of_links(redis, options).await?, Deleted::default());
    while let Some(links) = pages.next::<Listed>().await.context(STOPPED)? {
        let commands = links.iter().map(|link| link.command("SHORTEN.DEL").arg(how).take());
        let replies = redis.batch::<u64>(commands.collect()).await.context(STOPPED)?;
        for (link, reply) in links.iter().zip(replies) {
            match reply {
                Err(failure) if failure.is_forbidden_key() || failure.is_one_of(&["ERR"]) => {
                    deleted.refused += 1;
                    pages
                        .progress
                        .suspend(|| report(format_args!("{} stays: {failure}", link.name())));
                }
                reply => deleted.links += reply.context(STOPPED)?,
            }
        }
        pages.progress.set_message(counted(deleted.links, "link"));
    }
    Ok(deleted)
}
