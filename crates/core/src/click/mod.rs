//! Answering a click: all that `SHORTEN.REDIRECT` decides about a request for a link.

mod location;
mod outcome;
mod reply;
mod spelling;
mod visitor;

pub use location::{Forwarded, location};
pub use outcome::{Click, Outcome};
pub use reply::ClickReply;
pub use spelling::Spellings;
pub use visitor::{Visitor, country, ip_address, referring_host};
