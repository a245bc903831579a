//! How to reach the Redis that the command line names, and its other nodes.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result};
use redis::aio::MultiplexedConnection;
use redis::{Client, ConnectionAddr, ConnectionInfo};

use super::address::Address;
use super::failure::{QueryResult, RedisFailure};
use super::hello::Hello;
use super::retry_policy::RetryPolicy;
use super::sentinel::Sentinels;

#[derive(Clone)]
pub struct Connector {
    /// The user, password, database and TLS settings hold for every node.
    pub(super) template: ConnectionInfo,
    pub(super) sentinels: Option<Sentinels>,
    pub reads_from_replicas: bool,
    pub(super) takes_any_version: bool,
}

impl Connector {
    pub fn is_behind_sentinel(&self) -> bool {
        self.sentinels.is_some()
    }

    /// The same server and database, with nothing of the user in `--redis`.
    pub fn as_user(&self, user: &str, password: &str) -> Self {
        let settings =
            self.template.redis_settings().clone().set_username(user).set_password(password);
        Self {
            template: self.template.clone().set_redis_settings(settings),
            reads_from_replicas: false,
            ..self.clone()
        }
    }

    pub fn database(&self) -> i64 {
        self.template.redis_settings().db()
    }

    pub fn in_database(&self, database: i64) -> Self {
        let settings = self.template.redis_settings().clone().set_db(database);
        Self { template: self.template.clone().set_redis_settings(settings), ..self.clone() }
    }

    pub fn of_any_version(&self) -> Self {
        Self { takes_any_version: true, ..self.clone() }
    }

    /// What stands before the cause when connecting fails.
    pub fn cannot_use(&self) -> String {
        format!("cannot use Redis at {self}")
    }

    /// The address in `--redis`, or the primary that the Sentinels name now.
    pub async fn entry(&self, retry_policy: RetryPolicy) -> QueryResult<Address> {
        match &self.sentinels {
            Some(sentinels) => sentinels.primary(retry_policy).await,
            None => Ok(Address::of(self.template.addr())),
        }
    }

    /// Runs `work`, and fails if the Sentinels name another primary before it is over. The old one
    /// goes on taking writes for a while, and loses them.
    pub async fn while_primary_stays<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(sentinels) = &self.sentinels else { return work.await };
        let first = sentinels.primary(RetryPolicy::BRIEF).await;
        let first = first.with_context(|| self.cannot_use())?;
        let has_moved =
            async || sentinels.primary(RetryPolicy::BRIEF).await.is_ok_and(|now| now != first);
        let watch = async {
            while !has_moved().await {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        tokio::select! {
            outcome = work => if !has_moved().await {
                return outcome;
            },
            () = watch => {}
        }
        Err(RedisFailure::PrimaryMoved.into())
    }

    pub(super) fn check_module(&self, hello: &Hello) -> QueryResult<()> {
        match hello.check_module() {
            Err(RedisFailure::OtherVersion(_)) if self.takes_any_version => Ok(()),
            outcome => outcome,
        }
    }

    pub(super) fn uses_tls(&self) -> bool {
        matches!(self.template.addr(), ConnectionAddr::TcpTls { .. })
    }

    pub(super) async fn open(
        &self,
        address: &Address,
        retry_policy: RetryPolicy,
    ) -> QueryResult<MultiplexedConnection> {
        let outcome = retry_policy.connect(&self.client_for(address)?, None).await;
        // Nodes and Sentinels announce IP addresses, and certificates often hold only a name.
        if outcome.as_ref().is_err_and(RedisFailure::is_bad_certificate)
            && let (Address::Tcp(host, port), Address::Tcp(name, _)) =
                (address, Address::of(self.template.addr()))
            && let Ok(ip) = host.parse()
            && *host != name
        {
            let named = self.client_for(&Address::Tcp(name, *port))?;
            return retry_policy.connect(&named, Some(ip)).await;
        }
        outcome
    }

    fn client_for(&self, address: &Address) -> QueryResult<Client> {
        let mut target = self.template.addr().clone();
        match (address.clone(), &mut target) {
            (Address::Socket(_), _) => {}
            (Address::Tcp(new_host, new_port), ConnectionAddr::TcpTls { host, port, .. }) => {
                *host = new_host;
                *port = new_port;
            }
            (Address::Tcp(host, port), target) => *target = ConnectionAddr::Tcp(host, port),
        }
        Ok(Client::open(self.template.clone().set_addr(target))?)
    }
}

/// The address alone, never the password.
impl fmt::Display for Connector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.sentinels {
            Some(sentinels) => write!(formatter, "the Sentinels' primary \"{}\"", sentinels.name),
            None => write!(formatter, "{}", self.template.addr()),
        }
    }
}
