//! The steps that all commands share.

pub mod call;
pub mod routing;
