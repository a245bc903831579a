//! The least that any module could cost: the API calls and copies of the main commands, with no
//! hashing, checks or Bloom filter. The benchmark measures against it.

mod owned;
#[path = "../../../src/redis/mod.rs"]
#[allow(dead_code, unused_imports, reason = "it needs few of the wrappers")]
mod redis;

use std::ffi::CStr;

use arrayvec::ArrayVec;
use shorten_core::Result;
use shorten_core::arguments::Grammar;

use redis::{
    CommandFilter, Context, Counter, EventListener, Handler, Key, KeyAccess, KeyType, Module,
    PendingCommand, ServerEvent, ServerString, Syntax, WriteKey,
};

const PREFIX: &[u8] = b"link:{";

static CREATED: Counter = Counter::new();

struct Floor;
struct Expand;
struct Shorten;

impl Module for Floor {
    const NAME: &CStr = c"floor";
    const CHECK_NAME: &CStr = c"floor-check";

    fn load(context: &mut Context) -> Result<()> {
        register::<Expand>(context, "expand", KeyAccess::Read)?;
        register::<Shorten>(context, "shorten", KeyAccess::Insert)?;
        register::<owned::Create>(context, "shorten.create", KeyAccess::Insert)?;
        register::<owned::Visit>(context, "shorten.visit", KeyAccess::Update)?;
        redis::register_command_filter::<Self>(context);
        redis::listen_to_keys::<Self>(context);
        Ok(())
    }

    fn check(_: &Context, _: &[ServerString]) -> Result<()> {
        Ok(())
    }

    fn before_unload(_: &mut Context) -> Result<()> {
        Ok(())
    }
}

fn register<H: Handler>(context: &Context, name: &'static str, access: KeyAccess) -> Result<()> {
    let syntax = Syntax {
        name,
        summary: c"",
        complexity: c"",
        since: c"0.1.0",
        access,
        is_fast: true,
        positionals: &["key"],
        options: const { &Grammar::of(&[]) },
    };
    redis::register_command::<H>(context, &syntax, redis::Declaration::Keyed)
}

impl CommandFilter for Floor {
    fn rewrite(command: &mut PendingCommand) {
        match command.word(0) {
            Some(b"EXPAND" | b"SHORTEN.VISIT") => {
                if let Some(code) = command.word(1).filter(|code| !code.starts_with(PREFIX)) {
                    command.replace(1, joined(&[PREFIX, code, b"}"]));
                }
            }
            Some(b"SHORTEN") => command.insert(1, joined(&[PREFIX, &next_code::<7>(), b"}"])),
            Some(b"SHORTEN.CREATE") => {
                let id = command.word(1).unwrap_or_default();
                command.insert(1, joined(&[PREFIX, b"abc}:id:", id]));
            }
            _ => {}
        }
    }
}

fn next_code<const N: usize>() -> [u8; N] {
    CREATED.add_one();
    std::array::from_fn(|at| b'a' + (CREATED.get() >> (4 * at) & 15) as u8)
}

fn joined(parts: &[&[u8]]) -> ServerString {
    let mut bytes = ArrayVec::<u8, 256>::new();
    parts.iter().for_each(|part| _ = bytes.try_extend_from_slice(part));
    ServerString::new(&bytes)
}

impl Handler for Expand {
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()> {
        let key = Key::open(context, &arguments[0]);
        key.context().reply_bytes_or_null(key.string().map(owned::url_of));
        Ok(())
    }
}

impl Handler for Shorten {
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()> {
        let name = &arguments[0];
        let url = &arguments[1];
        let mut key = WriteKey::open(context, name.clone());
        if key.kind() == KeyType::Missing {
            key.set_string(url);
        }
        drop(key);
        context.announce(c"shorten.create", name);
        context.reply_bytes(&name[PREFIX.len()..name.len() - 1]);
        Ok(())
    }
}

impl EventListener for Floor {
    fn on_server_event(_: &mut Context, _: ServerEvent) {}
    fn on_new_key(_: &[u8]) {}
    fn on_event_loop_turn(_: &Context) {}
    fn on_panic() {}
}

export_module!(Floor);
