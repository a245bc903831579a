//! Reading what a client or an operator typed.

pub mod options;
