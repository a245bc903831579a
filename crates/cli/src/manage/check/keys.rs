//! What is wrong with the module's keys.

use std::collections::BTreeSet;

use anyhow::Result;
use redis::{Cmd, Value, cmd};
use shorten_core::arguments::{MAX_NUMBER, parse_number};
use shorten_core::key;
use shorten_core::link::{MAX_TIME, Rule, RuleType, Status};
use shorten_core::mint::id_record::IdRecord;
use shorten_core::url::{Schemes, check_stored};

use super::findings::Findings;
use super::prefixes::OtherPrefixes;
use crate::connection::{Connector, QueryResult, Redis, RedisFailure, decode};
use crate::links::keys::{self, KeyKind, ModuleKey, ask_if_legacy_link, is_legacy_link};
use crate::links::link::LinkInfo;
use crate::links::namespace;
use crate::links::pages::PagedScan;
use crate::text::terminal::{counted, quoted};

#[derive(Default)]
pub struct KeysSeen {
    pub count: u64,
    pub namespaces: BTreeSet<String>,
}

pub async fn check(connector: &Connector, findings: &mut Findings) -> Result<KeysSeen> {
    let redis = connector.connect().await?;
    let prefix = redis.prefix().await?;
    let schemes = redis.setting("schemes").await?.and_then(|list| Schemes::parse(&list).ok());
    let checker = Checker { redis: &redis, prefix: &prefix, schemes };
    // Under any prefix, every key of the module has braces.
    let mut pages = PagedScan::of_keys(&redis, b"*{*}*").await?;
    let mut seen = KeysSeen::default();
    let mut other_prefixes = OtherPrefixes::default();
    while let Some(names) = pages.next().await? {
        other_prefixes.search(&redis, &prefix, &names).await?;
        let keys = ModuleKey::parse_all(&prefix, &names);
        seen.count += keys.len() as u64;
        seen.namespaces.extend(keys.iter().map(|key| key.namespace.to_owned()));
        // A key that changed between two reads looks wrong, but not twice in a row.
        let suspects: Vec<ModuleKey> =
            checker.faults(&keys).await?.into_iter().map(|(key, _)| key).collect();
        for (key, fault) in checker.faults(&suspects).await? {
            pages.progress.suspend(|| findings.add(&format!("{}: {fault}", quoted(key.whole))));
        }
        pages.progress.set_message(counted(seen.count, "key"));
    }
    other_prefixes.report(&prefix, seen.count > 0, findings);
    Ok(seen)
}

struct Checker<'a> {
    redis: &'a Redis,
    prefix: &'a str,
    schemes: Option<Schemes>,
}

