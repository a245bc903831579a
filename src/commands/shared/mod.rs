//! The steps that all commands share.

mod call;
pub mod chosen_code;
mod description;
mod follow;
mod force;
pub mod listing;
pub mod routing;
mod runner;
pub mod summary;

pub use call::{Call, storable};
pub use description::Description;
pub use follow::{follow, with_lot};
pub use force::check_may_change;
pub use routing::Route;
pub use runner::{Command, Runner};
