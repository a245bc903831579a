//! How far a listing has come, as text with which a later request can go on.

use std::fmt;

#[derive(Clone, Copy)]
pub struct Cursor {
    /// A cursor means nothing once the primaries or their slots have changed.
    pub(super) layout: u32,
    pub(super) finished_nodes: usize,
    pub(super) cursor: u64,
}

impl Cursor {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '-');
        Some(Self {
            layout: parts.next()?.parse().ok()?,
            finished_nodes: parts.next()?.parse().ok()?,
            cursor: parts.next()?.parse().ok()?,
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.layout, self.finished_nodes, self.cursor)
    }
}
