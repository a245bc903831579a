//! `--from-keys`: a string for each link, named by a prefix and the code.

use anyhow::Result;
use indicatif::ProgressDrawTarget;
use redis::{Cmd, Value, cmd};
use shorten_core::key;

use super::entry_sender::{EntrySender, GONE};
use crate::connection::{QueryResult, Redis, next_reply};
use crate::import::entry::{BATCH_BYTES, Entry, ImportAction, Origin};
use crate::links::keys::ModuleKey;
use crate::links::pages::PagedScan;
use crate::text::terminal::{self, quoted};

/// Anything may be stored under the prefix, and fetching a huge value would stall the server.
const MAX_VALUE_BYTES: usize = 1024 * 1024;

pub async fn read(
    redis: &Redis,
    prefix: &str,
    module_prefix: &str,
    output: &EntrySender<'_>,
) -> Result<()> {
    let mut pages = PagedScan::of_keys(redis, &key::glob_of_prefix(prefix)).await?;
    pages.progress.set_draw_target(ProgressDrawTarget::hidden());
    let mut has_found_any = false;
    while let Some(mut names) = pages.next::<Vec<u8>>().await? {
        names.retain(|name| ModuleKey::parse(module_prefix, name).is_none());
        has_found_any |= !names.is_empty();
        let lengths = redis.batch::<usize>(names.iter().map(|name| ask("STRLEN", name)).collect());
        let mut refused = Vec::new();
        let mut chunk = Vec::new();
        let mut bytes = 0;
        for (name, length) in names.iter().zip(lengths.await?) {
            match refusal(length)? {
                Ok(length @ ..=MAX_VALUE_BYTES) => {
                    chunk.push(name.as_slice());
                    bytes += length;
                }
                Ok(_) => refused.push(entry(
                    name,
                    ImportAction::Refuse("BADURL the value is over 1 MiB".into()),
                )),
                Err(action) => refused.push(entry(name, action)),
            }
            if bytes >= BATCH_BYTES {
                output.send(fetch(redis, &chunk, prefix, output).await?).await?;
                chunk = Vec::new();
                bytes = 0;
            }
        }
        output.send(refused).await?;
        output.send(fetch(redis, &chunk, prefix, output).await?).await?;
    }
    if !has_found_any {
        terminal::report(format_args!(
            "No key of another shortener starts with {}.",
            quoted(prefix)
        ));
    }
    Ok(())
}

async fn fetch(
    redis: &Redis,
    names: &[&[u8]],
    prefix: &str,
    output: &EntrySender<'_>,
) -> QueryResult<Vec<Entry>> {
    let requests = names.iter().flat_map(|name| [ask("GET", name), ask("PEXPIRETIME", name)]);
    let replies = &mut redis.batch::<Value>(requests.collect()).await?.into_iter();
    let mut entries = Vec::new();
    for name in names {
        let value = refusal(next_reply::<Option<Vec<u8>>>(replies))?;
        let action = match (value, next_reply::<i64>(replies)?) {
            // It has expired or been deleted since the scan.
            (Ok(None), _) | (_, GONE) => continue,
            (Ok(Some(value)), expires_ms) => {
                output.action(&name[prefix.len()..], &value, expires_ms)
            }
            (Err(action), _) => action,
        };
        entries.push(entry(name, action));
    }
    Ok(entries)
}

/// Tells a failure that is about one key from one that ends the import.
fn refusal<T>(reply: QueryResult<T>) -> QueryResult<Result<T, ImportAction>> {
    match reply {
        Err(failure) if failure.is_one_of(&["WRONGTYPE"]) => {
            Ok(Err(ImportAction::Refuse("WRONGTYPE the key is not a string".into())))
        }
        Err(failure) if failure.is_forbidden_key() => {
            Ok(Err(ImportAction::Refuse(failure.to_string())))
        }
        reply => reply.map(Ok),
    }
}

fn ask(command: &str, name: &[u8]) -> Cmd {
    cmd(command).arg(name).take()
}

fn entry(name: &[u8], action: ImportAction) -> Entry {
    Entry { origin: Origin::Key(String::from_utf8_lossy(name).into_owned()), action }
}
