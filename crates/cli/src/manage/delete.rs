//! Deleting the links that a scan finds.

use anyhow::{Context, Result};

use crate::connection::Redis;
use crate::links::listed::ListedLink;
use crate::links::pages::PagedScan;
use crate::text::terminal::{counted, report};

#[derive(Default)]
pub struct Deleted {
    pub links: u64,
    pub refused: u64,
}

/// Runs SHORTEN.DEL with `how` on the links that SHORTEN.SCAN describes with `options` and that
/// `is_wanted`. Without `how` it only counts them.
pub async fn delete_all(
    redis: &Redis,
    options: &[&str],
    how: Option<&str>,
    mut is_wanted: impl FnMut(&ListedLink) -> bool,
) -> Result<Deleted> {
    const STOPPED: &str = "stopped part of the way (running it again is safe)";
    let mut pages = PagedScan::of_links(redis, options).await?;
    let mut deleted = Deleted::default();
    while let Some(mut links) = pages.next::<ListedLink>().await.context(STOPPED)? {
        links.retain(&mut is_wanted);
        let Some(how) = how else {
            deleted.links += links.len() as u64;
            continue;
        };
        let commands =
            links.iter().map(|link| link.command("SHORTEN.DEL").arg(how).arg("FORCE").take());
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
