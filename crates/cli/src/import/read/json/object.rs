//! From a JSON object to a row of cells.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::flat::{FlatObject, Object};
use crate::import::cells::Cells;
use crate::import::columns::Columns;
use crate::import::read::{ReadEvent, Sink};
use crate::text::terminal::quoted;

/// Ignored keys past this many may be named more than once.
const MAX_REMEMBERED_KEYS: usize = 10_000;

pub struct RowBuilder<'s> {
    sink: Sink<'s>,
    /// Those of the last object, which the next one most likely shares.
    columns: Columns,
    named_keys: HashSet<String>,
    pub count: u64,
}

impl<'s> RowBuilder<'s> {
    pub fn new(sink: Sink<'s>) -> Self {
        Self { sink, columns: Columns::new(Vec::new()), named_keys: HashSet::new(), count: 0 }
    }

    pub fn tell(&mut self, line: u64, found: ReadEvent) -> ControlFlow<()> {
        (self.sink)(line, found)
    }

    pub fn add(&mut self, line: u64, object: Object) -> ControlFlow<()> {
        if object.is_empty() {
            return ControlFlow::Continue(());
        }
        self.count += 1;
        let FlatObject { names, values, first_nested } = match FlatObject::of(&object) {
            Ok(flat) => flat,
            Err(reason) => return self.tell(line, ReadEvent::Unreadable(reason)),
        };
        if names != self.columns.names() || first_nested != self.columns.first_nested {
            let columns = Columns::with_nested(names, first_nested);
            self.ignore(line, columns.unused())?;
            self.columns = columns;
        }
        let cells = Cells { columns: &self.columns, values: &values, is_csv: false };
        (self.sink)(line, ReadEvent::Row(cells))
    }

    /// Names those of `keys` that have not been named yet.
    pub fn ignore<'k>(
        &mut self,
        line: u64,
        keys: impl Iterator<Item = &'k str>,
    ) -> ControlFlow<()> {
        let is_new = |key: &String| {
            if self.named_keys.len() < MAX_REMEMBERED_KEYS {
                self.named_keys.insert(key.clone())
            } else {
                !self.named_keys.contains(key)
            }
        };
        let new: Vec<String> = keys.map(quoted).filter(is_new).collect();
        if new.is_empty() {
            return ControlFlow::Continue(());
        }
        self.tell(line, ReadEvent::Note(format!("ignoring the keys {}", new.join(", "))))
    }
}
