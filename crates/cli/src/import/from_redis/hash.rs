//! `--from-hash`: one hash from codes to URLs.

use anyhow::{Result, bail, ensure};
use redis::cmd;

use super::entry_sender::{EntrySender, GONE};
use crate::connection::{QueryResult, Redis, RedisFailure};
use crate::import::entry::{BATCH_ENTRIES, Entry, Origin};
use crate::links::keys::ModuleKey;
use crate::links::layout::wait_for_stable_slots;
use crate::text::terminal::quoted;

type HashPage = Vec<(Vec<u8>, Vec<u8>)>;

pub async fn read(
    redis: &Redis,
    key: &str,
    module_prefix: &str,
    output: &EntrySender<'_>,
) -> Result<()> {
    let name = quoted(key);
    ensure!(
        ModuleKey::parse(module_prefix, key.as_bytes()).is_none(),
        "{name} is the module's own key"
    );
    // A cursor means nothing on another node.
    let layout = wait_for_stable_slots(redis).await?;
    let mut cursor = 0_u64;
    loop {
        let request = cmd("HSCAN").arg(key).arg(cursor).arg("COUNT").arg(BATCH_ENTRIES).take();
        let (next, page): (u64, HashPage) = match redis.query(&request).await {
            Err(failure) if failure.is_one_of(&["WRONGTYPE"]) => bail!("{name} is not a hash"),
            reply => reply?,
        };
        let of_hash: i64 = redis.query(cmd("PEXPIRETIME").arg(key)).await?;
        ensure!(of_hash != GONE, "there is no hash {name}");
        let of_fields = field_expiries(redis, key, &page).await?;
        let entry = |((code, value), of_field): (&(Vec<u8>, Vec<u8>), i64)| {
            let expires_ms = [of_hash, of_field].into_iter().filter(|&time| time >= 0).min();
            Entry {
                origin: Origin::Field(String::from_utf8_lossy(code).into_owned()),
                action: output.action(code, value, expires_ms.unwrap_or(-1)),
            }
        };
        let left = page.iter().zip(of_fields).filter(|&(_, of_field)| of_field != GONE);
        output.send(left.map(entry).collect()).await?;
        if next == 0 {
            return Ok(layout.confirm(redis).await?);
        }
        cursor = next;
    }
}

/// A field can have an expiry of its own from Redis 7.4 and Valkey 9 on.
async fn field_expiries(redis: &Redis, key: &str, page: &HashPage) -> QueryResult<Vec<i64>> {
    if page.is_empty() {
        return Ok(Vec::new());
    }
    let mut request = cmd("HPEXPIRETIME");
    request.arg(key).arg("FIELDS").arg(page.len());
    for (field, _) in page {
        request.arg(field);
    }
    match redis.query(&request).await {
        Err(RedisFailure::Refused { detail, .. }) if detail.starts_with("unknown command") => {
            Ok(vec![-1; page.len()])
        }
        reply => reply,
    }
}
