//! The description of a command.

use std::ffi::CStr;

use shorten_core::arguments::Grammar;

/// What a command does to the keyspace.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyAccess {
    Read,
    Insert,
    Update,
    /// Allowed at `maxmemory`, where it only reads.
    UpdateIfRoom,
    /// Allowed at `maxmemory`.
    Delete,
}

/// The one description of a command, for the server's documentation and for the parser.
pub struct Syntax {
    pub name: &'static str,
    pub summary: &'static CStr,
    pub complexity: &'static CStr,
    /// The release that added it.
    pub since: &'static CStr,
    pub access: KeyAccess,
    pub is_fast: bool,
    /// Written like `[name]` if it is optional, and like `name...` if it may be repeated.
    pub positionals: &'static [&'static str],
    pub options: &'static Grammar,
}
