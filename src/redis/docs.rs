//! A command's arguments, in the form that `COMMAND DOCS` takes.

use std::ffi::{CString, c_char, c_int};
use std::{mem, ptr};

use redis_module::raw::{self, RedisModuleCommandArg as Argument};
use shorten_core::arguments::{Keyword, ValueSpec};

use super::context::c_line;
use super::syntax::Syntax;

/// Keeps alive what the argument tables point to.
#[derive(Default)]
pub struct Arena {
    texts: Vec<CString>,
    lists: Vec<Vec<Argument>>,
}

impl Arena {
    pub fn arguments(&mut self, syntax: &Syntax) -> *mut Argument {
        let mut list = Vec::from_iter(syntax.positionals.iter().map(|name| self.positional(name)));
        for group in syntax.options.groups() {
            let mut choices: Vec<Argument> =
                group.iter().map(|&keyword| self.option(keyword)).collect();
            let mut argument = match choices.len() {
                1 => choices.remove(0),
                _ => Argument {
                    type_: raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF,
                    subargs: self.list(choices),
                    ..self.argument(
                        &format!("{}-choice", group[0].token().to_lowercase()),
                        ValueSpec::Nothing,
                    )
                },
            };
            argument.flags |= raw::REDISMODULE_CMD_ARG_OPTIONAL as c_int;
            list.push(argument);
        }
        self.list(list)
    }

    fn positional(&mut self, written: &str) -> Argument {
        let flags = match written.chars().last() {
            Some(']') => raw::REDISMODULE_CMD_ARG_OPTIONAL,
            Some('.') => raw::REDISMODULE_CMD_ARG_MULTIPLE,
            _ => 0,
        };
        let name = written.trim_matches(['[', ']', '.']);
        Argument { flags: flags as c_int, ..self.argument(name, ValueSpec::Text("")) }
    }

    fn option(&mut self, keyword: Keyword) -> Argument {
        let token = keyword.token();
        let name = match keyword.value() {
            ValueSpec::Nothing | ValueSpec::RepeatablePair(..) => &token.to_lowercase(),
            ValueSpec::Text(name)
            | ValueSpec::Repeatable(name)
            | ValueSpec::Integer(name)
            | ValueSpec::Time(name) => name,
        };
        Argument { token: self.text(token), ..self.argument(name, keyword.value()) }
    }

    fn argument(&mut self, name: &str, value: ValueSpec) -> Argument {
        let mut subargs = ptr::null_mut();
        let type_ = match value {
            ValueSpec::Nothing => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN,
            ValueSpec::Text(_) | ValueSpec::Repeatable(_) => {
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING
            }
            ValueSpec::RepeatablePair(first, second) => {
                let pair = [first, second].map(|name| self.argument(name, ValueSpec::Text(name)));
                subargs = self.list(pair.into());
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK
            }
            ValueSpec::Integer(_) => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER,
            ValueSpec::Time(_) => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_UNIX_TIME,
        };
        let repeats = raw::REDISMODULE_CMD_ARG_MULTIPLE | raw::REDISMODULE_CMD_ARG_MULTIPLE_TOKEN;
        let flags = if value.is_repeatable() { repeats as c_int } else { 0 };
        Argument { name: self.text(name), type_, flags, subargs, ..Self::blank() }
    }

    fn list(&mut self, mut arguments: Vec<Argument>) -> *mut Argument {
        arguments.push(Self::blank());
        let start = arguments.as_mut_ptr();
        self.lists.push(arguments);
        start
    }

    fn text(&mut self, text: &str) -> *const c_char {
        self.texts.push(c_line(text));
        self.texts[self.texts.len() - 1].as_ptr()
    }

    /// Without a name, it ends a list.
    fn blank() -> Argument {
        // SAFETY: the struct is numbers and raw pointers.
        Argument { key_spec_index: -1, ..unsafe { mem::zeroed() } }
    }
}
