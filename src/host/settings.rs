//! The `shorten.*` settings: names, defaults and limits. docs/configuration.md leads to them all.

use std::cell::{Ref, RefMut};
use std::ffi::CStr;

use shorten_core::Result;
use shorten_core::arguments::list;
use shorten_core::host::policy::ListName::*;
use shorten_core::host::policy::Policy;
use shorten_core::host::settings::Settings;
use shorten_core::mint::settings::LENGTHS;
use shorten_core::stats::MAX_DAYS;
use shorten_core::url::{HostSet, MAX_URL_BYTES, Schemes};

use crate::redis::{self, Context, ServerCell, Setting, SettingKind};

static SETTINGS: ServerCell<Settings> = ServerCell::new(Settings::BLANK);

static TABLE: &[Setting] = &[
    // These decide a URL's code.
    immutable(text(c"prefix", c"link:", |prefix| edit().set_prefix(prefix))),
    immutable(text(c"strategy", c"murmur", |name| edit().mint.set_strategy(name))),
    immutable(number(c"length", 7, *LENGTHS.start(), *LENGTHS.end(), |n| {
        edit().mint.length = n as u8
    })),
    immutable(number(c"seed", 0, 0, u32::MAX as u64, |n| edit().mint.tuning.seed = n as u32)),
    immutable(number(c"polynomial-modulus", 1_000_000_007, 2, 1 << 48, |n| {
        edit().mint.tuning.polynomial_modulus = n
    })),
    text(c"base-url", c"", |list| edit().set_list(BaseUrl, list)),
    text(c"schemes", c"http https", |list| Schemes::parse(list).map(|it| edit().urls.schemes = it)),
    text(c"allow-hosts", c"", |list| edit().set_list(AllowHosts, list)),
    text(c"deny-hosts", c"", |list| edit().set_list(DenyHosts, list)),
    text(c"ns-allow-hosts", c"", |list| edit().set_list(NsAllowHosts, list)),
    text(c"ns-deny-hosts", c"", |list| edit().set_list(NsDenyHosts, list)),
    // A client that could choose the path could make the server read any file.
    immutable(text(c"deny-file", c"", |path| {
        edit().deny_file = path.into();
        Ok(())
    })),
    flag(c"deny-existing", true, |is_on| edit().urls.hosts.denies_existing = is_on),
    text(c"max-links", c"", |list| edit().set_list(MaxLinks, list)),
    text(c"max-bytes", c"", |list| edit().set_list(MaxBytes, list)),
    flag(c"allow-eviction", false, |is_on| edit().allows_eviction = is_on),
    flag(c"audit", false, |is_on| edit().audits = is_on),
    text(c"reserved", c"healthz metrics favicon.ico robots.txt", |list| {
        edit().mint.set_reserved(list)
    }),
    number(c"max-url-bytes", 32_768, 16, MAX_URL_BYTES as u64, |n| {
        edit().urls.max_bytes = n as usize
    }),
    flag(c"bloom", true, |is_on| edit().bloom = is_on),
    text(c"bloom-error-rate", c"0.01", |rate| edit().set_bloom_error_rate(rate)),
    number(c"worker-id", 0, 0, 1023, |n| edit().mint.tuning.worker_id = n),
    number(c"stride", 1, 1, 1_000_000, |n| edit().mint.tuning.stride = n),
    number(c"segment-size", 1000, 1, 1_000_000_000, |n| edit().mint.tuning.segment_size = n),
    number(c"stats-days", 90, 1, MAX_DAYS, |n| edit().stats_days = n),
];

pub fn load(context: &Context) -> Result<()> {
    redis::load_settings(context, TABLE)
}

#[inline]
pub fn current() -> Ref<'static, Settings> {
    SETTINGS.borrow()
}

/// Returns the list that was in force.
pub fn replace_denied_by_file(hosts: HostSet) -> HostSet {
    std::mem::replace(&mut edit().urls.hosts.denied_by_file, hosts)
}

/// Returns the policy that was in force.
pub fn replace_policy(policy: Policy) -> Policy {
    edit().replace_policy(policy)
}

/// Equal on servers whose changeable settings, deny file and policy agree. `worker-id` is meant to
/// differ.
pub fn policy_fingerprint(policy_digest: &str) -> String {
    let mut text = format!("{:x}{policy_digest}", current().urls.hosts.denied_by_file.digest());
    for (setting, digest) in redis::setting_digests() {
        if !setting.is_immutable && setting.name != c"worker-id" {
            text += &format!(" {digest:x}");
        }
    }
    format!("{:016x}", list::digest_of_item(text.as_bytes()))
}

fn edit() -> RefMut<'static, Settings> {
    SETTINGS.borrow_mut()
}

const fn text(name: &'static CStr, default: &'static CStr, set: fn(&str) -> Result<()>) -> Setting {
    Setting { name, is_immutable: false, kind: SettingKind::Text { default, set } }
}

const fn number(name: &'static CStr, default: u64, least: u64, most: u64, set: fn(u64)) -> Setting {
    Setting { name, is_immutable: false, kind: SettingKind::Number { default, least, most, set } }
}

const fn flag(name: &'static CStr, default: bool, set: fn(bool)) -> Setting {
    Setting { name, is_immutable: false, kind: SettingKind::Flag { default, set } }
}

const fn immutable(setting: Setting) -> Setting {
    Setting { is_immutable: true, ..setting }
}
