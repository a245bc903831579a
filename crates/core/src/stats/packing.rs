//! Statistics as one string: their stored form while they are small, and their dump at any size.
//! docs/storage.md specifies it.

use arrayvec::ArrayVec;

use super::dimension::Dimension;
use super::hyperloglog::{self, REGISTERS, Register};
use super::ranking::{MAX_ENTRIES, TopCount};
use super::statistics::Statistics;
use super::visit::Visit;
use crate::packed::{self, Marker, Packer};

pub const STATS_MARKER: Marker = b"\0S3\0";

/// Each visit replicates the whole string. And so few visitors can be counted by their registers.
const MAX_SMALL_BYTES: usize = 320;
const LEAST_ENTRY_BYTES: usize = 4;

const VISITS: u8 = b'V';
const BOTS: u8 = b'B';
const DAY: u8 = b'D';
/// Of the top list's entry that follows.
const INHERITED: u8 = b'+';
const SOME_REGISTERS: u8 = b'R';
const ALL_REGISTERS: u8 = b'A';

impl Statistics {
    pub fn pack(&self) -> Vec<u8> {
        let mut packer = Packer::new(STATS_MARKER, MAX_SMALL_BYTES);
        for (tag, count) in [(VISITS, self.visits), (BOTS, self.bots)] {
            (count > 0).then(|| packer.number(tag, count, b""));
        }
        for (&day, &visits) in &self.days {
            packer.number(DAY, visits, &packed::number_bytes(day));
        }
        for (dimension, list) in Dimension::ALL.iter().zip(&self.top_lists) {
            for (name, tally) in list {
                (tally.inherited > 0).then(|| packer.number(INHERITED, tally.inherited, b""));
                packer.number(dimension.tag(), tally.count, name);
            }
        }
        if self.visitors.len() > REGISTERS / 3 {
            let mut ranks = vec![0; REGISTERS];
            self.visitors.iter().for_each(|it| ranks[usize::from(it.index)] = it.rank);
            packer.field(ALL_REGISTERS, &ranks);
        } else if !self.visitors.is_empty() {
            packer.field(SOME_REGISTERS, &Vec::from_iter(self.visitors.iter().flat_map(to_bytes)));
        }
        packer.finish()
    }

    /// `None` if `bytes` are damaged. Fields that this release does not know are skipped.
    pub fn unpack(bytes: &[u8]) -> Option<Self> {
        let mut all = Self::default();
        let mut inherited = 0;
        packed::unpack(STATS_MARKER, bytes, |tag, value| {
            let value = &bytes[value];
            let weight = std::mem::take(&mut inherited);
            match (tag, Dimension::with_tag(tag)) {
                (VISITS, _) => all.visits = packed::whole_number(value)?,
                (BOTS, _) => all.bots = packed::whole_number(value)?,
                (DAY, _) => {
                    let (visits, day) = packed::split_number(value)?;
                    all.days.insert(packed::whole_number(day)?, visits);
                }
                (INHERITED, _) => inherited = packed::whole_number(value)?,
                (_, Some(dimension)) => {
                    let (count, name) = packed::split_number(value)?;
                    let tally = TopCount { count, inherited: weight };
                    all.top_lists[dimension as usize].insert(name.into(), tally);
                }
                (SOME_REGISTERS, _) => {
                    let (registers, []) = value.as_chunks() else { return None };
                    all.visitors = registers.iter().map(from_bytes).collect();
                }
                (ALL_REGISTERS, _) => all.visitors = hyperloglog::set_among(value.iter().copied()),
                _ => {}
            }
            Some(())
        })?;
        all.visitors.sort_unstable();
        let is_distinct = all.visitors.is_sorted_by(|one, next| one.index < next.index);
        (is_distinct && all.visitors.iter().all(|it| it.is_valid())).then_some(all)
    }
}

/// Whether a visit may be counted in `bytes`. If not, they must become a hash first.
#[inline]
pub fn is_small(bytes: &[u8]) -> bool {
    let has_no_full_list = || {
        let mut fields = 0..MAX_ENTRIES - 1;
        packed::unpack(STATS_MARKER, bytes, |_, _| fields.next().map(drop)).is_some()
    };
    bytes.len() < MAX_ENTRIES * LEAST_ENTRY_BYTES
        || (bytes.len() <= MAX_SMALL_BYTES && has_no_full_list())
}

/// [`Statistics::visits`], without unpacking the rest.
pub fn packed_visits(bytes: &[u8]) -> Option<u64> {
    let mut visits = 0;
    packed::unpack(STATS_MARKER, bytes, |tag, value| {
        if tag == VISITS {
            visits = packed::whole_number(&bytes[value])?;
        }
        Some(())
    })?;
    Some(visits)
}

/// `stored` with one more visit, and without the days before `first_day`. `None` if it is damaged.
pub fn count_in_packed(
    stored: Option<&[u8]>,
    visit: &Visit,
    mut visitor: Option<Register>,
    first_day: u64,
) -> Option<Vec<u8>> {
    // Each count to raise: its tag, and what follows the count in its value.
    let day = packed::number_bytes(visit.day);
    let mut pending = ArrayVec::<(u8, &[u8]), { 2 + Dimension::COUNT }>::new();
    if visit.is_bot {
        pending.push((BOTS, b""));
    } else {
        pending.extend(visit.adds_to_total.then_some((VISITS, &[][..])));
        pending.push((DAY, &day));
        pending.extend(visit.known_names().map(|(dimension, name)| (dimension.tag(), name)));
    }

    let mut packer = Packer::new(STATS_MARKER, 2 * MAX_SMALL_BYTES);
    if let Some(stored) = stored {
        packed::unpack(STATS_MARKER, stored, |tag, value| {
            let value = &stored[value];
            if tag == SOME_REGISTERS {
                packer.field(tag, &raised(value, visitor.take())?);
            } else if let Some(place) = pending.iter().position(|(wanted, _)| *wanted == tag) {
                let (count, rest) = packed::split_number(value)?;
                if rest == pending[place].1 {
                    pending.swap_remove(place);
                    packer.number(tag, count.saturating_add(1), rest);
                } else if tag != DAY || packed::whole_number(rest)? >= first_day {
                    packer.field(tag, value);
                }
            } else {
                packer.field(tag, value);
            }
            Some(())
        })?;
    }
    pending.into_iter().for_each(|(tag, rest)| packer.number(tag, 1, rest));
    visitor.inspect(|register| packer.field(SOME_REGISTERS, &to_bytes(register)));
    Some(packer.finish())
}

fn raised(stored: &[u8], visitor: Option<Register>) -> Option<ArrayVec<u8, MAX_SMALL_BYTES>> {
    let mut bytes = ArrayVec::try_from(stored).ok()?;
    let Some(visitor) = visitor else { return Some(bytes) };
    let (registers, _) = bytes.as_chunks_mut();
    match registers.iter_mut().find(|known| from_bytes(known).index == visitor.index) {
        Some(known) => *known = to_bytes(&visitor.max(from_bytes(known))),
        None => bytes.try_extend_from_slice(&to_bytes(&visitor)).ok()?,
    }
    Some(bytes)
}

fn to_bytes(register: &Register) -> [u8; 3] {
    let [low, high] = register.index.to_le_bytes();
    [low, high, register.rank]
}

fn from_bytes(&[low, high, rank]: &[u8; 3]) -> Register {
    Register { index: u16::from_le_bytes([low, high]), rank }
}
