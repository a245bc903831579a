//! Counting a visit.

use shorten_core::options::parse_number;
use shorten_core::ranking::{self, Tally};
use shorten_core::{Result, day, key};

use super::{BOTS, Dimension, VISITS, day_of_field};
use crate::keyspace::Keyspace;
use crate::redis::{self, KeyType, ServerString, WriteKey};
use crate::settings;

pub struct Visit<'a> {
    pub visitor: Option<&'a [u8]>,
    pub names: [(Dimension, Option<&'a [u8]>); 3],
}

/// One link's counts, opened for writing.
pub struct Recorder<'a> {
    counts: WriteKey<'a>,
    /// The link's expiry, which its statistics share.
    expires_ms: Option<u64>,
}

impl<'a> Recorder<'a> {
    pub fn open(keyspace: &Keyspace<'a>, code: &[u8], expires_ms: Option<u64>) -> Result<Self> {
        Ok(Self {
            counts: keyspace.write_own(&keyspace.name(code, key::STATS), KeyType::Hash)?,
            expires_ms,
        })
    }

    pub fn visits(&self) -> u64 {
        self.counts.number(VISITS, 0).unwrap_or(0)
    }

    pub fn restore_visits(self, visits: u64) {
        self.finish(&[ServerString::new(VISITS.to_bytes()), ServerString::of_number(visits)]);
    }

    pub fn count_bot(self) {
        let pair = self.plus_one(ServerString::new(BOTS.to_bytes())).0;
        self.finish(&pair);
    }

    /// Without `adds_to_total`, the caller keeps this visit in the link's own count.
    pub fn count(
        mut self,
        keyspace: &Keyspace,
        code: &[u8],
        visit: &Visit,
        adds_to_total: bool,
    ) -> Result<()> {
        // First, because it is the only step that can fail.
        if let Some(visitor) = visit.visitor {
            self.count_visitor(keyspace, code, visitor)?;
        }

        let mut pairs = arrayvec::ArrayVec::<ServerString, 10>::new();
        if adds_to_total {
            pairs.extend(self.plus_one(ServerString::new(VISITS.to_bytes())).0);
        }
        let today = day::of(redis::now_ms());
        let (pair, is_new_day) = self.plus_one(ServerString::of_number(today));
        pairs.extend(pair);
        for (dimension, sent) in visit.names {
            pairs.extend(sent.and_then(|sent| self.rank(dimension, sent)).into_iter().flatten());
        }
        if is_new_day {
            self.drop_days_before(today.saturating_sub(settings::current().stats_days - 1));
        }
        self.finish(&pairs);
        Ok(())
    }

    fn count_visitor(&self, keyspace: &Keyspace, code: &[u8], visitor: &[u8]) -> Result<()> {
        let name = keyspace.name(code, key::VISITORS);
        drop(keyspace.write_own(&name, KeyType::String)?);
        // PFADD is replicated as it is called, and the AOF must not hold raw ids either.
        let digest = ServerString::new(&key::visitor_digest(&name, visitor));
        keyspace.context.call_replicated(c"PFADD", &[&name, &digest])?;
        WriteKey::open(keyspace.context, name).set_expiry(self.expires_ms);
        Ok(())
    }

    /// The field with its next value, and whether it is new.
    fn plus_one(&self, name: ServerString) -> ([ServerString; 2], bool) {
        let count = self.counts.field_named(&name).and_then(|text| parse_number(&text));
        ([name, ServerString::of_number(count.unwrap_or(0).saturating_add(1))], count.is_none())
    }

    fn rank(&mut self, dimension: Dimension, sent: &[u8]) -> Option<[ServerString; 2]> {
        let mut name = Some(ranking::name(sent)).filter(|name| !name.is_empty())?;
        match dimension {
            Dimension::Referrer => name.make_ascii_lowercase(),
            Dimension::Country => name.make_ascii_uppercase(),
            Dimension::Browser => {}
        }
        let prefix = dimension.prefix();
        let field = ServerString::new([prefix, &name].concat().as_bytes());

        let tally = self.counts.field_named(&field).map(|text| Tally::parse(&text).plus_one());
        let tally = tally.unwrap_or_else(|| {
            let listed = self
                .counts
                .fields()
                .into_iter()
                .filter(|(name, _)| name.starts_with(prefix.as_bytes()));
            let (tally, replaced) =
                ranking::admit(listed.map(|(name, text)| (name, Tally::parse(&text))).collect());
            self.counts.delete_fields(replaced.map(|name| ServerString::new(&name)).as_slice());
            tally
        });
        Some([field, ServerString::new(tally.to_text().as_bytes())])
    }

    fn drop_days_before(&mut self, first_kept: u64) {
        let names = self.counts.fields().into_iter().map(|(name, _)| name);
        let old = names.filter(|name| day_of_field(name).is_some_and(|day| day < first_kept));
        self.counts.delete_fields(&old.map(|name| ServerString::new(&name)).collect::<Vec<_>>());
    }

    fn finish(mut self, pairs: &[ServerString]) {
        self.counts.set_fields(pairs);
        self.counts.set_expiry(self.expires_ms);
    }
}
