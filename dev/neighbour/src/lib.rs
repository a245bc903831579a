//! A second module for the tests. It listens to keyspace events, and writes in the middle of one.
//!
//! `NEIGHBOUR.TRAP n [command argument...]` lets `n` events pass. At the next, it deletes every key
//! and runs `command key argument...` on each. `NEIGHBOUR.SPRUNG` says what it did then.

use std::sync::Mutex;

use redis_module::alloc::RedisAlloc;
use redis_module::{
    Context, NextArg, NotifyEvent, RedisResult, RedisString, RedisValue, redis_module,
};

struct Trap {
    events_to_pass: u64,
    replacement: Vec<String>,
}

static TRAP: Mutex<Option<Trap>> = Mutex::new(None);
/// The event that sprang the trap, then the keys that were changed.
static SPRUNG: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn set_trap(_: &Context, arguments: Vec<RedisString>) -> RedisResult {
    let mut arguments = arguments.into_iter().skip(1);
    let events_to_pass = arguments.next_u64()?;
    let replacement = arguments.map(String::from).collect();
    *TRAP.lock()? = Some(Trap { events_to_pass, replacement });
    Ok(RedisValue::Null)
}

fn report(_: &Context, _: Vec<RedisString>) -> RedisResult {
    TRAP.lock()?.take();
    Ok(std::mem::take(&mut *SPRUNG.lock()?).into())
}

fn on_event(context: &Context, _: NotifyEvent, event: &str, event_key: &[u8]) {
    let is_due = |trap: &mut Trap| {
        let left = trap.events_to_pass;
        trap.events_to_pass = left.saturating_sub(1);
        left == 0
    };
    let Some(trap) = TRAP.lock().expect("no panic").take_if(is_due) else { return };
    let mut keys = all_keys(context);
    // The server goes on using the key of these events, in its own commands too.
    keys.retain(|key| !["new", "expired", "pfadd"].contains(&event) || key.as_bytes() != event_key);
    for key in &keys {
        call(context, &["DEL", key]);
        reuse_freed_memory(context);
        if let Some((command, arguments)) = trap.replacement.split_first() {
            let words = [command, key].into_iter().chain(arguments).map(String::as_str);
            call(context, &words.collect::<Vec<_>>());
        }
    }
    *SPRUNG.lock().expect("no panic") = [vec![event.to_owned()], keys].concat();
}

/// So that a read of a freed value finds question marks.
fn reuse_freed_memory(context: &Context) {
    for length in (4..100).step_by(4) {
        call(context, &["SET", &format!("filler:{length}"), &"?".repeat(length)]);
    }
}

fn all_keys(context: &Context) -> Vec<String> {
    let RedisValue::Array(keys) = call(context, &["KEYS", "link:*"]) else { panic!("no list") };
    keys.into_iter().map(|key| key.try_into().expect("a name")).collect()
}

fn call(context: &Context, words: &[&str]) -> RedisValue {
    context.call(words[0], &words[1..]).expect("the server runs it")
}

redis_module! {
    name: "neighbour",
    version: 1,
    allocator: (RedisAlloc, RedisAlloc),
    data_types: [],
    commands: [
        ["neighbour.trap", set_trap, "", 0, 0, 0, ""],
        ["neighbour.sprung", report, "", 0, 0, 0, ""],
    ],
    event_handlers: [[@ALL @NEW @MISSED: on_event]],
}
