//! What a dry run remembers of earlier rows, which a real import would have written.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};

use crate::connection::{QueryResult, RedisFailure};
use crate::import::entry::{AliasOptions, ImportLink};
use crate::links::link;
use crate::text::terminal::quoted;

#[derive(Default)]
pub struct Claims {
    hasher: RandomState,
    /// Hashes of each code of the file, and of where it leads and for whom; and if it is used up.
    codes: RefCell<HashMap<u64, (u64, u64, bool)>>,
    /// Hashes of each id and of its code. These two are the only memory that grows.
    ids: RefCell<HashMap<u64, u64>>,
}

impl Claims {
    /// Remembers the row's code and id, unless the server or an earlier row has them.
    pub fn claim(
        &self,
        link: &ImportLink,
        code: &str,
        wanted: &AliasOptions,
        holder: Option<&link::LinkInfo>,
    ) -> QueryResult<()> {
        let taken = |detail: &str| Err(refusal("TAKEN", detail));
        let mut codes = self.codes.borrow_mut();
        let mut ids = self.ids.borrow_mut();
        let name = self.hash((&link.namespace, code));
        let id = wanted.id.as_ref().map(|id| self.hash((&link.namespace, id)));
        if id.and_then(|id| ids.get(&id)).is_some_and(|&holder| holder != name) {
            return taken("the id belongs to another link in an earlier row");
        }
        let destination = (link.url.as_bytes(), link.is_retired);
        if let Some(holder) = holder {
            if !link.has_destination_of(holder) {
                return taken("the code leads elsewhere or is retired on the server");
            }
            if id.is_some() && holder.id != wanted.id {
                return taken(&format!("the code {} is in use without that id", quoted(code)));
            }
            return Ok(());
        }
        let binding =
            wanted.rules.iter().filter(|(rule, _)| !rule.only_describes() && !link.is_retired);
        let rules = Vec::from_iter(binding.map(|(rule, value)| (rule.name(), value.to_bytes())));
        let is_used_up = wanted.is_used_up && !wanted.is_disabled && !link.is_retired;
        let claim =
            (self.hash(destination), self.hash((rules, wanted.is_disabled, id)), is_used_up);
        match *codes.entry(name).or_insert(claim) {
            earlier if earlier.0 != claim.0 => {
                taken("the code leads elsewhere or is retired in an earlier row")
            }
            earlier if earlier.1 != claim.1 => {
                taken("an earlier row has this link with other rules")
            }
            (.., false) if is_used_up => taken("an earlier row has this link, but not exhausted"),
            _ => {
                ids.extend(id.map(|id| (id, name)));
                Ok(())
            }
        }
    }

    fn hash(&self, value: impl Hash) -> u64 {
        self.hasher.hash_one(value)
    }
}

pub fn refusal(word: &str, detail: &str) -> RedisFailure {
    RedisFailure::Refused { word: word.into(), detail: detail.into() }
}
