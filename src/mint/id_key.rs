//! The key that leads from the id of `SHORTEN.CREATE` to its link. It expires with that link.
//!
//! Eviction or a raw DEL can leave it behind, so it counts only while the link has its id.

use shorten_core::key::{id, slot};
use shorten_core::link::{Field, Rule, Rules};
use shorten_core::mint::id_record::{CreateRequest, IdRecord};
use shorten_core::{Result, refuse};

use crate::host::server;
use crate::links::StoredLink;
use crate::links::keyspace::Keyspace;
use crate::redis::{Key, KeyType, ServerString, WriteKey};

pub struct IdKey<'a> {
    id: &'a [u8],
    name: ServerString,
}

/// The link that an id has.
pub struct IdHolder {
    pub record: IdRecord,
    pub is_retired: bool,
}

impl<'a> IdKey<'a> {
    /// `name` is the command's declared key, which routing has made from `id`.
    pub fn declared(keyspace: &Keyspace, id: &'a [u8], name: &ServerString) -> Result<Self> {
        id::check(id)?;
        // A client can put a key of its own choice before the id.
        if **name != *id::key_name(keyspace.scope, id) {
            refuse!(ERR, "the first argument must be the id");
        }
        Ok(Self { id, name: name.clone() })
    }

    pub fn of(keyspace: &Keyspace, id: &'a [u8]) -> Self {
        Self { id, name: ServerString::new(&id::key_name(keyspace.scope, id)) }
    }

    /// The key of the id that the link `code` has, checked for writing. A raw write can give a
    /// link an id that is too long or of another slot, and that has no key.
    pub fn of_link(
        keyspace: &mut Keyspace,
        code: &[u8],
        id: Option<&'a [u8]>,
    ) -> Result<Option<Self>> {
        let Some(id) = id.filter(|id| id::check(id).is_ok() && slot::of(id) == slot::of(code))
        else {
            return Ok(None);
        };
        let key = Self::of(keyspace, id);
        keyspace.write(&key.name)?;
        Ok(Some(key))
    }

    /// Also checks that the command may use the key.
    pub fn holder(&self, keyspace: &mut Keyspace) -> Result<Option<IdHolder>> {
        let record = read(&*keyspace.write_own(&self.name, KeyType::String)?);
        let is_in_same_slot = |record: &IdRecord| {
            !server::in_cluster() || slot::of(record.code.as_bytes()) == slot::of(self.id)
        };
        let Some(record) = record.filter(is_in_same_slot) else { return Ok(None) };
        let key = keyspace.read_link(&keyspace.name(record.code.as_bytes(), b""))?;
        let link = key.as_ref().and_then(StoredLink::of);
        let link = link.filter(|link| link.field(Field::Id) == Some(self.id));
        Ok(link.map(|link| IdHolder { record, is_retired: link.is_retired() }))
    }

    /// Call [`Self::holder`] first.
    pub fn write(
        &self,
        keyspace: &mut Keyspace,
        code: &[u8],
        request: &CreateRequest,
        rules: &Rules,
    ) {
        let mut key = keyspace.reopen(&self.name);
        if matches!(key.kind(), KeyType::String | KeyType::Missing) {
            key.set_string(&ServerString::new(&request.record(code, rules.password_hash())));
            rules.number(Rule::Expiry).inspect(|&time| key.set_expiry(Some(time)));
        }
    }

    /// The open key, if it leads to `code`.
    pub fn leading_to<'k>(&self, keyspace: &'k mut Keyspace, code: &[u8]) -> Option<WriteKey<'k>> {
        let key = keyspace.reopen(&self.name);
        read(&key).is_some_and(|record| record.code.as_bytes() == code).then_some(key)
    }
}

fn read(key: &Key) -> Option<IdRecord> {
    IdRecord::parse(key.string()?)
}
