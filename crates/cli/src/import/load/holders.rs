//! Which code an id of SHORTEN.CREATE has. No command of the module tells that without writing.

use redis::cmd;
use shorten_core::key::id;
use shorten_core::mint::id_record::IdRecord;

use super::prefix::LazyPrefix;
use crate::connection::{QueryResult, Redis};
use crate::links::link::LinkInfo;
use crate::links::namespace;

/// For each namespace and id that is given, the code of the link that has it.
pub async fn find(
    redis: &Redis,
    prefix: &LazyPrefix,
    ids: Vec<Option<(&str, &[u8])>>,
) -> QueryResult<Vec<Option<String>>> {
    let mut holders = vec![None; ids.len()];
    let given = ids.into_iter().enumerate().filter_map(|(index, id)| Some((index, id?)));
    let given = Vec::from_iter(given.filter(|(_, (_, id))| id::check(id).is_ok()));
    if given.is_empty() {
        return Ok(holders);
    }
    let prefix = prefix.get(redis).await?;
    let gets = given.iter().map(|&(_, (name, id))| {
        cmd("GET").arg(id::key_name(namespace::scope(prefix, name), id)).take()
    });
    let mut named = Vec::new();
    for (&place, stored) in given.iter().zip(redis.batch(gets.collect()).await?) {
        let stored: Option<Vec<u8>> = unless_about_key(stored)?;
        named.extend(stored.and_then(|it| IdRecord::parse(&it)).map(|it| (place, it.code)));
    }
    // The key counts only while its link has the id.
    let infos =
        named.iter().map(|((_, (name, _)), code)| namespace::command("SHORTEN.INFO", code, name));
    let links = redis.batch::<Option<LinkInfo>>(infos.collect()).await?;
    for (((index, (_, id)), code), link) in named.into_iter().zip(links) {
        if unless_about_key(link)?.is_some_and(|link| link.id.as_deref() == Some(id)) {
            holders[index] = Some(code);
        }
    }
    Ok(holders)
}

/// A key that is damaged or forbidden does not end the dry run.
fn unless_about_key<T>(reply: QueryResult<Option<T>>) -> QueryResult<Option<T>> {
    match reply {
        Err(failure) if failure.is_about_stored_value() || failure.is_forbidden_key() => Ok(None),
        reply => reply,
    }
}
