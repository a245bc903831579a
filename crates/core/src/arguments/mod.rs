//! Reading what a client or an operator typed.

mod grammar;
mod keyword;
pub mod list;
mod number;
mod options;

pub use grammar::{Grammar, Group};
pub use keyword::{Keyword, Value};
pub use number::{MAX_NUMBER, number_in, parse_number};
pub use options::{MAX_WORDS, Options};
