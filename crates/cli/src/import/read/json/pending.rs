//! The objects read last. They wait here, since a later key may show that the object around them
//! is a link, of which they are only a part.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use super::flat::Object;
use super::object::RowBuilder;
use super::paging::is_about_paging;
use crate::import::read::{MAX_ROW_BYTES, ReadEvent};

const MAX_OBJECTS: usize = 1000;

#[derive(Clone, Copy)]
pub enum ObjectRole {
    Link,
    /// What stood around a list of links.
    Page,
    /// A link whose parts could not wait for it.
    Incomplete,
}

#[derive(Default)]
pub struct PendingObjects {
    waiting: VecDeque<(u64, ObjectRole, Object)>,
    bytes: usize,
    passed: usize,
}

impl PendingObjects {
    /// Stands for the next object to come.
    pub fn mark(&self) -> usize {
        self.passed + self.waiting.len()
    }

    pub fn push(&mut self, line: u64, role: ObjectRole, object: Object) {
        self.bytes += bytes(&object);
        self.waiting.push_back((line, role, object));
    }

    /// `None` if some of them have been passed on.
    pub fn since(&self, mark: usize) -> Option<Vec<&Object>> {
        let start = mark.checked_sub(self.passed)?;
        Some(self.waiting.range(start..).map(|(.., object)| object).collect())
    }

    pub fn forget_since(&mut self, mark: usize) {
        for (.., object) in self.waiting.drain(mark.saturating_sub(self.passed)..) {
            self.bytes -= bytes(&object);
        }
    }

    pub fn pass_excess(&mut self, rows: &mut RowBuilder) -> ControlFlow<()> {
        while self.waiting.len() > MAX_OBJECTS || self.bytes > MAX_ROW_BYTES {
            self.pass_first(rows)?;
        }
        ControlFlow::Continue(())
    }

    pub fn pass_all(&mut self, rows: &mut RowBuilder) -> ControlFlow<()> {
        (0..self.waiting.len()).try_for_each(|_| self.pass_first(rows))
    }

    fn pass_first(&mut self, rows: &mut RowBuilder) -> ControlFlow<()> {
        let Some((line, role, object)) = self.waiting.pop_front() else {
            return ControlFlow::Break(());
        };
        self.bytes -= bytes(&object);
        self.passed += 1;
        match role {
            ObjectRole::Link => rows.add(line, object),
            ObjectRole::Page => {
                let keys = object.keys().map(String::as_str);
                rows.ignore(line, keys.filter(|key| !is_about_paging(key)))
            }
            ObjectRole::Incomplete => {
                let reason = "its URL follows a long list, which was read as links of their own";
                rows.tell(line, ReadEvent::Unreadable(reason.into()))
            }
        }
    }
}

fn bytes(object: &Object) -> usize {
    object.iter().map(|(key, value)| key.len() + value.get().len()).sum()
}
