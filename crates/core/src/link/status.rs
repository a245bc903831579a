//! Whether a link can be followed, and what a caller gets for it.

use super::rule::Rule;

/// As `SHORTEN.INFO` names it.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Status {
    Active,
    Pending,
    Ended,
    Exhausted,
    Blocked,
    Disabled,
    Deleted,
}

impl Status {
    pub fn named(name: &str) -> Option<Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied().find(|status| status.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Pending => "pending",
            Self::Ended => "ended",
            Self::Exhausted => "exhausted",
            Self::Blocked => "blocked",
            Self::Disabled => "disabled",
            Self::Deleted => "deleted",
        }
    }
}

/// The statuses that are stored. The others follow from the rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoredState {
    Disabled,
    Deleted,
}

impl StoredState {
    pub fn status(self) -> Status {
        match self {
            Self::Disabled => Status::Disabled,
            Self::Deleted => Status::Deleted,
        }
    }
}

/// Everything about a link that decides whether it can be followed. A plain link has the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Availability {
    pub state: Option<StoredState>,
    /// Whether `deny-existing` stops it.
    pub is_blocked: bool,
    /// Unix seconds.
    pub not_before: Option<u64>,
    pub not_after: Option<u64>,
    /// `None` if the link has no visit limit.
    pub visits_left: Option<u64>,
    /// Whether it has a password that the caller has not given.
    pub is_locked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Expand,
    Visit,
    BotVisit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    pub status: Status,
    pub destination: Option<Destination>,
    pub counts_as: Option<CountAs>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    /// The first target that matches, or else the link's URL.
    Own,
    /// Nothing, if the link has none.
    Fallback,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CountAs {
    Visit,
    /// A visit that uses up one of a limited number.
    LimitedVisit,
    Bot,
}

impl Availability {
    /// Reads only the numbers that can close a link. `own_visits` is read only if there is a limit.
    #[inline]
    pub fn new(
        state: Option<StoredState>,
        has: impl Fn(Rule) -> bool,
        number_of: impl Fn(Rule) -> Option<u64>,
        own_visits: impl Fn() -> u64,
    ) -> Self {
        let mut availability = Self { state, ..Self::default() };
        for &rule in Rule::ALL {
            match rule {
                Rule::NotBefore => availability.not_before = number_of(rule),
                Rule::NotAfter => availability.not_after = number_of(rule),
                Rule::MaxVisits => {
                    availability.visits_left =
                        number_of(rule).map(|limit| limit.saturating_sub(own_visits()));
                }
                Rule::Password => availability.is_locked = has(rule),
                // The server removes a link that has expired.
                Rule::Expiry | Rule::Title | Rule::Tags | Rule::Fallback | Rule::Targets => {}
                Rule::NoCase | Rule::Exact => {}
            }
        }
        availability
    }

    /// Whether visits that are not taken off yet could change the status.
    #[inline]
    pub fn may_be_exhausted(self) -> bool {
        self.visits_left.is_some_and(|left| left > 0) && self.state.is_none() && !self.is_blocked
    }

    pub fn after_visits(self, visits: u64) -> Self {
        Self { visits_left: self.visits_left.map(|left| left.saturating_sub(visits)), ..self }
    }

    /// Whether this lets anyone through, now or later, whom `old` would have turned away.
    pub fn is_looser_than(self, old: Self, now_ms: u64) -> bool {
        let Self { state, is_blocked: _, not_before, not_after, visits_left, is_locked } = self;
        let start = |not_before: Option<u64>| not_before.unwrap_or(0).max(now_ms / 1000);
        let end = |not_after: Option<u64>| not_after.unwrap_or(u64::MAX).max(now_ms / 1000);
        let left = |visits_left: Option<u64>| visits_left.unwrap_or(u64::MAX);
        state.is_none()
            && (old.state.is_some()
                || (old.is_locked && !is_locked)
                || start(not_before) < start(old.not_before)
                || end(not_after) > end(old.not_after)
                || left(visits_left) > left(old.visits_left))
    }

