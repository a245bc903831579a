//! Reading what a client or an operator typed.

mod grammar;
mod keyword;
pub mod list;
mod number;
mod options;

pub use grammar::{ExclusiveGroup, Grammar};
pub use keyword::{Keyword, ValueSpec};
pub use number::{MAX_NUMBER, number_in, parse_number};
pub use options::{MAX_WORDS, Options};
