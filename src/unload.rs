//! Keeps MODULE UNLOAD from crashing the server.
//!
//! The server frees a module's commands, but leaves pointers to them in its clients: the last
//! command, a paused one, and those queued in MULTI. It follows them at the client's next command,
//! or at anyone's CLIENT LIST. Closing those clients is the only way to drop the pointers.

use shorten_core::Result;

use crate::commands;
use crate::redis::{Context, ServerString, log_notice, log_warning};

pub fn close_clients_that_hold_commands(context: &Context) {
    match close(context) {
        Ok(0) => {}
        Ok(count) => log_notice(&format!(
            "closed {count} clients that the unloaded commands would have crashed"
        )),
        Err(error) => log_warning(&format!(
            "close this module's clients now, or the server may crash: {}",
            error.message
        )),
    }
}

fn close(context: &Context) -> Result<usize> {
    let [list, kill, by_id] = ["LIST", "KILL", "ID"].map(|word| ServerString::new(word.as_bytes()));
    let clients = context.call(c"CLIENT", &[&list])?;
    let clients = String::from_utf8_lossy(clients.text(&[]));
    let doomed: Vec<&str> = clients.lines().filter(|client| holds_a_command(client)).collect();
    for client in &doomed {
        context.call(
            c"CLIENT",
            &[&kill, &by_id, &ServerString::new(field(client, "id=").as_bytes())],
        )?;
    }
    Ok(doomed.len())
}

fn holds_a_command(client: &str) -> bool {
    let (last_command, flags) = (field(client, "cmd="), field(client, "flags="));
    // What a transaction holds cannot be seen. One that is running is the one unloading us.
    let is_running = last_command == "exec" && !flags.contains('b');
    let has_queued = !matches!(field(client, "multi="), "-1" | "0");
    let is_primary = flags.contains('M');
    commands::named(last_command.as_bytes()).is_some() || (has_queued && !is_running && !is_primary)
}

fn field<'a>(client: &'a str, name: &str) -> &'a str {
    client.split(' ').find_map(|field| field.strip_prefix(name)).unwrap_or_default()
}
