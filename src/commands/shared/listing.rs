//! What the commands that go through many links share.

use std::time::Duration;

use shorten_core::arguments::Keyword::{After, Count, Tag};
use shorten_core::arguments::{MAX_NUMBER, Options};
use shorten_core::index::{Place, Selection, Totals};
use shorten_core::key::{self, Scope};
use shorten_core::link::{Rule, Search};
use shorten_core::{Result, refuse};

use super::call::Call;
use super::description::MapEntries;
use crate::host::{clock, server};
use crate::links::keyspace::Keyspace;
use crate::links::{StoredLink, inventory};
use crate::redis::{Key, Reply, ServerString};

/// A call ends after this long, and then sends its reply.
pub const TIME_LIMIT: Duration = Duration::from_micros(900);
/// The most links to take from the index at a time.
pub const LARGEST_BATCH: usize = 256;
const DEFAULT_COUNT: u64 = 10;

pub fn count(options: &Options) -> Result<usize> {
    Ok(options.number(Count, 1..=MAX_NUMBER)?.unwrap_or(DEFAULT_COUNT) as usize)
}

pub fn one_tag<'a>(options: &Options<'a>) -> Result<Option<&'a [u8]>> {
    if options.all(Tag).nth(1).is_some() {
        refuse!(ERR, "TAG is given twice");
    }
    Ok(options.get(Tag))
}

/// In a transaction, a cluster node would look for every key in that transaction's slot.
pub fn check_may_read_any_slot(call: &Call) -> Result<()> {
    if server::in_cluster() && call.context().in_transaction_or_script() {
        let name = call.keyspace.command.name.to_ascii_uppercase();
        refuse!(ERR, "in a cluster {name} reads many slots, so it cannot run in MULTI or a script");
    }
    Ok(())
}

/// No link has the empty code, so patterns that cover its keys cover the namespace.
pub fn check_may_read_all(keyspace: &Keyspace, scope: Scope) -> Result<()> {
    let keys = [&b""[..], key::STATS].map(|suffix| ServerString::new(&scope.name(b"", suffix)));
    keys.iter().try_for_each(|key| check_may_read(keyspace, key))
}

/// The refusal does not name the key, because a code may be a secret.
fn check_may_read(keyspace: &Keyspace, key: &ServerString) -> Result<()> {
    if keyspace.check_permission(key).is_err() {
        refuse!(
            NOPERM,
            "this user has no permissions to read all of this namespace, with every key"
        );
    }
    Ok(())
}

pub fn open_index(call: &mut Call) -> Result<()> {
    check_may_read_any_slot(call)?;
    check_may_read_all(&call.keyspace, call.keyspace.scope)?;
    inventory::open_index(call.keyspace.context, call.keyspace.scope.namespace())
}

pub fn is_found_by(search: &mut Search, code: &[u8], link: &StoredLink) -> bool {
    let title = link.record().map(|record| record.text(Rule::Title));
    search.finds(code, title.unwrap_or_default(), link.url())
}

pub fn totals_entries(totals: Totals) -> MapEntries {
    vec![
        ("links", Reply::Number(totals.links)),
        ("visited", Reply::Number(totals.visited)),
        ("visits", Reply::Number(totals.visits.try_into().unwrap_or(u64::MAX))),
        ("bytes", Reply::Number(totals.bytes)),
    ]
}

pub fn page_reply(cursor: Option<Vec<u8>>, page: Reply) -> Reply {
    Reply::Array(vec![cursor.map_or(Reply::Null, Reply::Text), page])
}

/// What to do after a link.
#[derive(PartialEq)]
pub enum Next {
    Continue,
    Stop,
    /// The index has changed, so what was taken from it is out of date.
    Refetch,
}

/// Takes the links that follow `AFTER` from the index, `batch` at a time, and reads each one's key.
/// What `read` makes of a link goes to `visit`, when the key is closed. Returns the next cursor.
pub fn walk<T>(
    call: &mut Call,
    selection: Selection,
    batch: usize,
    mut read: impl FnMut(&[u8], &StoredLink) -> Option<T>,
    mut visit: impl FnMut(&mut Call, &Place, T) -> Result<Next>,
) -> Result<Option<Vec<u8>>> {
    let after = call.options.get(After).map(|cursor| Place::parse(selection.sort, cursor));
    let mut after = after.transpose()?;
    open_index(call)?;
    let scope = call.keyspace.scope;
    let deadline = clock::now() + TIME_LIMIT;
    let key_of = |keyspace: &Keyspace, place: &Place| {
        let name = ServerString::new(&scope.name(&place.code, b""));
        check_may_read(keyspace, &name).map(|()| name)
    };
    loop {
        let page =
            inventory::page(call.context(), scope.namespace(), selection, after.as_ref(), batch)?;
        after = page.next;
        let mut next = Next::Continue;
        for (at, place) in page.links.iter().enumerate() {
            let name = key_of(&call.keyspace, place)?;
            let key = Key::peek(call.keyspace.context, &name);
            let link = StoredLink::of(&key).filter(|link| !link.is_retired());
            let wanted = link.as_ref().and_then(|link| read(&place.code, link));
            // An expiry or a raw write is then known from here on.
            if link.is_none() || wanted.is_some() {
                let facts = link.as_ref().and_then(StoredLink::facts);
                inventory::with_index(key.context(), scope.namespace(), |it| {
                    it.set_link(&place.code, facts)
                })?;
            }
            drop(key);
            next = wanted.map_or(Ok(Next::Continue), |wanted| visit(call, place, wanted))?;
            if next == Next::Refetch
                || (at + 1 < page.links.len() && (next == Next::Stop || clock::now() >= deadline))
            {
                after = Some(place.clone());
                break;
            }
        }
        let Some(place) = &after else { return Ok(None) };
        if next == Next::Stop || clock::now() >= deadline {
            return key_of(&call.keyspace, place).map(|_| Some(place.to_cursor()));
        }
    }
}
