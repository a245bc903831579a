//! The least that any module could cost: the API calls of `EXPAND` and `SHORTEN`, with no hashing,
//! checks or Bloom filter. The benchmark measures against it.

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
        redis::register_command::<Expand>(
            context,
            &syntax("expand", KeyAccess::Read),
            redis::Declaration::Keyed,
        )?;
        redis::register_command::<Shorten>(
            context,
            &syntax("shorten", KeyAccess::Insert),
            redis::Declaration::Keyed,
        )?;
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

const fn syntax(name: &'static str, access: KeyAccess) -> Syntax {
    let options = const { &Grammar::of(&[]) };
    Syntax {
        name,
        summary: c"",
        complexity: c"",
        since: c"0.1.0",
        access,
        is_fast: true,
        positionals: &["key"],
        options,
    }
}

impl CommandFilter for Floor {
    fn rewrite(command: &mut PendingCommand) {
        match command.word(0) {
            Some(b"EXPAND") => {
                if let Some(code) = command.word(1).filter(|code| !code.starts_with(PREFIX)) {
                    command.replace(1, key_of(code));
                }
            }
            Some(b"SHORTEN") => {
                CREATED.add_one();
                let code: [u8; 7] =
                    std::array::from_fn(|at| b'a' + (CREATED.get() >> (4 * at) & 15) as u8);
                command.insert(1, key_of(&code));
            }
            _ => {}
        }
    }
}

fn key_of(code: &[u8]) -> ServerString {
    let mut name = ArrayVec::<u8, 64>::new();
    [PREFIX, code, b"}"].iter().for_each(|part| _ = name.try_extend_from_slice(part));
    ServerString::new(&name)
}

impl Handler for Expand {
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()> {
        let key = Key::open(context, &arguments[0]);
        key.context().reply_bytes_or_null(key.string());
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
