//! The module's settings, parsed.

use std::ops::RangeInclusive;

use crate::key::{self, code};
use crate::mint::strategy::{self, Strategy};
use crate::url::Policy;
use crate::{Result, quote, refuse};

pub const LENGTHS: RangeInclusive<u64> = 5..=16;

/// It starts out blank: the server sets every value, given or default, while the module loads.
pub struct Settings {
    pub prefix: String,
    pub strategy: &'static Strategy,
    pub length: u8,
    pub seed: u32,
    pub polynomial_modulus: u64,
    pub urls: Policy,
    pub reserved: Vec<String>,
    pub bloom: bool,
    pub bloom_error_rate: f64,
    pub worker_id: u64,
    pub stride: u64,
    pub segment_size: u64,
    pub stats_days: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self::BLANK
    }
}

impl Settings {
    pub const BLANK: Self = Self {
        prefix: String::new(),
        strategy: strategy::ALL[0],
        length: 0,
        seed: 0,
        polynomial_modulus: 0,
        urls: Policy::BLANK,
        reserved: Vec::new(),
        bloom: false,
        bloom_error_rate: 0.0,
        worker_id: 0,
        stride: 0,
        segment_size: 0,
        stats_days: 0,
    };

    pub fn set_prefix(&mut self, prefix: &str) -> Result<()> {
        let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"{}".contains(&byte);
        if !(1..=key::MAX_PREFIX_BYTES).contains(&prefix.len()) || !prefix.bytes().all(is_allowed) {
            refuse!(
                ERR,
                "a prefix is 1 to 64 printable ASCII characters, without spaces or braces"
            );
        }
        self.prefix = prefix.into();
        Ok(())
    }

    pub fn set_strategy(&mut self, name: &str) -> Result<()> {
        self.strategy = strategy::named(name.as_bytes())?;
        Ok(())
    }

    pub fn set_reserved(&mut self, list: &str) -> Result<()> {
        if let Some(word) = words(list).find(|word| !code::is_valid(word.as_bytes())) {
            refuse!(ERR, "{} is not a code: {}", quote(word.as_bytes()), code::RULE);
        }
        self.reserved = words(list).map(String::from).collect();
        self.reserved.sort_unstable_by(|a, b| by_length(a.as_bytes(), b.as_bytes()));
        Ok(())
    }

    pub fn set_bloom_error_rate(&mut self, rate: &str) -> Result<()> {
        match rate.parse() {
            Ok(rate) if (0.000_001..=0.5).contains(&rate) => self.bloom_error_rate = rate,
            _ => refuse!(ERR, "the error rate is a number from 0.000001 to 0.5"),
        }
        Ok(())
    }

    pub fn is_reserved(&self, code: &[u8]) -> bool {
        self.reserved.binary_search_by(|word| by_length(word.as_bytes(), code)).is_ok()
    }

    /// Equal on servers that give a URL the same code.
    pub fn fingerprint(&self) -> String {
        let Self { prefix, strategy, length, seed, polynomial_modulus, .. } = self;
        let text = format!("{prefix} {} {length} {seed} {polynomial_modulus}", strategy.name);
        format!("{:08x}", murmur3::murmur3_32_of_slice(text.as_bytes(), 0))
    }
}

/// An order in which most comparisons end before the bytes are looked at.
fn by_length(a: &[u8], b: &[u8]) -> std::cmp::Ordering {
    (a.len(), a).cmp(&(b.len(), b))
}

/// The items of a list setting, separated by spaces or commas.
pub(crate) fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty())
}
