//! What a server says about the module, its settings and the ACL users.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use redis::{Cmd, Value};
use shorten_core::host::version::Version;

use super::acl::AclUser;
use super::{MODULE, command};
use crate::connection::{LoadedModule, NodeConnection, QueryResult, RedisFailure, next_reply};

/// By name, without the module's name and the dot.
pub type ModuleSettings = BTreeMap<String, String>;

/// A module as it is loaded.
pub struct ModuleState {
    pub path: String,
    pub version: Version,
    pub settings: ModuleSettings,
}

impl ModuleState {
    pub fn requests(name: &str) -> [Cmd; 2] {
        [command(&["MODULE", "LIST"]), command(&["CONFIG", "GET", &format!("{name}.*")])]
    }

    /// Takes the replies to [`Self::requests`].
    pub fn from_replies(
        name: &str,
        replies: &mut impl Iterator<Item = QueryResult<Value>>,
    ) -> QueryResult<Self> {
        let modules: Vec<LoadedModule> = next_reply(replies)?;
        let settings: ModuleSettings = next_reply(replies)?;
        let module = modules.into_iter().find(|module| module.name == name);
        let LoadedModule { path, version, .. } = module.ok_or(RedisFailure::NoModule)?;
        let unprefixed = |(setting, value): (String, String)| {
            Some((setting.split_once('.')?.1.to_owned(), value))
        };
        Ok(Self { path, version, settings: settings.into_iter().filter_map(unprefixed).collect() })
    }

    /// Each setting of `old` that is missing or different here, in words.
    pub fn lost_settings(&self, old: &Self) -> Vec<String> {
        let lost = old.settings.iter().filter(|(name, was)| self.settings.get(*name) != Some(was));
        lost.map(|(name, was)| format!("{MODULE}.{name} (it was \"{was}\")")).collect()
    }
}

pub struct ServerState {
    pub module: ModuleState,
    pub commands: Vec<String>,
    pub users: Vec<AclUser>,
}

impl ServerState {
    pub async fn read(redis: &mut NodeConnection) -> Result<Self> {
        let mut requests = Vec::from(ModuleState::requests(MODULE));
        requests.push(command(&["COMMAND", "LIST", "FILTERBY", "MODULE", MODULE]));
        requests.push(command(&["ACL", "LIST"]));
        let replies = &mut redis.transact(&requests).await?.into_iter();
        let module = ModuleState::from_replies(MODULE, replies)?;
        let commands = next_reply(replies).context("cannot list the module's commands")?;
        let users: Vec<Vec<u8>> = next_reply(replies).context("cannot list the ACL users")?;
        Ok(Self {
            module,
            commands,
            users: users.iter().map(|line| AclUser::parse(line)).collect(),
        })
    }

    /// The users whose rules keep the module from being unloaded.
    pub fn users_blocking_unload(&self) -> impl Iterator<Item = &AclUser> {
        self.users.iter().filter(|user| self.commands.iter().any(|command| user.names(command)))
    }
}
