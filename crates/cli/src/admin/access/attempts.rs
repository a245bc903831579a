//! The limits on failed sign-ins.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

#[derive(PartialEq, Eq, Hash)]
enum LimitKey {
    UserAt(IpAddr, String),
    Address(IpAddr),
    /// This also bounds how many others there can be.
    Everyone,
}

impl LimitKey {
    /// How many failures it may have at once, and how often it gets another.
    fn allowance(&self) -> (u32, Duration) {
        match self {
            Self::UserAt(..) => (10, Duration::from_secs(2)),
            Self::Address(_) => (30, Duration::from_secs(1)),
            Self::Everyone => (300, Duration::from_millis(50)),
        }
    }

    fn all(address: IpAddr, user: &str) -> [Self; 3] {
        // One IPv6 subscriber has a whole /64.
        let address = match address.to_canonical() {
            IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
            address => address,
        };
        [Self::UserAt(address, user.into()), Self::Address(address), Self::Everyone]
    }
}

/// For each source, the time at which all its failures will be forgiven.
#[derive(Default)]
pub struct SignInLimiter(HashMap<LimitKey, Instant>);

impl SignInLimiter {
    /// Whether this user's password may be tried from there, even against an open connection.
    pub fn allow_user(&self, address: IpAddr, user: &str) -> bool {
        self.0.is_empty() || self.allow(&LimitKey::all(address, user)[0])
    }

    pub fn allow_asking_redis(&self, address: IpAddr, user: &str) -> bool {
        self.0.is_empty() || LimitKey::all(address, user).iter().all(|source| self.allow(source))
    }

    pub fn count_failure(&mut self, address: IpAddr, user: &str) {
        LimitKey::all(address, user).into_iter().for_each(|source| self.count(source));
    }

    /// For a guess that Redis is not asked about. It must not use up what all callers share.
    pub fn count_for_user(&mut self, address: IpAddr, user: &str) {
        let [user_at_address, ..] = LimitKey::all(address, user);
        self.count(user_at_address);
    }

    /// A source that is over its limit is not put further behind.
    fn count(&mut self, source: LimitKey) {
        if self.allow(&source) {
            let now = Instant::now();
            let pause = source.allowance().1;
            let forgiven = self.0.entry(source).or_insert(now);
            *forgiven = now.max(*forgiven) + pause;
        }
    }

    /// Takes back what [`Self::count_failure`] has counted.
    pub fn decay(&mut self, address: IpAddr, user: &str) {
        for source in LimitKey::all(address, user) {
            let pause = source.allowance().1;
            self.0.entry(source).and_modify(|forgiven| *forgiven -= pause);
        }
    }

    pub fn drop_expired(&mut self) {
        let now = Instant::now();
        self.0.retain(|_, forgiven| *forgiven > now);
    }

    fn allow(&self, source: &LimitKey) -> bool {
        let (burst, pause) = source.allowance();
        self.0.get(source).is_none_or(|&forgiven| forgiven <= Instant::now() + pause * (burst - 1))
    }
}
