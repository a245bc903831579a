//! The keyspace behind the claim loop.

use std::ops::RangeInclusive;

use shorten_core::Result;
use shorten_core::claim::{Found, Store};
use shorten_core::code::Code;
use shorten_core::plan::Plan;
use shorten_core::strategy::COUNTER;

use crate::ids::{self, LastId};
use crate::keyspace::Keyspace;
use crate::link::{Content, Vacancy};
use crate::redis::{self, Key, KeyType, ServerString, WriteKey};
use crate::{dedupe, info};

pub struct ServerStore<'a> {
    keyspace: &'a Keyspace<'a>,
    plan: &'a Plan<'a>,
    /// What a claim writes. A lookup has none.
    content: Option<Content<'a>>,
    last_id: Option<LastId<'a>>,
    reverse_key: Option<WriteKey<'a>>,
}

impl<'a> ServerStore<'a> {
    #[inline]
    pub fn new(keyspace: &'a Keyspace, plan: &'a Plan, content: Option<Content<'a>>) -> Self {
        Self { keyspace, plan, content, last_id: None, reverse_key: None }
    }

    #[inline]
    fn classify(&self, key: &Key) -> Found {
        if key.string() == Some(self.plan.url) { Found::SameLink } else { Found::SomethingElse }
    }

    fn sequence_key(&self, suffix: &[u8]) -> ServerString {
        ids::key_name(self.keyspace, self.plan.in_cluster.then_some(self.plan.slot), suffix)
    }
}

impl Store for ServerStore<'_> {
    fn look(&mut self, code: &[u8]) -> Result<Found> {
        let key = self.keyspace.read_link(&self.keyspace.name(code, b""))?;
        Ok(key.map_or(Found::Nothing, |key| self.classify(&key)))
    }

    #[inline]
    fn claim(&mut self, code: &[u8]) -> Result<Found> {
        let vacancy = Vacancy::open(self.keyspace, code)?;
        if !vacancy.is_free() {
            return Ok(self.classify(&vacancy.key));
        }
        vacancy.fill(self.keyspace, self.content.as_ref().expect("a lookup claims nothing"));
        Ok(Found::Nothing)
    }

    fn count_collision(&mut self) {
        info::COLLISIONS.add_one();
    }

    fn last_id(&mut self, key: &[u8]) -> Result<u64> {
        Ok(self.last_id.insert(LastId::open(self.keyspace, &self.sequence_key(key))?).value)
    }

    fn set_last_id(&mut self, id: u64) {
        self.last_id.take().expect("it was read first").set(id);
    }

    fn segment(&mut self) -> Option<RangeInclusive<u64>> {
        ids::segment(self.keyspace, &self.sequence_key(COUNTER))
    }

    fn set_segment(&mut self, unused: RangeInclusive<u64>) {
        ids::set_segment(self.keyspace, &self.sequence_key(COUNTER), unused);
    }

    fn recall(&mut self) -> Result<Option<Code>> {
        let name = dedupe::key_name(self.keyspace, self.plan.url);
        if self.content.is_none() {
            return Ok(dedupe::recall(&self.keyspace.read_own(&name, KeyType::Hash)?, self.plan));
        }
        let key = self.reverse_key.insert(self.keyspace.write_own(&name, KeyType::Hash)?);
        Ok(dedupe::recall(key, self.plan))
    }

    fn remember(&mut self, code: &[u8]) {
        dedupe::remember(&mut self.reverse_key.take().expect("it was read first"), self.plan, code);
    }

    fn random(&mut self) -> u128 {
        u128::from_le_bytes(redis::random_bytes())
    }

    fn now_ms(&mut self) -> u64 {
        redis::now_ms()
    }
}
