//! The rules that a link can have, and what they mean for a caller.

pub mod rules;
pub mod status;
