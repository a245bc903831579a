//! The registers of Redis's HyperLogLog, and the string in which Redis keeps them.
//!
//! Small statistics list the few registers that are set. So they count exactly as PFADD would, say
//! no more about a visitor, and can grow into a real HyperLogLog.

pub const REGISTERS: usize = 1 << INDEX_BITS;
pub const MAX_RANK: u8 = 64 - INDEX_BITS + 1;
const INDEX_BITS: u8 = 14;
const RANK_BITS: usize = 6;

pub const MAGIC: &[u8] = b"HYLL";
const HEADER_BYTES: usize = 16;
const DENSE: u8 = 0;
const SPARSE: u8 = 1;
const DENSE_BYTES: usize = REGISTERS * RANK_BITS / 8;
const MAX_SPARSE_RANK: u8 = 32;
/// With more, the sparse form is longer than Redis itself keeps it.
const MAX_SPARSE_REGISTERS: usize = 1000;

/// One that is set, so its rank is 1 or more.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Register {
    pub index: u16,
    pub rank: u8,
}

impl Register {
    /// The one that `PFADD element` raises. Redis hashes with MurmurHash64A.
    #[inline]
    pub fn of(element: [u8; 8]) -> Self {
        const SEED: u64 = 0xadc8_3b19;
        const FACTOR: u64 = 0xc6a4_a793_5bd1_e995;
        let shift = |word: u64| word ^ (word >> 47);
        let block = shift(u64::from_le_bytes(element).wrapping_mul(FACTOR)).wrapping_mul(FACTOR);
        let hash = (SEED ^ FACTOR.wrapping_mul(8) ^ block).wrapping_mul(FACTOR);
        let hash = shift(shift(hash).wrapping_mul(FACTOR));
        let rank = ((hash >> INDEX_BITS).trailing_zeros() as u8 + 1).min(MAX_RANK);
        Self { index: (hash % REGISTERS as u64) as u16, rank }
    }

    pub fn is_valid(self) -> bool {
        usize::from(self.index) < REGISTERS && (1..=MAX_RANK).contains(&self.rank)
    }
}

/// Those that are set, given the rank of each in turn.
pub(super) fn set_among(ranks: impl Iterator<Item = u8>) -> Vec<Register> {
    let all = (0..REGISTERS as u16).zip(ranks).map(|(index, rank)| Register { index, rank });
    all.filter(|register| register.rank > 0).collect()
}

/// `registers` are valid, and in the order of their distinct indexes.
pub fn encode(registers: &[Register]) -> Vec<u8> {
    let is_sparse = registers.len() <= MAX_SPARSE_REGISTERS
        && registers.iter().all(|register| register.rank <= MAX_SPARSE_RANK);
    let mut bytes = vec![0; HEADER_BYTES];
    bytes[..MAGIC.len()].copy_from_slice(MAGIC);
    bytes[MAGIC.len()] = if is_sparse { SPARSE } else { DENSE };
    // The cached count is out of date.
    bytes[HEADER_BYTES - 1] = 0x80;
    if is_sparse {
        let mut next = 0;
        for register in registers {
            push_zeros(&mut bytes, register.index - next);
            bytes.push(0x80 | (register.rank - 1) << 2);
            next = register.index + 1;
        }
        push_zeros(&mut bytes, REGISTERS as u16 - next);
        return bytes;
    }
    bytes.resize(HEADER_BYTES + DENSE_BYTES + 1, 0);
    for register in registers {
        let bit = HEADER_BYTES * 8 + usize::from(register.index) * RANK_BITS;
        let [low, high] = (u16::from(register.rank) << (bit % 8)).to_le_bytes();
        bytes[bit / 8] |= low;
        bytes[bit / 8 + 1] |= high;
    }
    bytes.pop();
    bytes
}

fn push_zeros(bytes: &mut Vec<u8>, count: u16) {
    match count {
        0 => {}
        1..=64 => bytes.push(count as u8 - 1),
        _ => bytes.extend((0x4000 | (count - 1)).to_be_bytes()),
    }
}

/// `None` if `stored` is no whole HyperLogLog.
pub fn decode(stored: &[u8]) -> Option<Vec<Register>> {
    let (header, body) = stored.split_at_checked(HEADER_BYTES)?;
    let registers = match header.strip_prefix(MAGIC)?[0] {
        DENSE if body.len() == DENSE_BYTES => set_among((0..REGISTERS).map(|index| {
            let bit = index * RANK_BITS;
            let pair = [body[bit / 8], body.get(bit / 8 + 1).copied().unwrap_or(0)];
            (u16::from_le_bytes(pair) >> (bit % 8)) as u8 & 0x3f
        })),
        SPARSE => decode_sparse(body)?,
        _ => return None,
    };
    registers.iter().all(|register| register.is_valid()).then_some(registers)
}

fn decode_sparse(body: &[u8]) -> Option<Vec<Register>> {
    let mut registers = Vec::new();
    let mut next = 0;
    let mut bytes = body.iter().copied();
    while let Some(byte) = bytes.next() {
        let (rank, run) = match byte >> 6 {
            0 => (0, u16::from(byte)),
            1 => (0, u16::from_be_bytes([byte & 0x3f, bytes.next()?])),
            _ => ((byte >> 2 & 0x1f) + 1, u16::from(byte & 3)),
        };
        let end = Some(next + run + 1).filter(|&end| usize::from(end) <= REGISTERS)?;
        if rank > 0 {
            registers.extend((next..end).map(|index| Register { index, rank }));
        }
        next = end;
    }
    (usize::from(next) == REGISTERS).then_some(registers)
}
