//! What is known of the policy keys on this server. A slot migration can bring more than one.

use std::collections::BTreeMap;

use shorten_core::arguments::list::digest_of_item;

use super::place::Place;

#[derive(PartialEq)]
pub enum Condition {
    /// It holds the policy that is in force.
    Current,
    Outdated,
    /// With the cause.
    Damaged(String),
}

/// Each with a digest of its value, so that it is decoded only when it has changed.
#[derive(Default)]
pub struct Copies(BTreeMap<Place, (u64, Condition)>);

impl Copies {
    pub const NONE: Self = Self(BTreeMap::new());

    pub fn insert(&mut self, place: Place, value: &[u8], condition: Condition) {
        self.0.insert(place, (digest_of_item(value), condition));
    }

    pub fn remove(&mut self, place: Place) {
        self.0.remove(&place);
    }

    pub fn is_known(&self, place: Place, value: &[u8]) -> bool {
        self.0.get(&place).is_some_and(|(digest, _)| *digest == digest_of_item(value))
    }

    pub fn places(&self) -> Vec<Place> {
        self.0.keys().copied().collect()
    }

    pub fn current(&self) -> Option<Place> {
        self.0.iter().find(|(_, (_, it))| *it == Condition::Current).map(|(&place, _)| place)
    }

    pub fn damaged(&self) -> Option<(Place, &str)> {
        self.0.iter().find_map(|(&place, (_, condition))| match condition {
            Condition::Damaged(cause) => Some((place, cause.as_str())),
            _ => None,
        })
    }

    pub fn outdate(&mut self) {
        for (_, condition) in self.0.values_mut().filter(|(_, it)| *it == Condition::Current) {
            *condition = Condition::Outdated;
        }
    }

    /// `None` is all databases.
    pub fn flush(&mut self, database: Option<u32>) {
        self.0.retain(|place, _| database.is_some_and(|flushed| flushed != place.database));
    }

    pub fn swap(&mut self, first: u32, second: u32) {
        let moved = std::mem::take(&mut self.0).into_iter().map(|(mut place, copy)| {
            if [first, second].contains(&place.database) {
                place.database = first + second - place.database;
            }
            (place, copy)
        });
        self.0 = moved.collect();
    }
}
