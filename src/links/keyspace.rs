//! Opens keys for one command, with the checks that the server would make.
//!
//! The server has checked the declared key. Any other gets the same two checks here: the caller's
//! ACL, and in a cluster, that a key missing from this node is not just on the other side of a
//! slot migration.

use std::cell::OnceCell;

use shorten_core::key::{self, Scope};
use shorten_core::{Error, Result, quote, refuse};

use crate::bloom;
use crate::host::{categories, server, settings};
use crate::redis::{Context, KEY_KEYWORD, Key, KeyType, ServerString, Syntax, User, WriteKey};

/// One key is open at a time. Between two, another module may have changed anything, so a command
/// that comes back to a key reads it again.
pub struct Keyspace<'a> {
    pub context: &'a mut Context,
    pub scope: Scope<'a>,
    pub command: &'static Syntax,
    declared: Option<&'a ServerString>,
    user: OnceCell<User>,
    /// Whether a missing key is known not to be on another node.
    slot_is_stable: bool,
}

impl<'a> Keyspace<'a> {
    #[inline]
    pub fn new(
        context: &'a mut Context,
        scope: Scope<'a>,
        command: &'static Syntax,
        declared: Option<&'a ServerString>,
    ) -> Result<Self> {
        let slot_is_stable = declared.is_none() || !server::in_cluster();
        if let Some(key) = declared {
            categories::check(context, command, scope, key)?;
        }
        Ok(Self { context, scope, command, declared, user: OnceCell::new(), slot_is_stable })
    }

    #[inline]
    pub fn name(&self, tag: &[u8], suffix: &[u8]) -> ServerString {
        match self.declared {
            Some(declared) if suffix.is_empty() && self.scope.code_of(declared) == Some(tag) => {
                declared.clone()
            }
            _ => ServerString::new(&self.scope.name(tag, suffix)),
        }
    }

    /// Opens a link's key, unless the Bloom filter knows that there is none.
    #[inline]
    pub fn read_link(&mut self, name: &ServerString) -> Result<Option<Key<'_>>> {
        self.check(name)?;
        let membership = bloom::check(self.context, name);
        let key = membership.may_exist().then(|| Key::open(self.context, name));
        let key = key.filter(|key| key.kind() != KeyType::Missing);
        if key.is_none() {
            membership.was_missing();
        }
        Ok(key)
    }

    /// The same, to change the link of the declared key.
    pub fn write_declared_link(&mut self) -> Option<WriteKey<'_>> {
        let name = self.declared?;
        let membership = bloom::check(self.context, name);
        let key = membership.may_exist().then(|| self.reopen(name));
        let key = key.filter(|key| key.kind() != KeyType::Missing);
        if key.is_none() {
            membership.was_missing();
        }
        key
    }

    /// Opens a key that is not a link.
    pub fn read(&mut self, name: &ServerString) -> Result<Key<'_>> {
        self.check(name)?;
        Ok(Key::open(self.context, name))
    }

    /// The same for one that must be missing or of type `kind`.
    pub fn read_own(&mut self, name: &ServerString, kind: KeyType) -> Result<Key<'_>> {
        let key = self.read(name)?;
        check_kind(&key, name, kind).map(|()| key)
    }

    pub fn write_own(&mut self, name: &ServerString, kind: KeyType) -> Result<WriteKey<'_>> {
        let key = self.write(name)?;
        check_kind(&key, name, kind).map(|()| key)
    }

    /// Whether this node has such a key of the module's to clean up. It is an error if there is one
    /// and the caller may not write it.
    pub fn needs_cleanup(&mut self, name: &ServerString, is_own: fn(&Key) -> bool) -> Result<bool> {
        if !is_own(&self.reopen(name)) {
            return Ok(false);
        }
        self.check_permission(name).map(|()| true)
    }

    #[inline]
    pub fn write(&mut self, name: &ServerString) -> Result<WriteKey<'_>> {
        self.check(name)?;
        Ok(self.reopen(name))
    }

    /// Opens a key that this command has checked already.
    #[inline]
    pub fn reopen(&mut self, name: &ServerString) -> WriteKey<'_> {
        WriteKey::open(self.context, name.clone())
    }

    /// A script reaches a node by its own keys, so the declared key may still be on another one.
    #[inline]
    pub fn check_script_may_create(&mut self, code: &[u8]) -> Result<()> {
        if self.slot_is_stable || !self.context.in_script() || !self.context.has_command(c"EXISTS")
        {
            return Ok(());
        }
        self.check_is_not_elsewhere(&self.name(code, key::STATS), &self.name(code, b""))
    }

    pub fn user(&self) -> &User {
        self.user.get_or_init(|| User::calling(self.context))
    }

    #[inline]
    pub fn is_declared(&self, name: &ServerString) -> bool {
        self.declared.is_some_and(|declared| declared.address() == name.address())
    }

    #[inline]
    fn check(&mut self, name: &ServerString) -> Result<()> {
        if self.is_declared(name) {
            return Ok(());
        }
        self.check_permission(name)?;
        match self.declared {
            Some(declared) if !self.slot_is_stable => self.check_is_not_elsewhere(declared, name),
            _ => Ok(()),
        }
    }

    /// Refuses unless the caller may run this command on the key `name`.
    pub fn check_permission(&self, name: &ServerString) -> Result<()> {
        let is_allowed = if self.declared.is_some() {
            self.user().may_run(&[self.command.name], name)
        } else {
            let prefix = &settings::current().prefix;
            let scope = Scope::of_link(prefix, name).unwrap_or(self.scope);
            categories::check(self.context, self.command, scope, name)?;
            self.user().may_run(&[self.command.name, KEY_KEYWORD], name)
        };
        if !is_allowed {
            refuse!(NOPERM, "this user has no permissions to access the {} key", quote(name));
        }
        Ok(())
    }

    /// The API does not say whether a slot is moving. But during a migration both nodes refuse a
    /// command on two of the slot's keys if one is missing, so this asks EXISTS about both.
    fn check_is_not_elsewhere(
        &mut self,
        declared: &ServerString,
        name: &ServerString,
    ) -> Result<()> {
        if self.reopen(name).kind() != KeyType::Missing {
            return Ok(());
        }
        if self.context.call(c"EXISTS", &[declared, name]).is_err() {
            if !self.context.has_command(c"EXISTS") {
                refuse!(
                    ERR,
                    "in a cluster this command needs EXISTS, which rename-command has taken away"
                );
            }
            refuse!(TRYAGAIN, "the link's slot is moving between nodes; retry shortly");
        }
        self.slot_is_stable = true;
        Ok(())
    }
}

fn check_kind(key: &Key, name: &ServerString, kind: KeyType) -> Result<()> {
    if [kind, KeyType::Missing].contains(&key.kind()) { Ok(()) } else { Err(foreign_value(name)) }
}

#[cold]
pub fn foreign_value(name: &[u8]) -> Error {
    let remedy = "holds a value that the module did not write; rename or delete it";
    Error::new("ERR", format_args!("the key {} {remedy}", quote(name)))
}
