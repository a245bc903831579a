//! The module's settings, parsed, and joined with the policy.

use super::policy::{ListName, Policy};
use crate::link::{Caps, Measure};
use crate::mint::settings::MintSettings;
use crate::url::{BaseUrls, HostSet, NamespaceHosts, UrlPolicy};
use crate::{Result, key, refuse};

/// It starts out blank: the server sets every value, given or default, while the module loads.
pub struct Settings {
    pub prefix: String,
    pub mint: MintSettings,
    pub urls: UrlPolicy,
    /// A path, or empty.
    pub deny_file: String,
    max_links: Caps,
    max_bytes: Caps,
    pub allows_eviction: bool,
    pub audits: bool,
    pub bloom: bool,
    pub bloom_error_rate: f64,
    pub stats_days: u64,
    /// The settings that the policy adds to, as they were given.
    lists: [String; ListName::COUNT],
    policy: Policy,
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
        max_links: Caps::NONE,
        max_bytes: Caps::NONE,
        allows_eviction: false,
        audits: false,
        bloom: false,
        bloom_error_rate: 0.0,
        stats_days: 0,
        lists: [const { String::new() }; ListName::COUNT],
        policy: Policy::NONE,
    };

    pub fn list(&self, name: ListName) -> &str {
        &self.lists[name as usize]
    }

    pub fn set_list(&mut self, name: ListName, text: &str) -> Result<()> {
        let denied = &mut self.urls.hosts.denied_by_settings;
        match name {
            ListName::DenyHosts => denied.everywhere = HostSet::parse(text)?,
            ListName::NsDenyHosts => denied.by_namespace = NamespaceHosts::parse(text)?,
            _ => self.join(name, text)?,
        }
        self.lists[name as usize] = text.into();
        Ok(())
    }

    #[inline]
    pub fn caps(&self, measure: Measure) -> &Caps {
        match measure {
            Measure::Links => &self.max_links,
            Measure::Bytes => &self.max_bytes,
        }
    }

    #[inline]
    pub fn has_caps(&self) -> bool {
        !(self.max_links.is_empty() && self.max_bytes.is_empty())
    }

    #[inline]
    pub fn is_capped(&self, namespace: &[u8]) -> bool {
        Measure::ALL.iter().any(|&measure| self.caps(measure).of(namespace).is_some())
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Returns the one that was in force.
    pub fn replace_policy(&mut self, policy: Policy) -> Policy {
        let old = std::mem::replace(&mut self.policy, policy);
        for &name in ListName::ALL {
            if old.list(name) != self.policy.list(name) {
                let setting = self.list(name).to_owned();
                self.join(name, &setting).expect("both lists are valid");
            }
        }
        old
    }

    /// Puts the policy's list in force, together with `setting`. The deny lists are kept apart,
    /// because the policy's always stop existing links.
    fn join(&mut self, name: ListName, setting: &str) -> Result<()> {
        let merged = || name.merge(setting, self.policy.list(name));
        let from_policy = || self.policy.text(name);
        let caps = || Result::Ok(name.caps(setting)?.overridden_by(name.caps(&from_policy())?));
        let hosts = &mut self.urls.hosts;
        match name {
            ListName::BaseUrl => {
                // An entry that the policy replaces may come back into force.
                BaseUrls::parse(setting)?;
                self.urls.bases = BaseUrls::parse(&merged())?;
            }
            ListName::AllowHosts => hosts.allowed = HostSet::parse(&merged())?,
            ListName::NsAllowHosts => {
                hosts.allowed_by_namespace = NamespaceHosts::parse(&merged())?
            }
            ListName::DenyHosts => {
                hosts.denied_by_policy.everywhere = HostSet::parse(&from_policy())?
            }
            ListName::NsDenyHosts => {
                hosts.denied_by_policy.by_namespace = NamespaceHosts::parse(&from_policy())?;
            }
            ListName::MaxLinks => self.max_links = caps()?,
            ListName::MaxBytes => self.max_bytes = caps()?,
        }
        Ok(())
    }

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
