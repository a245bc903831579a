//! What the codes of a file have in common.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::import::layout::{Cells, Field};
use crate::import::row::names;

const SAMPLED_CODES: usize = 50_000;

#[derive(Default)]
pub struct CodeFacts {
    /// `None` before the first code.
    path_prefix: Option<String>,
    /// Hashes of a host and a code in lower case, and of that code as written and its URL.
    seen: HashMap<u64, [u64; 2]>,
    hasher: RandomState,
    /// Those that an earlier row has for another URL.
    repeats: usize,
    /// Whether two that differ only in letter case lead to different URLs.
    pub depends_on_case: bool,
}

impl CodeFacts {
    pub fn add(&mut self, cells: &Cells) {
        let url = cells.text(Field::Url);
        for name in names(cells).into_iter().filter(|name| !name.is_root() && !name.is_pattern()) {
            let so_far = self.path_prefix.as_deref().unwrap_or(&name.path_prefix).split('/');
            let common =
                so_far.zip(name.path_prefix.split('/')).take_while(|(one, other)| one == other);
            self.path_prefix = Some(Vec::from_iter(common.map(|(part, _)| part)).join("/"));
            if self.seen.len() + self.repeats < SAMPLED_CODES {
                let code = name.code_under("");
                let place = (&name.host, cells.text(Field::Namespace), code.to_lowercase());
                let own = [self.hasher.hash_one(&code), self.hasher.hash_one(url)];
                let earlier = *self.seen.entry(self.hasher.hash_one(place)).or_insert(own);
                self.repeats += usize::from(earlier[0] == own[0] && earlier[1] != own[1]);
                self.depends_on_case |= earlier[0] != own[0] && earlier[1] != own[1];
            }
        }
    }

    /// The path that all short links share, as `go` in `example.com/go/docs`.
    pub fn path_prefix(&self) -> &str {
        self.path_prefix.as_deref().unwrap_or_default()
    }

    /// A few clashes are faults of single rows. With a quarter, these are no codes.
    pub(super) fn repeat(&self) -> bool {
        self.repeats > 0 && 3 * self.repeats >= self.seen.len()
    }
}
