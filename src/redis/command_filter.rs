//! The command filter, which sees every command of the server before it is checked or routed.

use std::ffi::c_int;

use redis_module::raw;
use shorten_core::arguments::MAX_WORDS;

use super::guard::guarded;
use super::{Context, ServerString, string};

pub trait CommandFilter {
    fn rewrite(command: &mut PendingCommand);
}

pub struct PendingCommand(*mut raw::RedisModuleCommandFilterCtx);

impl PendingCommand {
    /// The command's name is word 0.
    #[inline]
    pub fn word(&self, position: usize) -> Option<&[u8]> {
        // SAFETY: past the end the server gives null. A word lives until it is replaced, which
        // takes `&mut`.
        unsafe {
            let word = api!(RedisModule_CommandFilterArgGet)(self.0, position as c_int);
            (!word.is_null()).then(|| string::bytes(word))
        }
    }

    /// The words after the name, as far as any of our commands has them.
    #[inline]
    pub fn arguments(&self) -> impl Iterator<Item = &[u8]> {
        (1..=MAX_WORDS).map_while(|position| self.word(position))
    }

    #[inline]
    pub fn insert(&mut self, position: usize, word: ServerString) {
        // SAFETY: the server checks the position, and takes over the reference.
        unsafe {
            api!(RedisModule_CommandFilterArgInsert)(self.0, position as c_int, word.into_raw())
        };
    }

    pub fn delete(&mut self, position: usize) {
        // SAFETY: the server checks the position.
        unsafe { api!(RedisModule_CommandFilterArgDelete)(self.0, position as c_int) };
    }

    #[inline]
    pub fn replace(&mut self, position: usize, word: ServerString) {
        // SAFETY: the server checks the position, and takes over the reference.
        unsafe {
            api!(RedisModule_CommandFilterArgReplace)(self.0, position as c_int, word.into_raw())
        };
    }
}

pub fn register_command_filter<F: CommandFilter>(context: &Context) {
    // SAFETY: the server drops the filter when it unloads the module.
    unsafe { api!(RedisModule_RegisterCommandFilter)(context.0, Some(on_command::<F>), 0) };
}

unsafe extern "C" fn on_command<F: CommandFilter>(command: *mut raw::RedisModuleCommandFilterCtx) {
    guarded(|| F::rewrite(&mut PendingCommand(command)));
}
