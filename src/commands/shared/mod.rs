//! The steps that all commands share.

pub mod audit;
mod call;
mod description;
pub mod routing;
mod runner;

pub use call::{Call, storable};
pub use description::Description;
pub use routing::Route;
pub use runner::{Command, Runner};
