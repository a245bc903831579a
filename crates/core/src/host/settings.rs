//! The module's settings, parsed.

use crate::link::LinkCaps;
use crate::mint::settings::MintSettings;
use crate::url::UrlPolicy;
use crate::{Result, key, refuse};

/// It starts out blank: the server sets every value, given or default, while the module loads.
pub struct Settings {
    pub prefix: String,
    pub mint: MintSettings,
    pub urls: UrlPolicy,
    /// A path, or empty.
    pub deny_file: String,
    pub caps: LinkCaps,
    pub allows_eviction: bool,
    pub audits: bool,
    pub bloom: bool,
    pub bloom_error_rate: f64,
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
        mint: MintSettings::BLANK,
        urls: UrlPolicy::BLANK,
        deny_file: String::new(),
        caps: LinkCaps::new(),
        allows_eviction: false,
        audits: false,
        bloom: false,
        bloom_error_rate: 0.0,
        stats_days: 0,
    };

    pub fn set_prefix(&mut self, prefix: &str) -> Result<()> {
        key::check_prefix(prefix)?;
        self.prefix = prefix.into();
        Ok(())
    }

    pub fn set_bloom_error_rate(&mut self, rate: &str) -> Result<()> {
        match rate.parse() {
            Ok(rate) if (0.000_001..=0.5).contains(&rate) => self.bloom_error_rate = rate,
            _ => refuse!(ERR, "the error rate is a number from 0.000001 to 0.5"),
        }
        Ok(())
    }

    /// Equal on servers that give a URL the same code.
    pub fn fingerprint(&self) -> String {
        let MintSettings { strategy, length, tuning, .. } = &self.mint;
        let prefix = &self.prefix;
        let seed = tuning.seed;
        let modulus = tuning.polynomial_modulus;
        let text = format!("{prefix} {} {length} {seed} {modulus}", strategy.name);
        format!("{:08x}", murmur3::murmur3_32_of_slice(text.as_bytes(), 0))
    }
}
