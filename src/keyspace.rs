//! One command's way to its keys.
//!
//! The server has checked the declared key. Any other gets the same two checks here: the caller's
//! ACL, and in a cluster, that a key missing from this node is not just on the other side of a
//! slot migration.

use std::cell::{Cell, OnceCell};

use shorten_core::key::Scope;
use shorten_core::{Result, quote, refuse};

use crate::redis::{Context, Key, KeyType, Permission, ServerString, User, WriteKey};
use crate::{index, server};

pub struct Keyspace<'a> {
    pub context: &'a Context,
    pub scope: Scope<'a>,
    declared: Option<&'a ServerString>,
    user: OnceCell<User>,
    slot_is_still: Cell<bool>,
}

impl<'a> Keyspace<'a> {
    #[inline]
    pub fn new(context: &'a Context, scope: Scope<'a>, declared: Option<&'a ServerString>) -> Self {
        Self { context, scope, declared, user: OnceCell::new(), slot_is_still: Cell::new(false) }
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
    pub fn read_link(&self, name: &ServerString) -> Result<Option<Key<'a>>> {
        self.check_permission(Permission::Read, name)?;
        let answer = index::ask(self.context, name);
        let key = answer.may_exist().then(|| Key::open(self.context, name));
        let key = key.filter(|key| key.kind() != KeyType::Missing);
        if key.is_none() {
            answer.was_missing();
            self.check_absence(name)?;
        }
        Ok(key)
    }

    /// The same, to change a link that exists.
    pub fn write_link(&self, name: &ServerString) -> Result<Option<WriteKey<'a>>> {
        let answer = index::ask(self.context, name);
        let key = answer.may_exist().then(|| self.write(name)).transpose()?;
        let key = key.filter(|key| key.kind() != KeyType::Missing);
        if key.is_none() {
            answer.was_missing();
        }
        Ok(key)
    }

    /// Opens a key of the module's that is not a link, and is missing or of type `kind`.
    pub fn read_own(&self, name: &ServerString, kind: KeyType) -> Result<Key<'a>> {
        self.check_permission(Permission::Read, name)?;
        let key = Key::open(self.context, name);
        if key.kind() == KeyType::Missing {
            self.check_absence(name)?;
        }
        check_kind(&key, name, kind).map(|()| key)
    }

    pub fn write_own(&self, name: &ServerString, kind: KeyType) -> Result<WriteKey<'a>> {
        let key = self.write(name)?;
        check_kind(&key, name, kind).map(|()| key)
    }

    /// Opens a key to tidy it up, if it is on this node and of type `kind`.
    pub fn write_if_here(
        &self,
        name: &ServerString,
        kind: KeyType,
    ) -> Result<Option<WriteKey<'a>>> {
        let key = WriteKey::open(self.context, name.clone());
        if key.kind() != kind {
            return Ok(None);
        }
        self.check_permission(Permission::ReadWrite, name).map(|()| Some(key))
    }

    #[inline]
    pub fn write(&self, name: &ServerString) -> Result<WriteKey<'a>> {
        self.check_permission(Permission::ReadWrite, name)?;
        let key = WriteKey::open(self.context, name.clone());
        if key.kind() == KeyType::Missing {
            self.check_absence(name)?;
        }
        Ok(key)
    }

    pub fn user(&self) -> &User {
        self.user.get_or_init(|| User::calling(self.context))
    }

    #[inline]
    fn is_declared(&self, name: &ServerString) -> bool {
        self.declared.is_some_and(|declared| declared.address() == name.address())
    }

    #[inline]
    fn check_permission(&self, permission: Permission, name: &ServerString) -> Result<()> {
        if !self.is_declared(name) && !self.user().may(permission, name) {
            refuse!(NOPERM, "this user has no permissions to access the {} key", quote(name));
        }
        Ok(())
    }

    /// The API does not say whether a slot is moving. But on both nodes of a migration, the server
    /// turns away a command for two of its keys when one is missing.
    #[inline]
    fn check_absence(&self, missing: &ServerString) -> Result<()> {
        let Some(declared) = self.declared else { return Ok(()) };
        if self.is_declared(missing) || !server::in_cluster() || self.slot_is_still.get() {
            return Ok(());
        }
        if self.context.call(c"EXISTS", &[declared, missing]).is_err() {
            if !self.context.has_command(c"EXISTS") {
                refuse!(
                    ERR,
                    "in a cluster this command needs EXISTS, which rename-command has taken away"
                );
            }
            refuse!(TRYAGAIN, "the link's slot is moving between nodes; retry shortly");
        }
        self.slot_is_still.set(true);
        Ok(())
    }
}

fn check_kind(key: &Key, name: &ServerString, kind: KeyType) -> Result<()> {
    if ![kind, KeyType::Missing].contains(&key.kind()) {
        refuse!(
            ERR,
            "the key {} holds a value that the module did not write; rename or delete it",
            quote(name)
        );
    }
    Ok(())
}
