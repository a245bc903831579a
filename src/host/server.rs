//! What the module has to know about the server that loaded it.

use std::ffi::CStr;

use shorten_core::{Result, refuse};

use crate::redis::{Context, ServerCell, ServerString, WriteOp, log_warning};

#[derive(Default)]
struct ServerFacts {
    in_cluster: bool,
    may_hide_slots: bool,
    databases: u32,
    /// A command that replication needs and `rename-command` has taken away.
    missing_command: Option<&'static CStr>,
}

static FACTS: ServerCell<ServerFacts> = ServerCell::new(ServerFacts {
    in_cluster: false,
    may_hide_slots: false,
    databases: 0,
    missing_command: None,
});

pub fn inspect(context: &Context) {
    let missing_command =
        WriteOp::ALL.map(WriteOp::command).into_iter().find(|name| !context.has_command(name));
    let in_cluster = context.in_cluster();
    let databases = context.database_count();
    let may_hide_slots = in_cluster && !context.release().has_one_table();
    FACTS.replace(ServerFacts { in_cluster, may_hide_slots, databases, missing_command });
    if let Err(error) = check_can_write() {
        log_warning(&error.message);
    }
}

#[inline]
pub fn in_cluster() -> bool {
    FACTS.borrow().in_cluster
}

/// Whether a scan can skip a slot that has keys.
pub fn may_hide_slots() -> bool {
    FACTS.borrow().may_hide_slots
}

pub fn databases() -> u32 {
    FACTS.borrow().databases
}

pub fn cluster_nodes(context: &mut Context) -> Result<String> {
    let nodes = context.call(c"CLUSTER", &[&ServerString::new(b"NODES")])?;
    Ok(String::from_utf8_lossy(nodes.text(&[])).into())
}

#[inline]
pub fn check_can_write() -> Result<()> {
    match FACTS.borrow().missing_command {
        Some(name) => {
            refuse!(
                ERR,
                "links cannot be written: they replicate as {}, which rename-command has taken away",
                name.to_string_lossy()
            )
        }
        None => Ok(()),
    }
}
