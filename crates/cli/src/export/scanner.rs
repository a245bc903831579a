//! Finds the links and id counters to export, with whatever the user is allowed to run.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use shorten_core::key::{self, LocalName, slot};
use shorten_core::mint::counter;

use crate::connection::{QueryResult, Redis};
use crate::links::keys::{KeyKind, ModuleKey};
use crate::links::listed::ListedLink;
use crate::links::namespace;
use crate::links::pages::PagedScan;

pub struct LinkId {
    pub namespace: String,
    pub code: String,
}

impl LinkId {
    pub fn command(&self, name: &str) -> redis::Cmd {
        namespace::command(name, &self.code, &self.namespace)
    }
}

pub struct CounterName {
    pub key: String,
    pub namespace: String,
    /// Without the prefix and the namespace.
    pub name: String,
}

#[derive(Default)]
pub struct ExportBatch {
    pub links: Vec<LinkId>,
    /// They need not exist.
    pub counters: Vec<CounterName>,
}

pub struct Scanner {
    pub pages: PagedScan,
    /// `None` if the user may not run INFO. The id counters cannot be found then.
    pub prefix: Option<String>,
    method: ScanMethod,
    in_cluster: bool,
}

enum ScanMethod {
    /// SCAN, which also finds counters and damaged links.
    Keys,
    /// SHORTEN.SCAN, which shows a tenant nothing of the others.
    Links {
        only: Option<String>,
        /// Their counters are asked for by name after the last link.
        namespaces: BTreeSet<String>,
    },
}

impl Scanner {
    pub async fn open(redis: &Redis, only: Option<&str>) -> Result<Self> {
        let prefix = unless_forbidden(redis.prefix().await)?;
        let may_scan =
            unless_forbidden(redis.query::<redis::Value>(redis::cmd("SCAN").arg(0)).await)?;
        let (pages, method) = match (prefix.as_deref().filter(|_| may_scan.is_some()), only) {
            (Some(prefix), None) => {
                (PagedScan::of_keys(redis, &key::glob_of_prefix(prefix)).await?, ScanMethod::Keys)
            }
            (Some(prefix), Some(name)) => (
                PagedScan::of_keys(redis, &namespace::scope(prefix, name).glob_of_all()).await?,
                ScanMethod::Keys,
            ),
            (None, _) => {
                let options = only.map_or(vec!["ALLNS"], namespace::option);
                let only = only.map(str::to_owned);
                let namespaces = only.iter().cloned().collect();
                (
                    PagedScan::of_links(redis, &options).await?,
                    ScanMethod::Links { only, namespaces },
                )
            }
        };
        Ok(Self { pages, prefix, method, in_cluster: matches!(redis, Redis::Cluster(_)) })
    }

    pub async fn next(&mut self) -> Result<Option<ExportBatch>> {
        self.read().await.context("the export is incomplete")
    }

    async fn read(&mut self) -> QueryResult<Option<ExportBatch>> {
        let ScanMethod::Links { only, namespaces } = &mut self.method else {
            let names = self.pages.next::<Vec<u8>>().await?;
            return Ok(names
                .map(|names| batch_of_keys(self.prefix.as_deref().unwrap_or_default(), &names)));
        };
        let links: Option<Vec<LinkId>> = match only {
            Some(namespace) => {
                let name = |code| LinkId { namespace: namespace.clone(), code };
                self.pages.next().await?.map(|codes| codes.into_iter().map(name).collect())
            }
            None => {
                let name = |link: ListedLink| LinkId {
                    namespace: link.text("namespace"),
                    code: link.text("code"),
                };
                self.pages.next().await?.map(|links| links.into_iter().map(name).collect())
            }
        };
        if let Some(links) = links {
            namespaces.extend(links.iter().map(|link| link.namespace.clone()));
            return Ok(Some(ExportBatch { links, ..ExportBatch::default() }));
        }
        let next = self.prefix.as_deref().zip(namespaces.pop_first());
        let counters = next.map(|(prefix, name)| possible_counters(prefix, &name, self.in_cluster));
        Ok(counters.map(|counters| ExportBatch { counters, ..ExportBatch::default() }))
    }
}

fn unless_forbidden<T>(reply: QueryResult<T>) -> QueryResult<Option<T>> {
    match reply {
        Err(failure) if failure.is_one_of(&["NOPERM"]) => Ok(None),
        reply => reply.map(Some),
    }
}

fn batch_of_keys(prefix: &str, names: &[Vec<u8>]) -> ExportBatch {
    let mut batch = ExportBatch::default();
    for key in ModuleKey::parse_all(prefix, names) {
        match key.kind {
            KeyKind::Link => batch
                .links
                .push(LinkId { namespace: key.namespace.into(), code: key.name.tag.into() }),
            KeyKind::Counter => {
                batch.counters.push(counter_name(key.whole, key.namespace, key.name))
            }
            KeyKind::Statistics | KeyKind::Visitors | KeyKind::Reverse | KeyKind::Id => {}
        }
    }
    batch
}

/// A cluster has counters for each slot.
fn possible_counters(prefix: &str, name: &str, in_cluster: bool) -> Vec<CounterName> {
    let slots: Vec<_> =
        if in_cluster { (0..slot::COUNT as u16).map(Some).collect() } else { vec![None] };
    let scope = namespace::scope(prefix, name);
    let suffixes = counter::suffixes();
    let keys = slots
        .into_iter()
        .flat_map(|slot| suffixes.iter().map(move |suffix| counter::key_name(scope, slot, suffix)));
    keys.filter_map(|key| {
        ModuleKey::parse(prefix, &key).map(|key| counter_name(key.whole, key.namespace, key.name))
    })
    .collect()
}

fn counter_name(key: &str, namespace: &str, name: LocalName) -> CounterName {
    CounterName { key: key.into(), namespace: namespace.into(), name: name.to_string() }
}
