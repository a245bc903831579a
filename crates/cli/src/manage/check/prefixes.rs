//! Links under another prefix, as after a restart without `shorten.prefix`. The module cannot see
//! them.

use std::collections::{BTreeMap, HashMap};

use redis::{Value, cmd};
use shorten_core::key::{LocalName, slot};
use shorten_core::link::RECORD_MARKER;
use shorten_core::url::check_stored;

use super::findings::Findings;
use crate::connection::{QueryResult, Redis, decode};
use crate::links::keys::{ModuleKey, ask_if_legacy_link, is_legacy_link};
use crate::text::terminal::{counted, quoted, report};

/// Most such keys are other programs', so only a few of each kind are read, and only their start.
const SAMPLES_OF_A_PREFIX: u32 = 20;
const LAST_BYTE_TO_READ: usize = 2047;
const MOST_REMEMBERED: usize = 100_000;
const MOST_REPORTED: usize = 10;

/// A prefix here is all that precedes the brace, so with any namespace.
#[derive(Default)]
pub struct OtherPrefixes {
    sampled: HashMap<String, u32>,
    /// For each prefix, a key that only the module would write.
    certain: BTreeMap<String, String>,
    /// For each prefix, a key with a URL, which another program could have written too.
    likely: BTreeMap<String, String>,
    forbidden: u64,
}

struct Candidate<'a> {
    key: &'a str,
    prefix: &'a str,
    code: &'a str,
}

impl<'a> Candidate<'a> {
    fn parse(name: &'a [u8]) -> Option<Self> {
        let key = str::from_utf8(name).ok()?;
        let (prefix, rest) = key.split_at(key.find('{').filter(|&brace| brace > 0)?);
        let name = LocalName::parse(rest).filter(|name| name.suffix.is_empty())?;
        Some(Self { key, prefix, code: name.tag })
    }
}

impl OtherPrefixes {
    pub async fn search(
        &mut self,
        redis: &Redis,
        prefix: &str,
        names: &[Vec<u8>],
    ) -> QueryResult<()> {
        let others = names.iter().filter(|name| ModuleKey::parse(prefix, name).is_none());
        let mut samples = Vec::from_iter(others.filter_map(|name| Candidate::parse(name)));
        samples.retain(|sample| self.wants_another_of(sample.prefix));
        let kinds = samples.iter().map(|sample| cmd("TYPE").arg(sample.key).take());
        let kinds = redis.batch::<String>(kinds.collect()).await?;

        let mut readable = Vec::new();
        let mut requests = Vec::new();
        for (sample, kind) in samples.iter().zip(kinds) {
            requests.push(match self.unless_forbidden(kind)?.as_deref() {
                Some("string") => {
                    cmd("GETRANGE").arg(sample.key).arg(0).arg(LAST_BYTE_TO_READ).take()
                }
                Some("hash") => ask_if_legacy_link(sample.key),
                _ => continue,
            });
            readable.push(sample);
        }
        for (sample, reply) in readable.into_iter().zip(redis.batch::<Value>(requests).await?) {
            let is_certain = match self.unless_forbidden(reply)? {
                Some(Value::BulkString(start)) if start.starts_with(RECORD_MARKER) => true,
                // By default, a plain link's code is steered into the slot of its URL.
                Some(Value::BulkString(url)) if check_stored(&url).is_ok() => {
                    slot::of(&url) == slot::of(sample.code.as_bytes())
                }
                Some(fields @ Value::Array(_))
                    if decode(Ok(fields.clone())).is_ok_and(is_legacy_link) =>
                {
                    true
                }
                _ => continue,
            };
            let found = if is_certain { &mut self.certain } else { &mut self.likely };
            found.insert(sample.prefix.into(), sample.key.into());
            // A prefix sorts before its namespaces.
            if found.len() > MOST_REPORTED {
                found.pop_last();
            }
        }
        Ok(())
    }

    /// Weak signs count only if the module has no key of its own.
    pub fn report(mut self, own: &str, has_own_keys: bool, findings: &mut Findings) {
        if !has_own_keys {
            self.certain.append(&mut self.likely);
            if self.forbidden > 0 {
                let keys = counted(self.forbidden, "key");
                report(format_args!(
                    "This user may not read {keys} that could be links under another prefix."
                ));
            }
        }
        let mut last = None;
        for (prefix, key) in &self.certain {
            if last.is_none_or(|last| !prefix.starts_with(last)) {
                last = Some(prefix);
                let [prefix, key, own] = [prefix, key, own].map(quoted);
                findings.add(&format!("links under the prefix {prefix}, such as {key}, are not served: shorten.prefix is {own}"));
            }
        }
    }

    fn wants_another_of(&mut self, prefix: &str) -> bool {
        if self.sampled.len() >= MOST_REMEMBERED {
            self.sampled.clear();
        }
        let count = self.sampled.entry(prefix.into()).or_default();
        *count = count.saturating_add(1);
        *count <= SAMPLES_OF_A_PREFIX
    }

    /// Also skips a key whose type has just changed.
    fn unless_forbidden<T>(&mut self, reply: QueryResult<T>) -> QueryResult<Option<T>> {
        match reply {
            Err(failure) if failure.is_one_of(&["NOPERM", "WRONGTYPE"]) => {
                self.forbidden += u64::from(failure.is_one_of(&["NOPERM"]));
                Ok(None)
            }
            reply => reply.map(Some),
        }
    }
}
