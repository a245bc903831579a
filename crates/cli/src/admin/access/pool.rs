//! The callers' connections: one for each user and password, shared by their requests.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::IpAddr;
use std::rc::{Rc, Weak};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

use super::attempts::SignInLimiter;
use super::login::{Credentials, UserConnection, secret};
use crate::admin::problem::{AdminResult, Problem};
use crate::admin::setup::AdminConfig;
use crate::connection::Connector;

const MOST_LOGINS: usize = 64;
const LONGEST_IDLE: Duration = Duration::from_secs(60);
const SWEEP_PAUSE: Duration = Duration::from_secs(5);
const MOST_SIGN_INS_AT_ONCE: usize = 4;
const MAX_CREDENTIAL_BYTES: usize = 4096;

pub struct ConnectionPool {
    connector: Connector,
    redis_timeout: Duration,
    /// With `--admin-open`: the default user, which takes any password if it needs none.
    open: Option<Credentials>,
    logins: RefCell<HashMap<Credentials, Rc<UserConnection>>>,
    attempts: RefCell<SignInLimiter>,
    /// Those being signed in, so that a burst with the same ones counts once.
    pending: RefCell<Vec<Weak<Credentials>>>,
    sign_ins: Semaphore,
}

impl ConnectionPool {
    pub fn start(setup: &AdminConfig) -> Rc<Self> {
        let pool = Rc::new(Self {
            connector: setup.connector.clone(),
            redis_timeout: setup.redis_timeout,
            open: setup.is_open.then(|| Credentials::new("default", &secret())),
            logins: RefCell::default(),
            attempts: RefCell::default(),
            pending: RefCell::default(),
            sign_ins: Semaphore::new(MOST_SIGN_INS_AT_ONCE),
        });
        let swept = Rc::downgrade(&pool);
        spawn_local(async move {
            while swept.upgrade().map(|pool| pool.sweep()).is_some() {
                sleep(SWEEP_PAUSE).await;
            }
        });
        pool
    }

    pub async fn authenticate(
        &self,
        given: Option<&Credentials>,
        peer: Option<IpAddr>,
    ) -> AdminResult<Rc<UserConnection>> {
        let refusal = match given.filter(|given| !given.password.is_empty()) {
            Some(given) => match self.login(given, peer).await? {
                Some(login) => {
                    peer.into_iter().for_each(|peer| login.note_address(peer));
                    return Ok(login);
                }
                None => {
                    "this Redis user needs no password, so anyone could sign in as it; give it one"
                }
            },
            None => "give the name and the password of a Redis user",
        };
        let refusal = || Problem::new("NOAUTH", refusal);
        match self.login(self.open.as_ref().ok_or_else(refusal)?, None).await {
            Err(problem) if problem.error == "NOAUTH" => Err(refusal()),
            login => login?.ok_or_else(refusal),
        }
    }

    /// `None` for a user that needs no password.
    async fn login(
        &self,
        credentials: &Credentials,
        peer: Option<IpAddr>,
    ) -> AdminResult<Option<Rc<UserConnection>>> {
        let Credentials { user, password } = credentials;
        if user.len() + password.len() > MAX_CREDENTIAL_BYTES {
            return Err(Problem::new("NOAUTH", "the user and the password are too long"));
        }
        // Otherwise guessing could go on against the passwords of the open connections.
        let may_try = |login: &UserConnection, peer| {
            let attempts = self.attempts.borrow();
            attempts.allow_asking_redis(peer, user)
                || (login.was_used_from(peer) && attempts.allow_user(peer, user))
        };
        match self.pooled(credentials) {
            Some(login) if peer.is_some_and(|peer| !may_try(&login, peer)) => Err(too_many()),
            Some(login) => {
                login.confirm().await?;
                Ok(self.is_acceptable(&login).await?.then_some(login))
            }
            None => Box::pin(self.attempt(credentials, peer)).await,
        }
    }

    /// It counts as a failure from the start, because the next guess need not wait for its answer.
    async fn attempt(
        &self,
        credentials: &Credentials,
        peer: Option<IpAddr>,
    ) -> AdminResult<Option<Rc<UserConnection>>> {
        let user = &credentials.user;
        let same =
            self.pending.borrow().iter().filter_map(Weak::upgrade).find(|it| **it == *credentials);
        let peer = peer.filter(|_| same.is_none());
        if let Some(peer) = peer {
            let mut attempts = self.attempts.borrow_mut();
            if !attempts.allow_asking_redis(peer, user) {
                let could_get_in = |login: &Rc<UserConnection>| {
                    login.credentials.user == *user && login.was_used_from(peer)
                };
                if self.logins.borrow().values().any(could_get_in) {
                    attempts.count_for_user(peer, user);
                }
                return Err(too_many());
            }
            attempts.count_failure(peer, user);
        }
        let pending = same.unwrap_or_else(|| Rc::new(credentials.clone()));
        self.pending.borrow_mut().retain(|it| it.strong_count() > 0);
        self.pending.borrow_mut().push(Rc::downgrade(&pending));

        let outcome = self.sign_in(credentials).await;
        let has_failed = match &outcome {
            Ok(login) => login.is_none() && self.open.is_none(),
            Err(problem) => problem.error == "NOAUTH",
        };
        if let Some(peer) = peer.filter(|_| !has_failed) {
            self.attempts.borrow_mut().decay(peer, user);
        }
        // Otherwise overlapping requests could repeat a wrong password for ever.
        self.pending.borrow_mut().retain(|it| it.as_ptr() != Rc::as_ptr(&pending));
        outcome
    }

    async fn sign_in(&self, credentials: &Credentials) -> AdminResult<Option<Rc<UserConnection>>> {
        let turn = timeout(self.redis_timeout, self.sign_ins.acquire()).await;
        let _turn =
            turn.map_err(|_| Problem::new("UNAVAILABLE", "Redis is slow to sign users in"))?;
        if let Some(login) = self.pooled(credentials) {
            return Ok(Some(login));
        }
        let login = UserConnection::open(&self.connector, credentials, self.redis_timeout).await?;
        Ok(self.is_acceptable(&login).await?.then(|| self.keep(login)))
    }

    async fn is_acceptable(&self, login: &UserConnection) -> AdminResult<bool> {
        Ok(Some(&login.credentials) == self.open.as_ref() || login.needs_password().await?)
    }

    fn pooled(&self, credentials: &Credentials) -> Option<Rc<UserConnection>> {
        self.logins.borrow().get(credentials).filter(|login| !login.is_revoked.get()).cloned()
    }

    /// In a full pool it takes the place of the one that has been idle longest.
    fn keep(&self, login: UserConnection) -> Rc<UserConnection> {
        let login = Rc::new(login);
        let mut logins = self.logins.borrow_mut();
        logins.insert(login.credentials.clone(), login.clone());
        if logins.len() > MOST_LOGINS
            && let Some(idlest) = logins.values().min_by_key(|login| login.used.get()).cloned()
        {
            logins.remove(&idlest.credentials);
        }
        login
    }

    fn sweep(&self) {
        let is_wanted = |login: &UserConnection| {
            !login.is_revoked.get() && login.used.get().elapsed() < LONGEST_IDLE
        };
        self.logins.borrow_mut().retain(|_, login| is_wanted(login));
        self.attempts.borrow_mut().drop_expired();
    }
}

fn too_many() -> Problem {
    Problem::new("TOOMANY", "too many sign-ins have failed; wait a few seconds")
}
