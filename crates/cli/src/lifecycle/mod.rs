//! Replaces or removes the module of one running server, after checking that this will work.

mod acl;
mod check;
mod file;
mod policy;
mod replicas;
mod state;
pub mod unload;
pub mod upgrade;

use std::fmt;

use redis::{Cmd, ToRedisArgs, Value};

use crate::connection::{QueryResult, next_reply};
use state::ModuleSettings;

const MODULE: &str = "shorten";
const CHECK_MODULE: &str = "shorten-check";
const UNCHANGED: &str = "nothing was changed";

/// The server's state forbids the work, or is not what the work should have left.
#[derive(Debug)]
pub struct LifecycleError(String);

impl fmt::Display for LifecycleError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for LifecycleError {}

fn command(words: impl ToRedisArgs) -> Cmd {
    let mut command = Cmd::new();
    command.arg(words);
    command
}

/// The server may have read a client's next command ahead, and would run it after it was freed.
/// A subscriber that speaks RESP3 can send commands too.
fn close_clients() -> [Cmd; 2] {
    ["normal", "pubsub"].map(|kind| command(&["CLIENT", "KILL", "TYPE", kind]))
}

/// Takes the replies to [`close_clients`].
fn count_closed(replies: &mut impl Iterator<Item = QueryResult<Value>>) -> u64 {
    close_clients().iter().map(|_| next_reply::<u64>(replies).unwrap_or_default()).sum()
}

fn unload_command(name: &str) -> Cmd {
    command(&["MODULE", "UNLOAD", name])
}

fn load_command(path: &str, name: &str, settings: &ModuleSettings) -> Cmd {
    let mut load = command(&["MODULE", "LOADEX", path]);
    for (setting, value) in settings {
        load.arg("CONFIG").arg(format!("{name}.{setting}")).arg(value);
    }
    load
}
