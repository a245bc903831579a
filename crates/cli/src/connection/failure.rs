//! What can go wrong with Redis, in words that a user can act on.

use std::fmt;

use redis::{ErrorKind, RedisError};

pub type Reply<T> = Result<T, RedisFailure>;

#[derive(Debug, Clone)]
pub enum RedisFailure {
    /// The server answered with an error, whose first word says what kind.
    Refused {
        word: String,
        detail: String,
    },
    /// No answer, or none that makes sense.
    Broken(RedisError),
    NoModule,
    SlotsMoving,
}

impl RedisFailure {
    pub fn is_one_of(&self, words: &[&str]) -> bool {
        matches!(self, Self::Refused { word, .. } if words.contains(&word.as_str()))
    }

    /// Whether the user may run the command, but not on this key.
    pub fn is_forbidden_key(&self) -> bool {
        matches!(self, Self::Refused { word, detail } if word == "NOPERM" && detail.contains("key"))
    }

    /// Whether waiting cannot help, because the credentials or the server are the wrong ones.
    pub fn is_misconfiguration(&self) -> bool {
        match self {
            Self::Broken(error) => matches!(
                error.kind(),
                ErrorKind::AuthenticationFailed | ErrorKind::InvalidClientConfig
            ),
            Self::NoModule => true,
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
            Self::Broken(error) if error.kind() == ErrorKind::ClusterConnectionNotFound => {
                formatter.write_str("no node of the cluster that serves this slot can be reached")
            }
            Self::Broken(error) => write!(formatter, "{error}"),
            Self::NoModule => formatter.write_str(
                "this server has no shorten module: start it with --loadmodule libshorten.so",
            ),
            Self::SlotsMoving => formatter.write_str(
                "slots of the cluster are moving, so links could be missed: \
                 run this again when the resharding or failover is over",
            ),
        }
    }
}

impl std::error::Error for RedisFailure {}