    /// The clock is read only for a link that has a start or an end.
    #[inline]
    pub fn status(self, now_ms: impl Fn() -> u64) -> Status {
        if let Some(state) = self.state {
            state.status()
        } else if self.is_blocked {
            Status::Blocked
        } else if self.visits_left == Some(0) {
            Status::Exhausted
        } else if self.not_after.is_some_and(|end| now_ms() / 1000 >= end) {
            Status::Ended
        } else if self.not_before.is_some_and(|start| now_ms() / 1000 < start) {
            Status::Pending
        } else {
            Status::Active
        }
    }

    /// What the caller gets. The URL of a visit-limited link goes only to a visit that uses one up.
    #[inline]
    pub fn decide(self, purpose: Purpose, now_ms: impl Fn() -> u64) -> Decision {
        let status = self.status(now_ms);
        if status != Status::Active {
            // EXPAND does not read the statistics, so it cannot always tell that a link is
            // exhausted.
            let falls_back = status == Status::Ended
                || (status == Status::Exhausted && purpose != Purpose::Expand);
            let destination = falls_back.then_some(Destination::Fallback);
            return Decision { status, destination, counts_as: None };
        }
        let is_limited = self.visits_left.is_some();
        let counts_as = match purpose {
            Purpose::Expand => None,
            Purpose::BotVisit => Some(CountAs::Bot),
            Purpose::Visit if self.is_locked => None,
            Purpose::Visit if is_limited => Some(CountAs::LimitedVisit),
            Purpose::Visit => Some(CountAs::Visit),
        };
        let is_open = !self.is_locked && (!is_limited || purpose == Purpose::Visit);
        let destination = is_open.then_some(Destination::Own);
        Decision { status, destination, counts_as }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: Availability = Availability {
        is_locked: false,
        state: None,
        is_blocked: false,
        not_before: None,
        not_after: None,
        visits_left: None,
    };

    fn verdicts(availability: Availability, now_ms: u64) -> [(bool, Option<CountAs>); 3] {
        [Purpose::Expand, Purpose::Visit, Purpose::BotVisit].map(|purpose| {
            let Decision { destination, counts_as, .. } = availability.decide(purpose, || now_ms);
            (destination == Some(Destination::Own), counts_as)
        })
    }

    #[test]
    fn an_open_link_is_given_to_all_and_counts_visits_and_bots_apart() {
        let expected = [(true, None), (true, Some(CountAs::Visit)), (true, Some(CountAs::Bot))];
        assert_eq!(verdicts(OPEN, 0), expected);
        assert_eq!(verdicts(Availability { not_before: Some(5), ..OPEN }, 5000), expected);
    }

    #[test]
    fn a_limited_link_is_given_only_to_a_visit_that_it_counts() {
        assert_eq!(
            verdicts(Availability { visits_left: Some(3), ..OPEN }.after_visits(2), 0),
            [(false, None), (true, Some(CountAs::LimitedVisit)), (false, Some(CountAs::Bot))]
        );
    }

    #[test]
    fn the_most_closed_status_wins_and_gives_and_counts_nothing() {
        let pending = Availability { not_before: Some(5), ..OPEN };
        let ended = Availability { not_after: Some(4), ..pending };
        let exhausted = Availability { visits_left: Some(2), ..ended }.after_visits(3);
        let blocked = Availability { is_blocked: true, ..exhausted };
        for (availability, status) in [
            (pending, Status::Pending),
            (ended, Status::Ended),
            (exhausted, Status::Exhausted),
            (blocked, Status::Blocked),
            (Availability { state: Some(StoredState::Disabled), ..blocked }, Status::Disabled),
            (Availability { state: Some(StoredState::Deleted), ..blocked }, Status::Deleted),
        ] {
            assert_eq!(
                (availability.status(|| 4999), verdicts(availability, 4999)),
                (status, [(false, None); 3])
            );
        }
    }
}
