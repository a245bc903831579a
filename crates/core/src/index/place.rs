//! A place in the order of links. As text it is a list's cursor.

use std::cmp::Ordering;
use std::ops::Deref;
use std::rc::Rc;

use crate::arguments::{MAX_NUMBER, parse_number};
use crate::key::code;
use crate::{Result, quote, refuse};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SortBy {
    #[default]
    Created,
    Visits,
}

impl SortBy {
    pub fn parse(name: &[u8]) -> Result<Self> {
        let is_named = |sort: &Self| name.eq_ignore_ascii_case(sort.name().as_bytes());
        match [Self::Created, Self::Visits].into_iter().find(is_named) {
            Some(sort) => Ok(sort),
            None => refuse!(ERR, "BY takes created or visits, not {}", quote(name)),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Visits => "visits",
        }
    }
}

/// A list gives the largest first. It depends only on the link, so it is the same on every node.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Place {
    /// 0 in the order of creation.
    pub visits: u64,
    created_us: u64,
    pub code: SmallCode,
}

impl Place {
    pub fn new(sort: SortBy, visits: u64, created_us: u64, code: &[u8]) -> Self {
        Self::of_small(sort, visits, created_us, code.into())
    }

    pub(super) fn of_small(sort: SortBy, visits: u64, created_us: u64, code: SmallCode) -> Self {
        let visits = if sort == SortBy::Visits { visits } else { 0 };
        Self { visits: visits.min(MAX_NUMBER), created_us: created_us.min(MAX_NUMBER), code }
    }

    /// Reads `VISITS:CREATED_US:CODE`.
    pub fn parse(sort: SortBy, cursor: &[u8]) -> Result<Self> {
        let mut parts = cursor.splitn(3, |&byte| byte == b':');
        let mut number = || parse_number(parts.next()?);
        match (number(), number(), parts.next()) {
            (Some(visits), Some(created_us), Some(code))
                if code.len() <= code::MAX_BYTES && (visits == 0 || sort == SortBy::Visits) =>
            {
                Ok(Self::new(sort, visits, created_us, code))
            }
            _ => refuse!(
                ERR,
                "AFTER takes a cursor of a list by {}, not {}",
                sort.name(),
                quote(cursor)
            ),
        }
    }

    pub fn to_cursor(&self) -> Vec<u8> {
        [format!("{}:{}:", self.visits, self.created_us).as_bytes(), &self.code].concat()
    }

    /// As much of it as fits in a number. A larger place never has a smaller key.
    pub(super) fn key(&self) -> u64 {
        const LOW_BITS: u64 = (1 << 56) - 1;
        const MANY_VISITS: u64 = 255;
        let low = match (self.visits, self.created_us) {
            (MANY_VISITS.., _) => self.visits - MANY_VISITS,
            (_, 0) => (0..6).fold(0, |start, at| {
                start << 8 | u64::from(self.code.get(at).copied().unwrap_or(0))
            }),
            (_, time) => (1 << 48) + time,
        };
        self.visits.min(MANY_VISITS) << 56 | low.min(LOW_BITS)
    }
}

const INLINE_BYTES: usize = 14;

/// A code in 16 bytes. Only a long alias needs more.
#[derive(Clone, Debug)]
pub enum SmallCode {
    Inline(u8, [u8; INLINE_BYTES]),
    Long(Rc<Box<[u8]>>),
}

impl SmallCode {
    /// About what it takes besides itself.
    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Inline(..) => 0,
            Self::Long(code) => 32 + code.len().next_multiple_of(8),
        }
    }
}

impl Default for SmallCode {
    fn default() -> Self {
        Self::Inline(0, [0; INLINE_BYTES])
    }
}

impl From<&[u8]> for SmallCode {
    fn from(code: &[u8]) -> Self {
        let mut bytes = [0; INLINE_BYTES];
        let Some(start) = bytes.get_mut(..code.len()) else {
            return Self::Long(Rc::new(code.into()));
        };
        start.copy_from_slice(code);
        Self::Inline(code.len() as u8, bytes)
    }
}

impl Deref for SmallCode {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline(length, bytes) => &bytes[..usize::from(*length)],
            Self::Long(code) => code,
        }
    }
}

impl Ord for SmallCode {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl PartialOrd for SmallCode {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for SmallCode {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for SmallCode {}
