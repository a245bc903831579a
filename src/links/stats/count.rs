//! Counting a visit.

use shorten_core::stats::hyperloglog::Register;
use shorten_core::stats::{Visit, count_in_packed, is_small};
use shorten_core::{Result, key};

use super::form::{Form, damaged, unpack};
use super::{hash, whole};
use crate::host::settings;
use crate::links::keyspace::Keyspace;
use crate::redis::{KeyType, ServerString, WriteKey};

pub struct VisitCounter<'a> {
    code: &'a [u8],
    /// The key of the counts.
    name: ServerString,
    visit: &'a Visit<'a>,
    /// It stands for the visitor's id, which neither the data nor the AOF may hold.
    digest: Option<[u8; 8]>,
    /// The link's expiry, which its statistics share.
    expires_ms: Option<u64>,
}

impl<'a> VisitCounter<'a> {
    #[inline]
    pub fn new(
        keyspace: &Keyspace,
        code: &'a [u8],
        visit: &'a Visit,
        expires_ms: Option<u64>,
    ) -> Self {
        let digest = |id| key::visitor_digest(&keyspace.scope.name(code, key::VISITORS), id);
        let name = keyspace.name(code, key::STATS);
        let digest = visit.visitor.filter(|_| !visit.is_bot).map(digest);
        Self { code, name, visit, digest, expires_ms }
    }

    /// [`Self::prepare`] and [`Self::finish`], which usually need to open the key only once.
    pub fn count(&self, keyspace: &mut Keyspace) -> Result<()> {
        let key = keyspace.write(&self.name)?;
        let is_ready = match Form::checked(&key, &self.name)? {
            Form::Missing => true,
            Form::Packed(bytes) => is_small(bytes),
            Form::Hash => self.digest.is_none(),
        };
        if is_ready {
            return self.add_to(key);
        }
        drop(key);
        self.prepare(keyspace)?;
        self.finish(keyspace)
    }

    /// Takes the steps that can be refused. The caller has checked the key of the counts.
    pub fn prepare(&self, keyspace: &mut Keyspace) -> Result<()> {
        let key = keyspace.reopen(&self.name);
        let outgrown = match Form::checked(&key, &self.name)? {
            Form::Packed(bytes) if !is_small(bytes) => Some(unpack(bytes, &self.name)?),
            Form::Missing | Form::Packed(_) => return Ok(()),
            Form::Hash => None,
        };
        drop(key);
        if let Some(all) = outgrown {
            whole::check_can_store(keyspace, self.code)?;
            whole::store_large(keyspace, self.code, &all, self.expires_ms);
        }
        self.digest.map_or(Ok(()), |digest| self.add_visitor(keyspace, &digest))
    }

    pub fn finish(&self, keyspace: &mut Keyspace) -> Result<()> {
        self.add_to(keyspace.reopen(&self.name))
    }

    fn add_to(&self, mut key: WriteKey) -> Result<()> {
        let first_day = self.visit.day.saturating_sub(settings::current().stats_days - 1);
        let count = |stored| {
            let bytes =
                count_in_packed(stored, self.visit, self.digest.map(Register::of), first_day);
            bytes.ok_or_else(|| damaged(&self.name))
        };
        match Form::checked(&key, &self.name)? {
            Form::Missing => key.set_string(&ServerString::new(&count(None)?)),
            Form::Packed(stored) => key.update_string(&count(Some(stored))?),
            Form::Hash => hash::count(&mut key, self.visit, first_day),
        }
        key.set_expiry(self.expires_ms);
        Ok(())
    }

    fn add_visitor(&self, keyspace: &mut Keyspace, digest: &[u8]) -> Result<()> {
        let name = keyspace.name(self.code, key::VISITORS);
        let old_expiry = keyspace.write_own(&name, KeyType::String)?.expires_ms();
        keyspace.context.call_replicated(c"PFADD", &[&name, &ServerString::new(digest)])?;
        if old_expiry != self.expires_ms {
            let mut key = keyspace.reopen(&name);
            if key.kind() == KeyType::String {
                key.set_expiry(self.expires_ms);
            }
        }
        Ok(())
    }
}
