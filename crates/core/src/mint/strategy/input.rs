//! What a strategy is given to work with.

use crate::key::code::Code;
use crate::key::encoding::Encoding;
use crate::key::slot;

/// The settings that strategies read.
#[derive(Clone, Copy)]
pub struct StrategySettings {
    pub seed: u32,
    pub polynomial_modulus: u64,
    pub worker_id: u64,
    pub stride: u64,
    pub segment_size: u64,
}

impl StrategySettings {
    pub const BLANK: Self =
        Self { seed: 0, polynomial_modulus: 0, worker_id: 0, stride: 0, segment_size: 0 };
}

/// What one call's code must look like.
pub struct CodeFormat {
    /// The slot of the URL or the id, where cluster clients send the command.
    pub slot: u16,
    pub in_cluster: bool,
    pub encoding: Encoding,
    pub length: usize,
    /// Whether a `murmur` code ends in a tail that puts it in the slot.
    pub is_steered: bool,
}

impl CodeFormat {
    /// Writes `number`, with the tail that the code needs in a cluster.
    pub fn write(&self, number: u64) -> Code {
        self.place(self.encoding.write(number))
    }

    /// In a cluster, adds the tail that puts `code` in the URL's slot.
    pub fn place(&self, code: Code) -> Code {
        if self.in_cluster {
            slot::steer(code, self.slot, self.encoding.alphabet(), |_| 0)
        } else {
            code
        }
    }
}
