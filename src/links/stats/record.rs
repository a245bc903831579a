//! Counting a visit.

use arrayvec::{ArrayString, ArrayVec};
use shorten_core::stats::day;
use shorten_core::stats::ranking::{self, TopCount};
use shorten_core::stats::totals::Totals;
use shorten_core::{Result, key};

use super::{BOTS, Dimension, VISITS, day_of_field};
use crate::host::settings;
use crate::links::keyspace::Keyspace;
use crate::redis::{self, KeyType, ServerString, WriteKey};

pub struct VisitDetails<'a> {
    pub visitor: Option<&'a [u8]>,
    pub names: [(Dimension, Option<&'a [u8]>); 3],
}

/// Adds to the link's HyperLogLog, which shares its expiry.
pub fn count_visitor(
    keyspace: &mut Keyspace,
    code: &[u8],
    visitor: &[u8],
    expires_ms: Option<u64>,
) -> Result<()> {
    let name = keyspace.name(code, key::VISITORS);
    let old_expiry = keyspace.write_own(&name, KeyType::String)?.expires_ms();
    // PFADD is replicated as it is called, and the AOF must not hold raw ids either.
    let digest = ServerString::new(&key::visitor_digest(&name, visitor));
    keyspace.context.call_replicated(c"PFADD", &[&name, &digest])?;
    if old_expiry != expires_ms {
        let mut key = keyspace.reopen(&name);
        if key.kind() == KeyType::String {
            key.set_expiry(expires_ms);
        }
    }
    Ok(())
}

/// One link's counts, opened for writing.
pub struct StatsWriter<'a> {
    counts: WriteKey<'a>,
    /// The link's expiry, which its statistics share.
    expires_ms: Option<u64>,
}

impl<'a> StatsWriter<'a> {
    pub fn open(keyspace: &'a mut Keyspace, code: &[u8], expires_ms: Option<u64>) -> Result<Self> {
        Ok(Self {
            counts: keyspace.write_own(&keyspace.name(code, key::STATS), KeyType::Hash)?,
            expires_ms,
        })
    }

    /// Returns the key's name, for [`Self::reopen`].
    pub fn close(self) -> ServerString {
        self.counts.name().clone()
    }

    pub fn reopen(
        keyspace: &'a mut Keyspace,
        name: &ServerString,
        expires_ms: Option<u64>,
    ) -> Result<Self> {
        Ok(Self { counts: keyspace.reopen_own(name, KeyType::Hash)?, expires_ms })
    }

    pub fn visits(&self) -> u64 {
        super::totals(&self.counts).visits
    }

    pub fn restore_visits(self, visits: u64) {
        let totals = Totals { visits, ..Totals::default() };
        self.finish(&[ServerString::new(VISITS.as_bytes()), ServerString::new(&totals.to_text())]);
    }

    pub fn count_bot(self) {
        let bots = self.counts.number(BOTS, 0).unwrap_or(0).saturating_add(1);
        self.finish(&[ServerString::new(BOTS.as_bytes()), ServerString::of_number(bots)]);
    }

    /// Without `adds_to_total`, the caller keeps this visit in the link's own count.
    pub fn count(mut self, visit: &VisitDetails, adds_to_total: bool) {
        let field = ServerString::new(VISITS.as_bytes());
        let mut totals =
            self.counts.field_named(&field).map(|text| Totals::parse(&text)).unwrap_or_default();
        totals.visits = totals.visits.saturating_add(adds_to_total.into());
        if let Some(closed) = totals.count_on(day::of(redis::now_ms())) {
            self.archive_day(closed, totals.day);
        }

        let mut pairs = ArrayVec::<ServerString, 8>::new();
        pairs.extend([field, ServerString::new(&totals.to_text())]);
        for (dimension, sent) in visit.names {
            if let Some(pair) = sent.and_then(|sent| self.rank(dimension, sent)) {
                pairs.extend(pair);
            }
        }
        self.finish(&pairs);
    }

    fn rank(&mut self, dimension: Dimension, sent: &[u8]) -> Option<[ServerString; 2]> {
        let mut name = Some(ranking::name(sent)).filter(|name| !name.is_empty())?;
        match dimension {
            Dimension::Referrer => name.make_ascii_lowercase(),
            Dimension::Country => name.make_ascii_uppercase(),
            Dimension::Browser => {}
        }
        let prefix = dimension.prefix();
        let mut field = ArrayString::<{ "r:".len() + ranking::MAX_NAME_BYTES }>::new();
        field.push_str(prefix);
        field.push_str(&name);
        let field = ServerString::new(field.as_bytes());

        let tally = self.counts.field_named(&field).map(|text| TopCount::parse(&text).plus_one());
        let tally = tally.unwrap_or_else(|| {
            let listed = self
                .counts
                .fields()
                .into_iter()
                .filter(|(name, _)| name.starts_with(prefix.as_bytes()));
            let (tally, replaced) =
                ranking::admit(listed.map(|(name, text)| (name, TopCount::parse(&text))).collect());
            self.counts.delete_fields(replaced.map(|name| ServerString::new(&name)).as_slice());
            tally
        });
        Some([field, ServerString::new(&tally.to_text())])
    }

    /// Gives a finished day its own field, and drops the days that are past the retention.
    fn archive_day(&mut self, (day, visits): (u64, u64), today: u64) {
        self.counts.set_fields(&[day, visits].map(ServerString::of_number));
        let first_kept = today.saturating_sub(settings::current().stats_days - 1);
        let names = self.counts.fields().into_iter().map(|(name, _)| name);
        let old = names.filter(|name| day_of_field(name).is_some_and(|day| day < first_kept));
        self.counts.delete_fields(&old.map(|name| ServerString::new(&name)).collect::<Vec<_>>());
    }

    fn finish(mut self, pairs: &[ServerString]) {
        self.counts.set_fields(pairs);
        self.counts.set_expiry(self.expires_ms);
    }
}
