//! The claim loop: tries a strategy's candidates until one is free or already the URL's.

use std::ops::RangeInclusive;

use super::plan::{LinkKind, Plan};
use super::strategy::{CodeSource, HashSource, IdSource};
use crate::arguments::MAX_NUMBER;
use crate::key::code::Code;
use crate::{Result, refuse};

const RANDOM_ATTEMPTS: usize = 64;

/// An id that is taken is skipped. After this many, the steps start to double, so that any run of
/// imported codes is crossed in bounded time.
const SINGLE_STEPS: u32 = 256;
const LEAPS: u32 = 40;

/// What a candidate's key holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyContent {
    Nothing,
    /// A plain link to the plan's URL.
    SameLink,
    SomethingElse,
}

/// The keyspace, as one call sees it.
///
/// A call is never refused after its link has been written. `set_last_id` and `remember` cannot
/// fail, because `last_id` and `recall` come first and check that those keys may be written.
pub trait Store {
    fn peek(&mut self, code: &[u8]) -> Result<KeyContent>;
    /// Like SETNX: writes the link only if it finds nothing.
    fn claim(&mut self, code: &[u8]) -> Result<KeyContent>;
    fn count_collision(&mut self);

    fn last_id(&mut self, key: &[u8]) -> Result<u64>;
    fn set_last_id(&mut self, id: u64);
    /// The unused ids of the segment that this server holds.
    fn segment(&mut self) -> Option<RangeInclusive<u64>>;
    fn set_segment(&mut self, unused: RangeInclusive<u64>);

    /// The code that `DEDUPE` last gave the URL. It may be out of date.
    fn dedupe_lookup(&mut self) -> Result<Option<Code>>;
    fn dedupe_insert(&mut self, code: &[u8]);

    fn random(&mut self) -> u128;
    fn now_ms(&mut self) -> u64;
}

/// The code of the plan's link, which is created unless it can be reused.
pub fn shorten(plan: &Plan, store: &mut impl Store) -> Result<Code> {
    match &plan.strategy.source {
        CodeSource::Hash(hashing) => by_hash(hashing, plan, store),
        CodeSource::Ids(sequence) if plan.link_kind == LinkKind::Reuse => {
            if let Some(code) = deduped_code(store)? {
                return Ok(code);
            }
            let code = by_id(sequence, plan, store)?;
            store.dedupe_insert(&code);
            Ok(code)
        }
        CodeSource::Ids(sequence) => by_id(sequence, plan, store),
    }
}

/// The code that [`shorten`] would reuse.
pub fn lookup(plan: &Plan, store: &mut impl Store) -> Result<Option<Code>> {
    let CodeSource::Hash(hashing) = &plan.strategy.source else {
        return deduped_code(store);
    };
    for code in plan.candidates(hashing).filter(|code| !plan.settings.is_reserved(code)) {
        match store.peek(&code)? {
            KeyContent::Nothing => break,
            KeyContent::SameLink => return Ok(Some(code)),
            KeyContent::SomethingElse => {}
        }
    }
    Ok(None)
}

/// The `count` ids that follow `last`.
pub fn lease(last: u64, count: u64) -> Result<RangeInclusive<u64>> {
    match last.checked_add(count) {
        Some(end) if end <= MAX_NUMBER => Ok(last + 1..=end),
        _ => overflow(),
    }
}

fn by_hash(hashing: &HashSource, plan: &Plan, store: &mut impl Store) -> Result<Code> {
    if !plan.is_owned() {
        for code in plan.candidates(hashing) {
            if try_code(&code, true, plan, store)? {
                return Ok(code);
            }
        }
    }
    for _ in 0..RANDOM_ATTEMPTS {
        let code = (hashing.to_code)(store.random(), &plan.format, &plan.settings.tuning);
        if try_code(&code, !plan.is_owned(), plan, store)? {
            return Ok(code);
        }
    }
    let remedy = if hashing.has_length { "a greater LENGTH" } else { "another strategy" };
    refuse!(ERR, "the code space of USING {} is full; use {remedy}", plan.strategy.name)
}

fn by_id(sequence: &IdSource, plan: &Plan, store: &mut impl Store) -> Result<Code> {
    let now_ms = store.now_ms();
    let held = if sequence.leases { store.segment() } else { None };
    // Ids up to `end` need no write to the counter.
    let (mut id, mut end) = held.map_or((0, 0), |unused| (unused.start() - 1, *unused.end()));
    let mut counter = None;

    for attempt in 0..SINGLE_STEPS + LEAPS {
        id += attempt.checked_sub(SINGLE_STEPS).map_or(0, |leap| 1 << leap);
        if id >= end && counter.is_none() {
            id = id.max(*counter.insert(store.last_id(sequence.key)?));
        }
        id = (sequence.after)(id, now_ms, &plan.settings.tuning)?;
        if id > MAX_NUMBER {
            return overflow();
        }

        let code = plan.format.write(id);
        if try_code(&code, false, plan, store)? {
            if counter.is_some() {
                let spare = if sequence.leases { plan.settings.tuning.segment_size - 1 } else { 0 };
                end = (id + spare).min(MAX_NUMBER);
                store.set_last_id(end);
            }
            if sequence.leases {
                store.set_segment(id + 1..=end);
            }
            return Ok(code);
        }
    }
    refuse!(
        ERR,
        "USING {} found every id up to {id} taken; use another strategy",
        plan.strategy.name
    )
}

#[inline]
fn try_code(code: &[u8], may_reuse: bool, plan: &Plan, store: &mut impl Store) -> Result<bool> {
    let found = if plan.settings.is_reserved(code) {
        KeyContent::SomethingElse
    } else {
        store.claim(code)?
    };
    let is_ours = found == KeyContent::Nothing || (found == KeyContent::SameLink && may_reuse);
    if !is_ours {
        store.count_collision();
    }
    Ok(is_ours)
}

fn deduped_code(store: &mut impl Store) -> Result<Option<Code>> {
    let Some(code) = store.dedupe_lookup()? else {
        return Ok(None);
    };
    Ok((store.peek(&code)? == KeyContent::SameLink).then_some(code))
}

fn overflow<T>() -> Result<T> {
    refuse!(ERR, "the ids would overflow {MAX_NUMBER}; use another namespace or a hash strategy")
}

#[cfg(test)]
mod tests;
