//! The steps that all commands share.

mod call;
pub mod routing;
mod runner;

pub use call::{Call, storable};
pub use routing::Route;
pub use runner::{Command, Runner};
