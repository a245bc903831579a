//! What the module has to know about the server that loaded it.

use std::ffi::CStr;

use shorten_core::{Result, refuse};

use crate::redis::{Change, Context, ServerCell, ServerEvent, log_warning};

#[derive(Default)]
struct Facts {
    in_cluster: bool,
    may_hide_slots: bool,
    databases: u32,
    /// A command that replication needs and `rename-command` has taken away.
    missing_command: Option<&'static CStr>,
    /// The `maxmemory-policy`, if it can evict links.
    risky_policy: Option<String>,
}

const UNKNOWN: Facts = Facts {
    in_cluster: false,
    may_hide_slots: false,
    databases: 0,
    missing_command: None,
    risky_policy: None,
};

static FACTS: ServerCell<Facts> = ServerCell::new(UNKNOWN);

pub fn inspect(context: &Context) {
    let missing_command =
        Change::ALL.map(Change::command).into_iter().find(|name| !context.has_command(name));
    let (in_cluster, databases) = (context.in_cluster(), context.database_count());
    let may_hide_slots = in_cluster && !context.release().has_one_table();
    FACTS.replace(Facts { in_cluster, may_hide_slots, databases, missing_command, ..UNKNOWN });
    if let Err(error) = check_can_write() {
        log_warning(&error.message);
    }
    watch_eviction_policy(context);
}

pub fn on_server_event(context: &Context, event: ServerEvent) {
    if event == ServerEvent::ConfigChanged {
        watch_eviction_policy(context);
    }
}

#[inline]
pub fn in_cluster() -> bool {
    FACTS.borrow().in_cluster
}

/// Whether a scan can pass over a slot that has keys.
pub fn may_hide_slots() -> bool {
    FACTS.borrow().may_hide_slots
}

pub fn databases() -> u32 {
    FACTS.borrow().databases
}

pub fn has_eviction_risk() -> bool {
    FACTS.borrow().risky_policy.is_some()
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

/// Warns once of each policy that can evict links.
fn watch_eviction_policy(context: &Context) {
    let risky_policy =
        context.info_field(c"memory", c"maxmemory_policy").filter(|policy| policy != "noeviction");
    let mut facts = FACTS.borrow_mut();
    if let Some(policy) = &risky_policy
        && facts.risky_policy != risky_policy
    {
        let victims =
            if policy.starts_with("volatile") { "links that have an expiry" } else { "any link" };
        log_warning(&format!(
            "maxmemory-policy {policy} can evict {victims} at maxmemory, and an evicted code can be issued again; use noeviction"
        ));
    }
    facts.risky_policy = risky_policy;
}
