//! What a server says of itself. HELLO needs no permission, so every user can ask.

use std::collections::HashMap;

use redis::aio::MultiplexedConnection;
use redis::{FromRedisValue, ParsingError, Value, cmd, from_redis_value_ref};
use shorten_core::host::version::Version;

use super::failure::{QueryResult, RedisFailure, decode};

pub struct Hello {
    pub is_cluster: bool,
    pub is_primary: bool,
    /// `None` if the module is not loaded.
    pub module: Option<Version>,
}

impl Hello {
    pub(super) async fn ask(server: &mut MultiplexedConnection) -> QueryResult<Self> {
        decode(server.send_packed_command(&cmd("HELLO")).await)
    }

    /// Fails unless the server has the module of this release.
    pub fn check_module(&self) -> QueryResult<()> {
        match self.module {
            Some(Version::CURRENT) => Ok(()),
            Some(other) => Err(RedisFailure::OtherVersion(other)),
            None => Err(RedisFailure::NoModule),
        }
    }
}

impl FromRedisValue for Hello {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let mut fields = HashMap::<String, Value>::from_redis_value(value)?;
        let mut take = |name| fields.remove(name).unwrap_or(Value::Nil);
        let modules = Vec::<LoadedModule>::from_redis_value(take("modules"))?;
        Ok(Self {
            is_cluster: take("mode") == Value::BulkString("cluster".into()),
            is_primary: take("role") == Value::BulkString("master".into()),
            module: modules.iter().find(|module| module.name == "shorten").map(|it| it.version),
        })
    }
}

/// A module, as HELLO and MODULE LIST describe it.
pub struct LoadedModule {
    pub name: String,
    pub path: String,
    pub version: Version,
}

impl FromRedisValue for LoadedModule {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let fields = HashMap::<String, Value>::from_redis_value(value)?;
        let text = |name| -> String {
            fields.get(name).and_then(|value| from_redis_value_ref(value).ok()).unwrap_or_default()
        };
        let version = Version(text("ver").parse().unwrap_or_default());
        Ok(Self { name: text("name"), path: text("path"), version })
    }
}
