//! Replaces or removes the module of one running server, after checking that this will work.

mod acl;
mod check;
mod elf;
mod state;
pub mod unload;
pub mod upgrade;

use std::fmt;

use redis::{Cmd, ToRedisArgs};

use state::Settings;

const MODULE: &str = "shorten";
const UNCHANGED: &str = "nothing was changed";

/// The server's state forbids the work, or is not what the work should have left.
#[derive(Debug)]
pub struct Obstacle(String);

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Obstacle {}

fn command(words: impl ToRedisArgs) -> Cmd {
    let mut command = Cmd::new();
    command.arg(words);
    command
}

/// The server may have read a client's next command ahead, and would run it after it was freed.
fn close_clients() -> Cmd {
    command(&["CLIENT", "KILL", "TYPE", "normal"])
}

fn unload_module(name: &str) -> Cmd {
    command(&["MODULE", "UNLOAD", name])
}

fn load_module(path: &str, name: &str, settings: &Settings) -> Cmd {
    let mut load = command(&["MODULE", "LOADEX", path]);
    for (setting, value) in settings {
        load.arg("CONFIG").arg(format!("{name}.{setting}")).arg(value);
    }
    load
}
