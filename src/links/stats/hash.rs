//! Counting a visit in statistics that have grown into a hash.

use arrayvec::ArrayVec;
use shorten_core::arguments::parse_number;
use shorten_core::stats::hash::{BOTS, VISITS, day_of_field, entry_of_field, field_of_entry};
use shorten_core::stats::ranking::{self, TopCount};
use shorten_core::stats::totals::Totals;
use shorten_core::stats::{Dimension, Visit};

use crate::redis::{ServerString, WriteKey};

/// A new day drops those before `first_day`.
pub fn count(key: &mut WriteKey, visit: &Visit, first_day: u64) {
    if visit.is_bot {
        let bots = key.field(BOTS).and_then(|text| parse_number(&text)).unwrap_or(0);
        let bots = ServerString::of_number(bots.saturating_add(1));
        return key.set_fields(&[ServerString::new(BOTS.as_bytes()), bots]);
    }
    let field = ServerString::new(VISITS.as_bytes());
    let mut totals = key.field_named(&field).map(|text| Totals::parse(&text)).unwrap_or_default();
    totals.visits = totals.visits.saturating_add(visit.adds_to_total.into());
    if let Some(closed) = totals.count_on(visit.day) {
        archive_day(key, closed, first_day);
    }

    let mut pairs = ArrayVec::<ServerString, { 2 + 2 * Dimension::COUNT }>::new();
    pairs.extend([field, ServerString::new(&totals.to_text())]);
    pairs.extend(visit.known_names().flat_map(|(dimension, name)| rank(key, dimension, name)));
    key.set_fields(&pairs);
}

/// The field of `name` and its new value. In a full list, a new name removes another.
fn rank(key: &mut WriteKey, dimension: Dimension, name: &[u8]) -> [ServerString; 2] {
    let field = ServerString::new(&field_of_entry(dimension, name));
    let tally = key.field_named(&field).map(|text| TopCount::parse(&text).plus_one());
    let tally = tally.unwrap_or_else(|| {
        let is_listed = |field: &[u8]| entry_of_field(field).is_some_and(|it| it.0 == dimension);
        let listed = key.fields().into_iter().filter(|(field, _)| is_listed(field));
        let (tally, replaced) =
            ranking::admit(listed.map(|(field, text)| (field, TopCount::parse(&text))).collect());
        key.delete_fields(replaced.map(|field| ServerString::new(&field)).as_slice());
        tally
    });
    [field, ServerString::new(&tally.to_text())]
}

/// Gives a finished day its own field.
fn archive_day(key: &mut WriteKey, (day, visits): (u64, u64), first_day: u64) {
    key.set_fields(&[day, visits].map(ServerString::of_number));
    let fields = key.fields().into_iter().map(|(field, _)| field);
    let old = fields.filter(|field| day_of_field(field).is_some_and(|day| day < first_day));
    key.delete_fields(&Vec::from_iter(old.map(|field| ServerString::new(&field))));
}
