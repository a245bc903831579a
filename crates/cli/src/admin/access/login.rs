//! One user's connection to Redis.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use redis::{Cmd, cmd};

use crate::connection::{Connector, QueryResult, Redis, RedisFailure, Upstream};
use crate::http::random_hex;

/// Redis keeps a connection signed in after its password has changed, so it is asked again.
const TRUST: Duration = Duration::from_secs(2);
/// Trying a wrong password leaves a line in `ACL LOG`, so it is done less often.
const TRUST_IN_HAVING_A_PASSWORD: Duration = Duration::from_secs(60);
const MOST_ADDRESSES: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

impl Credentials {
    pub fn new(user: &str, password: &str) -> Self {
        let user = if user.is_empty() { "default" } else { user };
        Self { user: user.into(), password: password.into() }
    }
}

/// 256 bits from the operating system.
pub fn secret() -> String {
    random_hex::<32>()
}

pub struct UserConnection {
    pub credentials: Credentials,
    pub upstream: Upstream,
    pub used: Cell<Instant>,
    pub is_revoked: Cell<bool>,
    /// Where the right password has come from.
    addresses: RefCell<HashSet<IpAddr>>,
    confirmed: Cell<Instant>,
    password_required_at: Cell<Option<Instant>>,
}

impl UserConnection {
    pub async fn open(
        connector: &Connector,
        credentials: &Credentials,
        timeout: Duration,
    ) -> QueryResult<Self> {
        let now = Instant::now();
        let upstream =
            Upstream::new(&connector.as_user(&credentials.user, &credentials.password), timeout);
        upstream.connection().await?;
        Ok(Self {
            credentials: credentials.clone(),
            upstream,
            used: now.into(),
            is_revoked: false.into(),
            addresses: RefCell::default(),
            confirmed: now.into(),
            password_required_at: None.into(),
        })
    }

    pub fn was_used_from(&self, address: IpAddr) -> bool {
        self.addresses.borrow().contains(&address)
    }

    pub fn note_address(&self, address: IpAddr) {
        let mut addresses = self.addresses.borrow_mut();
        if addresses.insert(address) && addresses.len() > MOST_ADDRESSES {
            *addresses = HashSet::from([address]);
        }
    }

    /// After this, no command runs on a password that was wrong [`TRUST`] ago.
    pub async fn confirm(&self) -> QueryResult<()> {
        let now = Instant::now();
        self.used.set(now);
        if now - self.confirmed.get() < TRUST {
            return Ok(());
        }
        let reply = match self.upstream.connection().await.as_deref() {
            // Each node has its own ACL, so every connection is made again.
            Ok(Redis::Cluster(cluster)) => {
                self.confirmed.set(now);
                cluster.sign_in_again().await
            }
            _ => self.upstream.query(&self.auth(&self.credentials.password)).await,
        };
        self.note(&reply);
        reply.map(|()| self.confirmed.set(now))
    }

    /// A user that needs none is let in with any password, so one that is surely wrong tells.
    pub async fn needs_password(&self) -> QueryResult<bool> {
        let seen = self.password_required_at.get();
        if seen.is_some_and(|seen| seen.elapsed() < TRUST_IN_HAVING_A_PASSWORD) {
            return Ok(true);
        }
        // Requests that come meanwhile go by the last answer, if there is one.
        self.password_required_at.set(seen.map(|_| Instant::now()));
        let redis = self.upstream.connection().await?;
        let wrong = self.auth(&secret());
        let nodes = redis.known_primaries();
        let replies = join_all(nodes.iter().map(|node| redis.query_on::<()>(node, &wrong))).await;
        if replies.iter().any(Result::is_ok) {
            self.is_revoked.set(true);
            return Ok(false);
        }
        // One node that is down must not keep everyone out.
        match replies
            .into_iter()
            .filter_map(Result::err)
            .max_by_key(RedisFailure::is_refused_sign_in)
        {
            Some(failure) if failure.is_refused_sign_in() => {
                self.password_required_at.set(Some(Instant::now()));
                Ok(true)
            }
            failure => Err(failure.unwrap_or(RedisFailure::NoNode)),
        }
    }

    pub fn note<T>(&self, reply: &QueryResult<T>) {
        if reply.as_ref().is_err_and(|failure| failure.is_refused_sign_in()) {
            self.is_revoked.set(true);
        }
    }

    fn auth(&self, password: &str) -> Cmd {
        cmd("AUTH").arg(&self.credentials.user).arg(password).take()
    }
}
