//! Gives core's claim loop the real keyspace to work on.

use std::ops::RangeInclusive;

use shorten_core::Result;
use shorten_core::key::code::Code;
use shorten_core::mint::claim::{KeyContent, Store};
use shorten_core::mint::plan::Plan;
use shorten_core::mint::random::Random;
use shorten_core::mint::strategy::COUNTER;

use crate::host::info;
use crate::links::keyspace::Keyspace;
use crate::links::{self, NewValue};
use crate::mint::{counters, dedupe};
use crate::redis::{self, Key, KeyType, ServerCell, ServerString};

static RANDOM: ServerCell<Option<Random>> = ServerCell::new(None);

pub struct ServerStore<'a, 'k> {
    keyspace: &'a mut Keyspace<'k>,
    plan: &'a Plan<'a>,
    /// What a claim writes. A lookup has none.
    content: Option<NewValue<'a>>,
    /// The key whose last id was read.
    sequence: Option<ServerString>,
}

impl<'a, 'k> ServerStore<'a, 'k> {
    #[inline]
    pub fn new(
        keyspace: &'a mut Keyspace<'k>,
        plan: &'a Plan,
        content: Option<NewValue<'a>>,
    ) -> Self {
        Self { keyspace, plan, content, sequence: None }
    }

    fn sequence_key(&self, suffix: &[u8]) -> ServerString {
        let format = &self.plan.format;
        counters::key_name(self.keyspace, format.in_cluster.then_some(format.slot), suffix)
    }
}

#[inline]
fn classify(key: &Key, plan: &Plan) -> KeyContent {
    if key.string() == Some(plan.url) { KeyContent::SameLink } else { KeyContent::SomethingElse }
}

impl Store for ServerStore<'_, '_> {
    fn peek(&mut self, code: &[u8]) -> Result<KeyContent> {
        let key = self.keyspace.read_link(&self.keyspace.name(code, b""))?;
        Ok(key.map_or(KeyContent::Nothing, |key| classify(&key, self.plan)))
    }

    #[inline]
    fn claim(&mut self, code: &[u8]) -> Result<KeyContent> {
        let content = self.content.as_ref().expect("a lookup claims nothing");
        let found = links::create(self.keyspace, code, content, |key| classify(key, self.plan))?;
        Ok(found.unwrap_or(KeyContent::Nothing))
    }

    fn count_collision(&mut self) {
        info::COLLISIONS.add_one();
    }

    fn last_id(&mut self, key: &[u8]) -> Result<u64> {
        let name = self.sequence.insert(self.sequence_key(key));
        counters::last_id(self.keyspace, name)
    }

    fn set_last_id(&mut self, id: u64) {
        counters::raise_last_id(
            self.keyspace,
            self.sequence.as_ref().expect("it was read first"),
            id,
        );
    }

    fn segment(&mut self) -> Option<RangeInclusive<u64>> {
        counters::segment(self.keyspace, &self.sequence_key(COUNTER))
    }

    fn set_segment(&mut self, unused: RangeInclusive<u64>) {
        counters::set_segment(self.keyspace, &self.sequence_key(COUNTER), unused);
    }

    fn dedupe_lookup(&mut self) -> Result<Option<Code>> {
        let name = dedupe::key_name(self.keyspace, self.plan.url);
        if self.content.is_none() {
            return Ok(dedupe::lookup(&self.keyspace.read_own(&name, KeyType::Hash)?, self.plan));
        }
        Ok(dedupe::lookup(&*self.keyspace.write_own(&name, KeyType::Hash)?, self.plan))
    }

    fn dedupe_insert(&mut self, code: &[u8]) {
        dedupe::insert(self.keyspace, self.plan, code);
    }

    fn random(&mut self) -> u128 {
        RANDOM.borrow_mut().get_or_insert_with(|| Random::new(redis::random_bytes())).draw()
    }

    fn now_ms(&mut self) -> u64 {
        redis::now_ms()
    }
}