impl Checker<'_> {
    async fn faults<'k>(
        &self,
        keys: &[ModuleKey<'k>],
    ) -> QueryResult<Vec<(ModuleKey<'k>, String)>> {
        let requests: Vec<Vec<Cmd>> = keys.iter().map(|key| self.requests(key)).collect();
        let mut replies = self.redis.batch::<Value>(requests.concat()).await?.into_iter();
        let mut faults = Vec::new();
        for (key, requests) in keys.iter().zip(requests) {
            let answers: Vec<_> = replies.by_ref().take(requests.len()).collect();
            match self.judge(key, answers).await {
                Ok(fault) => faults.extend(fault.map(|fault| (*key, fault))),
                Err(failure) if failure.is_about_stored_value() => {
                    faults.push((*key, format!("damaged: {failure}")))
                }
                Err(failure) => return Err(failure),
            }
        }
        Ok(faults)
    }

    /// The key's type, then what [`Self::judge`] needs for its kind.
    fn requests(&self, key: &ModuleKey) -> Vec<Cmd> {
        let on_key = |name| cmd(name).arg(key.whole).take();
        let on_code = |name| namespace::command(name, key.name.tag, key.namespace);
        match key.kind {
            KeyKind::Link => vec![on_key("TYPE"), on_code("SHORTEN.INFO"), on_code("EXPAND")],
            KeyKind::Counter | KeyKind::Id => vec![on_key("TYPE"), on_key("GET")],
            KeyKind::Statistics | KeyKind::Visitors => {
                vec![on_key("TYPE"), on_code("SHORTEN.STATS")]
            }
            KeyKind::Reverse => vec![on_key("TYPE"), on_key("HVALS")],
        }
    }

    async fn judge(
        &self,
        key: &ModuleKey<'_>,
        answers: Vec<QueryResult<Value>>,
    ) -> QueryResult<Option<String>> {
        let mut answers = answers.into_iter();
        let mut next = || answers.next().unwrap_or(Ok(Value::Nil));
        let kind: String = decode(Ok(next()?))?;
        if kind == "none" {
            return Ok(None);
        }
        let answer = next()?;
        Ok(match key.kind {
            KeyKind::Link => match decode::<Option<LinkInfo>>(Ok(answer))? {
                Some(link) if !link.owned && self.may_be_foreign(&link.url) => Some(
                    "another program's value, or a link whose scheme is not in shorten.schemes"
                        .into(),
                ),
                Some(link) => match fault_of_link(&link, next()? != Value::Nil) {
                    None => self.fault_of_id(key, &link).await?,
                    fault => fault,
                },
                None => Some(self.why_no_link(key, &kind).await?),
            },
            KeyKind::Counter => {
                let last_id =
                    parse_number(&decode::<Vec<u8>>(Ok(answer))?).filter(|&id| id <= MAX_NUMBER);
                last_id.is_none().then(|| "damaged: an id counter that holds no number".into())
            }
            KeyKind::Statistics | KeyKind::Visitors => {
                (answer == Value::Nil).then(|| "orphaned: statistics without a link".into())
            }
            KeyKind::Id => match IdRecord::parse(&decode::<Vec<u8>>(Ok(answer))?) {
                Some(IdRecord { code, .. }) => {
                    let info = namespace::command("SHORTEN.INFO", &code, key.namespace);
                    let id =
                        self.redis.query::<Option<LinkInfo>>(&info).await?.and_then(|link| link.id);
                    let is_its_key = |id: Vec<u8>| self.key_of_id(key, &id) == key.whole.as_bytes();
                    (!id.is_some_and(is_its_key)).then(|| "orphaned: an id without a link".into())
                }
                None => Some("damaged: an id that names no code".into()),
            },
            KeyKind::Reverse => {
                let scope = namespace::scope(self.prefix, key.namespace);
                let mut has_link = false;
                for code in decode::<Vec<Vec<u8>>>(Ok(answer))?
                    .iter()
                    .filter(|code| key::code::is_valid(code))
                {
                    has_link |= self
                        .redis
                        .query::<bool>(cmd("EXISTS").arg(&scope.name(code, b"")[..]))
                        .await?;
                }
                (!has_link).then(|| "orphaned: a DEDUPE entry without a link".into())
            }
        })
    }

    fn may_be_foreign(&self, stored: &[u8]) -> bool {
        self.schemes.as_ref().is_some_and(|schemes| schemes.check_is_link(stored).is_err())
    }

    async fn fault_of_id(
        &self,
        key: &ModuleKey<'_>,
        link: &LinkInfo,
    ) -> QueryResult<Option<String>> {
        let Some(id) = &link.id else { return Ok(None) };
        let stored: Option<Vec<u8>> =
            self.redis.query(cmd("GET").arg(self.key_of_id(key, id))).await?;
        let record = stored.and_then(|stored| IdRecord::parse(&stored));
        let is_lost = record.is_none_or(|record| record.code != key.name.tag);
        Ok(is_lost.then(|| {
            "damaged: its id does not lead to it, so a repeated SHORTEN.CREATE misses it".into()
        }))
    }

    fn key_of_id(&self, beside: &ModuleKey, id: &[u8]) -> Vec<u8> {
        // A raw write can give a link an id that is too long to have a key.
        let id = if key::id::check(id).is_ok() { id } else { b"" };
        key::id::key_name(namespace::scope(self.prefix, beside.namespace), id).to_vec()
    }

    async fn why_no_link(&self, key: &ModuleKey<'_>, kind: &str) -> Result<String, RedisFailure> {
        let is_link = match kind {
            "string" => {
                let value: Option<Vec<u8>> = self.redis.query(cmd("GET").arg(key.whole)).await?;
                value.is_some_and(|value| keys::is_link(&value))
            }
            "hash" => is_legacy_link(self.redis.query(&ask_if_legacy_link(key.whole)).await?),
            _ => false,
        };
        Ok(if is_link {
            NOT_FOUND.into()
        } else {
            format!(
                "damaged: a {kind} that is no link; if it is another program's, give one of the two another prefix"
            )
        })
    }
}

const NOT_FOUND: &str = "a link that EXPAND does not find; set shorten.bloom to no and report it";

fn fault_of_link(link: &LinkInfo, expands: bool) -> Option<String> {
    // The module shows a damaged number as one that no command can set.
    let is_damaged = |rule: &&Rule| match (link.rules.number(**rule), rule.value_type()) {
        (Some(time), RuleType::Time) => time > MAX_TIME,
        (Some(count), RuleType::Count) => count == rule.damaged_number(),
        _ => false,
    };
    if let Some(rule) = Rule::ALL.iter().find(is_damaged) {
        return Some(format!("damaged: its {} is no valid number, so it is closed", rule.name()));
    }
    if link.status != Status::Deleted
        && let Err(error) = link.rules.urls().chain([&*link.url]).try_for_each(check_stored)
    {
        return Some(format!("damaged: {}", error.message));
    }
    (link.expands() && !expands).then(|| NOT_FOUND.into())
}
