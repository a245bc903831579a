//! Keeps MODULE UNLOAD from crashing the server.
//!
//! The server frees a module's commands, but leaves pointers to them in its clients: the last
//! command, a paused one, and those queued in MULTI. It follows them at the client's next command,
//! or at anyone's CLIENT LIST. Closing those clients is the only way to drop the pointers.
//! It also aborts if an ACL rule names a command that has gone.

use shorten_core::{Result, refuse};

use crate::redis::{Context, ServerString, log_notice};

/// Whether a command's name is one of the module's.
type IsOurs = fn(&[u8]) -> bool;

pub fn make_safe(context: &mut Context, is_ours: IsOurs) -> Result<()> {
    check_acl_rules(context, is_ours)?;
    match close_clients(context, is_ours)? {
        0 => {}
        count => log_notice(&format!("closed {count} clients that held this module's commands")),
    }
    Ok(())
}

fn check_acl_rules(context: &mut Context, is_ours: IsOurs) -> Result<()> {
    let users = context.call(c"ACL", &[&ServerString::new(b"LIST")])?;
    for index in 0..users.length(&[]) {
        let user = String::from_utf8_lossy(users.text(&[index]));
        let names_ours = |rule: &&str| {
            let name = rule.trim_matches(['(', ')']).strip_prefix(['+', '-']).unwrap_or_default();
            is_ours(name.as_bytes())
        };
        if let Some(rule) = user.split(' ').skip(2).find(names_ours) {
            let name = user.split(' ').nth(1).unwrap_or_default();
            refuse!(
                ERR,
                "the ACL user {name} has the rule {rule}; take such rules away first, or restart the server instead"
            );
        }
    }
    Ok(())
}

fn close_clients(context: &mut Context, is_ours: IsOurs) -> Result<usize> {
    let [list, kill, by_id] = ["LIST", "KILL", "ID"].map(|word| ServerString::new(word.as_bytes()));
    let clients = context.call(c"CLIENT", &[&list])?;
    let clients = String::from_utf8_lossy(clients.text(&[]));
    let doomed: Vec<&str> =
        clients.lines().filter(|client| holds_a_command(client, is_ours)).collect();
    for client in &doomed {
        context.call(
            c"CLIENT",
            &[&kill, &by_id, &ServerString::new(field(client, "id=").as_bytes())],
        )?;
    }
    Ok(doomed.len())
}

fn holds_a_command(client: &str, is_ours: IsOurs) -> bool {
    let last_command = field(client, "cmd=");
    let flags = field(client, "flags=");
    // What a transaction holds cannot be seen. One that is running is the one unloading us.
    let is_running = last_command == "exec" && !flags.contains('b');
    let has_queued = !matches!(field(client, "multi="), "-1" | "0");
    let is_primary = flags.contains('M');
    is_ours(last_command.as_bytes()) || (has_queued && !is_running && !is_primary)
}

fn field<'a>(client: &'a str, name: &str) -> &'a str {
    client.split(' ').find_map(|field| field.strip_prefix(name)).unwrap_or_default()
}
