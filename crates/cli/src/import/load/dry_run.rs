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

#[derive(Clone, Copy)]
struct Claim {
    /// A hash of its URL, state and rules.
    link: u64,
    is_used_up: bool,
    is_retired: bool,
}

/// By a hash of each code. It is the only memory of an import that grows.
#[derive(Default)]
pub struct Claims {
    links: RefCell<HashMap<u64, Claim>>,
    hasher: RandomState,
}

impl Claims {
    pub fn claim(&self, draft: &LinkDraft) -> QueryResult<()> {
        let Some(code) = draft.code() else { return Ok(()) };
        let rules =
            Vec::from_iter(draft.rules.deciding().map(|(rule, input)| (rule.name(), input)));
        let link = self.hasher.hash_one((&draft.url, draft.state.map(|state| state as u8), rules));
        let name = self.hasher.hash_one((&draft.namespace, code));
        let own = Claim { link, is_used_up: draft.is_used_up(), is_retired: draft.is_retired() };
        let earlier = *self.links.borrow_mut().entry(name).or_insert(own);
        if earlier.link == link && (earlier.is_used_up || !own.is_used_up) {
            return Ok(());
        }
        let detail = "an earlier row has this code for another URL, or with other rules".into();
        Err(RedisFailure::Refused { word: "TAKEN".into(), detail })
    }

    pub fn has(&self, namespace: &str, code: &str) -> bool {
        self.links
            .borrow()
            .get(&self.hasher.hash_one((namespace, code)))
            .is_some_and(|it| !it.is_retired)
    }
}
