//! What a click gets, and what it counts as.

use crate::link::{Availability, CountAs, Destination, Purpose, Status};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Counted,
    Bot,
    Fallback,
    Uncounted,
    /// The link has a visit limit, so a person must ask for it again, with a token.
    Confirm,
    /// The link has a password, which the click lacks.
    Password,
    WrongPassword,
    TooManyTries,
    /// A limited visit cannot be recorded now, or a password cannot be checked.
    Busy,
    /// The link is worth a QR code.
    Qr,
    Closed(Status),
    Missing,
    Unsafe,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Counted => "counted",
            Self::Bot => "bot",
            Self::Fallback => "fallback",
            Self::Uncounted => "uncounted",
            Self::Confirm => "confirm",
            Self::Password | Self::WrongPassword | Self::TooManyTries => "password",
            Self::Busy => "busy",
            Self::Qr => "qr",
            Self::Closed(status) => status.name(),
            Self::Missing => "missing",
            Self::Unsafe => "unsafe",
        }
    }

    pub fn http_status(self, is_confirmed: bool) -> u16 {
        match self {
            Self::Counted | Self::Bot | Self::Fallback | Self::Uncounted if is_confirmed => 303,
            Self::Counted | Self::Bot | Self::Fallback | Self::Uncounted => 302,
            Self::Confirm | Self::Password | Self::Qr => 200,
            Self::WrongPassword => 403,
            Self::TooManyTries => 429,
            Self::Missing | Self::Closed(Status::Pending) => 404,
            Self::Closed(_) => 410,
            Self::Unsafe => 502,
            Self::Busy => 503,
        }
    }

    /// Which of the link's URLs it shows.
    pub fn destination(self) -> Option<Destination> {
        match self {
            Self::Counted | Self::Bot | Self::Uncounted => Some(Destination::Own),
            Self::Fallback => Some(Destination::Fallback),
            _ => None,
        }
    }

    /// A poster is printed before its campaign starts, and may outlive it.
    pub fn for_qr_code(status: Status, has_fallback: bool) -> Self {
        match status {
            Status::Active | Status::Pending => Self::Qr,
            Status::Ended | Status::Exhausted if has_fallback => Self::Qr,
            _ => Self::Closed(status),
        }
    }
}

/// What a click has sent for a link's password.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PasswordTry {
    Nothing,
    /// A form was posted to a command that takes no password.
    Unchecked,
    Right,
    Wrong,
    TooMany,
}

#[derive(Clone, Copy, Debug)]
pub struct Click {
    pub may_count: bool,
    pub is_bot: bool,
    pub is_confirmed: bool,
    pub password: PasswordTry,
}

impl Click {
    /// `is_repeat` if the link has spent a visit on this click's token already.
    #[inline]
    pub fn decide(
        self,
        mut link: Availability,
        has_fallback: bool,
        is_repeat: bool,
        now_ms: u64,
    ) -> (Outcome, Option<CountAs>) {
        if is_repeat {
            link.visits_left = None;
        }
        let is_limited = link.visits_left.is_some();
        let has_unlocked = link.is_locked && self.password == PasswordTry::Right;
        link.is_locked &= !has_unlocked;
        // The form is also the way in for a person who is taken for a bot.
        let is_bot = self.is_bot && !(self.is_confirmed && is_limited) && !has_unlocked;
        let purpose = if is_bot { Purpose::BotVisit } else { Purpose::Visit };
        let decision = link.decide(purpose, || now_ms);
        let counts_as = decision.counts_as.filter(|_| self.may_count && !is_repeat);
        match (decision.destination, counts_as) {
            (Some(Destination::Fallback), _) if has_fallback => (Outcome::Fallback, None),
            _ if decision.status != Status::Active => (Outcome::Closed(decision.status), None),
            _ if link.is_locked => match self.password {
                PasswordTry::Nothing | PasswordTry::Right => (Outcome::Password, counts_as),
                PasswordTry::Unchecked => (Outcome::Busy, None),
                PasswordTry::Wrong => (Outcome::WrongPassword, None),
                PasswordTry::TooMany => (Outcome::TooManyTries, None),
            },
            _ if is_limited && !self.is_confirmed => {
                (Outcome::Confirm, counts_as.filter(|_| is_bot))
            }
            (_, None) if is_limited => (Outcome::Busy, None),
            (_, None) => (Outcome::Uncounted, None),
            (_, Some(CountAs::Bot)) => (Outcome::Bot, counts_as),
            (_, Some(CountAs::Visit | CountAs::LimitedVisit)) => (Outcome::Counted, counts_as),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::StoredState;

    fn every_click() -> impl Iterator<Item = Click> {
        use PasswordTry::*;
        (0..40).map(|bits| Click {
            password: [Nothing, Unchecked, Right, Wrong, TooMany][bits / 8],
            may_count: bits & 1 != 0,
            is_bot: bits & 2 != 0,
            is_confirmed: bits & 4 != 0,
        })
    }

    #[test]
    fn a_limited_link_shows_its_url_exactly_when_it_spends_a_visit() {
        let link = Availability { visits_left: Some(1), ..Availability::default() };
        for click in every_click() {
            let (outcome, counts_as) = click.decide(link, true, false, 0);
            let spends = click.may_count && click.is_confirmed;
            assert_eq!(outcome.destination().is_some(), spends, "{click:?}");
            assert_eq!(counts_as == Some(CountAs::LimitedVisit), spends, "{click:?}");
        }
    }

    #[test]
    fn without_the_right_password_nothing_is_shown_or_spent() {
        for (visits_left, is_repeat) in [(None, false), (Some(1), false), (Some(0), true)] {
            let open = Availability { visits_left, ..Availability::default() };
            for click in every_click() {
                let locked = Availability { is_locked: true, ..open };
                let (outcome, counts_as) = click.decide(locked, true, is_repeat, 0);
                if click.password == PasswordTry::Right {
                    let person = Click { is_bot: false, ..click };
                    assert_eq!((outcome, counts_as), person.decide(open, true, is_repeat, 0));
                } else {
                    assert_eq!(outcome.destination(), None, "{click:?}");
                    assert!(matches!(counts_as, None | Some(CountAs::Bot)), "{click:?}");
                }
            }
        }
    }

    #[test]
    fn a_repeat_is_free_of_the_limit_and_of_nothing_else() {
        let spent = Availability { visits_left: Some(0), ..Availability::default() };
        let disabled = Availability { state: Some(StoredState::Disabled), ..spent };
        for click in every_click().filter(|click| click.is_confirmed) {
            for (link, outcome) in [
                (spent, Outcome::Uncounted),
                (Availability { not_after: Some(1), ..spent }, Outcome::Fallback),
                (Availability { is_blocked: true, ..spent }, Outcome::Closed(Status::Blocked)),
                (disabled, Outcome::Closed(Status::Disabled)),
            ] {
                assert_eq!(click.decide(link, true, true, 1000), (outcome, None));
            }
        }
    }
}
