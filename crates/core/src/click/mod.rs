//! Answering a click: all that `SHORTEN.REDIRECT` decides about a request for a link.

mod guesses;
mod location;
mod outcome;
mod reply;
mod spelling;
mod visitor;

pub use guesses::GuessLimiter;
pub use location::{Forwarded, location};
pub use outcome::{Click, Outcome, PasswordTry};
pub use reply::ClickReply;
pub use spelling::{Reading, Spellings};
pub use visitor::{Visitor, country, ip_address, referring_host};
