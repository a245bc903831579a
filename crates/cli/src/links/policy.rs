//! `SHORTEN.POLICY`, as a client sends and reads it.

use anyhow::{Result, anyhow};
use redis::{Cmd, FromRedisValue, ParsingError, Value, cmd};
use shorten_core::host::policy::{ListName, Policy};

use super::link::ReplyFields;
use crate::connection::NodeConnection;

pub fn command(subcommand: &str) -> Cmd {
    cmd("SHORTEN.POLICY").arg(subcommand).take()
}

pub async fn dump(redis: &mut NodeConnection) -> Result<Policy> {
    let record: Vec<u8> = redis.query(&command("DUMP")).await?;
    Policy::decode(&record).map_err(|error| anyhow!(error.message))
}

pub fn restore_command(policy: &Policy) -> Result<Cmd> {
    let record = policy.encode().map_err(|error| anyhow!(error.message))?;
    Ok(command("RESTORE").arg(record).take())
}

/// One list of one server.
pub struct ServerList {
    policy: String,
    pub setting: String,
}

impl ServerList {
    pub fn request(name: ListName) -> Cmd {
        command("GET").arg(name.as_str()).take()
    }

    pub fn in_force(&self, name: ListName) -> String {
        name.merge(&self.setting, &name.entries(&self.policy).unwrap_or_default())
    }
}

impl FromRedisValue for ServerList {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let mut fields = ReplyFields::from_redis_value(value)?;
        let mut list = |name| fields.take::<Vec<String>>(name).map(|entries| entries.join(" "));
        Ok(Self { policy: list("policy")?, setting: list("setting")? })
    }
}
