//! The settings that decide which code a URL gets.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use super::strategy::{self, Strategy, StrategySettings};
use crate::arguments::list;
use crate::key::code;
use crate::{Result, quote, refuse};

pub const LENGTHS: RangeInclusive<u64> = 5..=16;

pub struct MintSettings {
    pub strategy: &'static Strategy,
    pub length: u8,
    pub tuning: StrategySettings,
    /// Sorted by [`by_length`].
    reserved: Vec<String>,
}

impl MintSettings {
    pub const BLANK: Self = Self {
        strategy: strategy::ALL[0],
        length: 0,
        tuning: StrategySettings::BLANK,
        reserved: Vec::new(),
    };

    pub fn set_strategy(&mut self, name: &str) -> Result<()> {
        self.strategy = strategy::named(name.as_bytes())?;
        Ok(())
    }

    pub fn set_reserved(&mut self, codes: &str) -> Result<()> {
        if let Some(word) = list::items(codes).find(|word| !code::is_valid(word.as_bytes())) {
            refuse!(ERR, "{} is not a code: {}", quote(word.as_bytes()), code::RULE);
        }
        self.reserved = list::items(codes).map(String::from).collect();
        self.reserved.sort_unstable_by(|a, b| by_length(a.as_bytes(), b.as_bytes()));
        Ok(())
    }

    pub fn is_reserved(&self, code: &[u8]) -> bool {
        self.reserved.binary_search_by(|word| by_length(word.as_bytes(), code)).is_ok()
    }
}

/// An order in which most comparisons end before the bytes are looked at.
fn by_length(a: &[u8], b: &[u8]) -> Ordering {
    (a.len(), a).cmp(&(b.len(), b))
}
