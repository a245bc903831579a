//! What can go wrong with Redis, in words that a user can act on.

use std::pin::Pin;
use std::{fmt, io};

use futures_util::future::poll_immediate;
use redis::{ErrorKind, FromRedisValue, RedisError, RedisResult, Value};
use shorten_core::arguments::Keyword;
use shorten_core::host::version::Version;

use super::address::Address;

pub type QueryResult<T> = Result<T, RedisFailure>;

#[derive(Debug, Clone)]
pub enum RedisFailure {
    /// The server answered with an error, whose first word says what kind.
    Refused {
        word: String,
        detail: String,
    },
    /// The connection failed, or no answer came.
    Broken(RedisError),
    /// The connection had been closed, as Redis does with idle ones, so the command has not run.
    Unsent,
    /// The answer is not of the kind that was expected.
    Unreadable(String),
    NoModule,
    OtherVersion(Version),
    NoNode,
    /// Why the last one failed.
    NoSentinel(Box<Self>),
    UnknownToSentinel,
    /// The Sentinels name this server, which is a replica.
    NotPrimary(Address),
    ReplicaOutOfSync,
    PrimaryMoved,
    SlotsMoving,
    /// How many slots no node that was reached owns.
    SlotsUnreached(usize),
    SharedAddress,
}

pub fn decode<T: FromRedisValue>(reply: RedisResult<Value>) -> QueryResult<T> {
    match reply? {
        Value::ServerError(error) => Err(RedisError::from(error).into()),
        value => {
            T::from_redis_value(value).map_err(|error| RedisFailure::Unreadable(error.to_string()))
        }
    }
}

/// Awaits a request to a `MultiplexedConnection`. The task that sends it runs on this thread, so a
/// request that fails without ever waiting has not been sent.
pub(super) async fn exchange<T>(
    mut request: Pin<&mut impl Future<Output = RedisResult<T>>>,
) -> QueryResult<T> {
    match poll_immediate(&mut request).await {
        Some(Err(error)) if error.is_connection_dropped() => Err(RedisFailure::Unsent),
        Some(reply) => Ok(reply?),
        None => Ok(request.await?),
    }
}

impl RedisFailure {
    pub(super) fn timed_out() -> Self {
        Self::Broken(io::Error::from(io::ErrorKind::TimedOut).into())
    }

    pub fn is_one_of(&self, words: &[&str]) -> bool {
        matches!(self, Self::Refused { word, .. } if words.contains(&word.as_str()))
    }

    /// Whether the connection ended, rather than fell silent.
    pub fn is_dropped_connection(&self) -> bool {
        matches!(self, Self::Broken(error) if error.is_connection_dropped())
    }

    /// The option that the module has refused.
    pub fn refused_option(&self) -> Option<Keyword> {
        let Self::Refused { detail, .. } = self else { return None };
        Keyword::leading(detail)
    }

    /// Whether the user may run the command, but not on this key.
    pub fn is_forbidden_key(&self) -> bool {
        // The user's name can stand in the message, but never at its end.
        let names_a_key = |detail: &str| {
            [" key", " keys used as arguments"].iter().any(|end| detail.ends_with(end))
        };
        matches!(self, Self::Refused { word, detail } if word == "NOPERM" && names_a_key(detail))
    }

    pub fn is_refused_sign_in(&self) -> bool {
        matches!(self, Self::Broken(error) if error.kind() == ErrorKind::AuthenticationFailed)
            || self.is_one_of(&["NOAUTH", "WRONGPASS"])
    }

    /// The `redis` crate keeps only the text of a TLS error.
    pub(super) fn is_bad_certificate(&self) -> bool {
        matches!(self, Self::Broken(error) if error.to_string().contains("invalid peer certificate"))
    }

    /// Whether one key holds something that it should not, so that others may be fine.
    pub fn is_about_stored_value(&self) -> bool {
        matches!(self, Self::Unreadable(_)) || self.is_one_of(&["ERR", "WRONGTYPE"])
    }

    /// Whether waiting cannot help, because the credentials or the server are the wrong ones.
    pub fn is_misconfiguration(&self) -> bool {
        match self {
            Self::Broken(error) => matches!(
                error.kind(),
                ErrorKind::AuthenticationFailed | ErrorKind::InvalidClientConfig
            ),
            Self::NoModule | Self::UnknownToSentinel => true,
            Self::NoSentinel(cause) => cause.is_misconfiguration(),
            _ => self.is_one_of(&["NOAUTH", "WRONGPASS", "NOPERM"]),
        }
    }
}

impl From<RedisError> for RedisFailure {
    fn from(error: RedisError) -> Self {
        let detail = error.detail().unwrap_or_default();
        let names_ours = ["'SHORTEN", "'EXPAND"].map(|name| format!("unknown command {name}"));
        match error.code() {
            Some("ERR") if names_ours.iter().any(|start| detail.starts_with(start)) => {
                Self::NoModule
            }
            Some(word) => Self::Refused { word: word.to_owned(), detail: detail.to_owned() },
            None => Self::Broken(error),
        }
    }
}

impl fmt::Display for RedisFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused { word, .. } if word == "NOAUTH" => formatter.write_str(
                "Redis wants a password: put it in the URL, as in redis://:PASSWORD@HOST:PORT",
            ),
            Self::Refused { word, detail } => write!(formatter, "{word} {detail}"),
            Self::NoNode => formatter.write_str("no node of the cluster serves this slot"),
            Self::NoSentinel(cause) => write!(formatter, "no Sentinel gave an address: {cause}"),
            Self::UnknownToSentinel => formatter.write_str("it knows no such --sentinel-name"),
            Self::NotPrimary(address) => {
                write!(formatter, "the Sentinels name {address}, which is a replica")
            }
            Self::ReplicaOutOfSync => formatter.write_str(
                "this replica is not in sync, so links could be missed: name its primary instead",
            ),
            Self::SlotsUnreached(count) => write!(
                formatter,
                "the nodes that were reached lack {count} slots, so links could be missed: \
                 see that every slot is served, and that each node announces an address of its own"
            ),
            Self::SharedAddress => formatter.write_str(
                "several nodes of the cluster announce one address, so some cannot be reached: \
                 see cluster-preferred-endpoint-type and the cluster-announce settings",
            ),
            Self::PrimaryMoved => formatter.write_str(
                "the primary changed meanwhile, so some of the work may be lost: run this again",
            ),
            Self::Unreadable(cause) => write!(formatter, "the reply cannot be read: {cause}"),
            Self::Broken(error) => write!(formatter, "{error}"),
            Self::Unsent => formatter.write_str("the connection has been closed"),
            Self::NoModule => formatter.write_str(
                "this server has no shorten module: add a loadmodule line to its redis.conf",
            ),
            Self::OtherVersion(version) => write!(
                formatter,
                "the module is version {version} and shorten-cli is {}: they must be of one release",
                Version::CURRENT
            ),
            Self::SlotsMoving => formatter.write_str(
                "slots of the cluster are moving, so links could be missed: \
                 run this again when the resharding or failover is over",
            ),
        }
    }
}

impl std::error::Error for RedisFailure {}
