//! A dry run. The server judges each link, and this remembers the rows that it has not been given.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use redis::Cmd;

use crate::connection::{QueryResult, RedisFailure};
use crate::links::draft::LinkDraft;
use crate::links::namespace;

/// It changes nothing, and is refused like the link's own command.
pub fn command(draft: &LinkDraft) -> Cmd {
    if draft.code().is_none() {
        return namespace::command("SHORTEN.LOOKUP", draft.url.trim(), &draft.namespace);
    }
    let history = Some(draft.history.clone().unwrap_or_default());
    LinkDraft { history, ..draft.clone() }.command().arg("DRYRUN").take()
}

/// A hash of each code, with one of its link. It is the only memory of an import that grows.
#[derive(Default)]
pub struct Claims {
    links: RefCell<HashMap<u64, u64>>,
    hasher: RandomState,
}

impl Claims {
    pub fn claim(&self, draft: &LinkDraft) -> QueryResult<()> {
        let Some(code) = draft.code() else { return Ok(()) };
        let rules =
            Vec::from_iter(draft.rules.deciding().map(|(rule, input)| (rule.name(), input)));
        let link = self.hasher.hash_one((&draft.url, draft.state.map(|state| state as u8), rules));
        let name = self.hasher.hash_one((&draft.namespace, code));
        if *self.links.borrow_mut().entry(name).or_insert(link) == link {
            return Ok(());
        }
        let detail = "an earlier row has this code for another URL, or with other rules".into();
        Err(RedisFailure::Refused { word: "TAKEN".into(), detail })
    }

    pub fn has(&self, namespace: &str, code: &str) -> bool {
        self.links.borrow().contains_key(&self.hasher.hash_one((namespace, code)))
    }
}
