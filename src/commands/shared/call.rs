//! One call of a command: its options, its namespace and its declared key.

use shorten_core::arguments::{Keyword, Options};
use shorten_core::host::settings::Settings;
use shorten_core::key::{code, slot};
use shorten_core::link::{LinkFields, MAX_CREATOR_BYTES, Rules};
use shorten_core::mint::plan::Plan;
use shorten_core::{Result, refuse};

use super::routing;
use crate::host::server;
use crate::links;
use crate::links::keyspace::Keyspace;
use crate::redis::{self, Context, Key, ServerString, WriteKey};

pub struct Call<'a> {
    pub settings: &'a Settings,
    pub keyspace: Keyspace<'a>,
    /// The declared key, which [`routing`] has put first. It means nothing in a keyless command.
    pub key: &'a ServerString,
    /// The positional arguments, without the declared key.
    pub positionals: &'a [ServerString],
    pub options: Options<'a>,
}

impl<'a> Call<'a> {
    /// The context to reply through.
    #[inline]
    pub fn context(&self) -> &Context {
        self.keyspace.context
    }

    /// The code that the command names, or `None` if it could not be a link's.
    #[inline]
    pub fn code(&self) -> Result<Option<&'a [u8]>> {
        let code = self.keyspace.scope.code_of(self.key);
        if code.is_some_and(code::is_valid) {
            return Ok(code);
        }
        let typed = code.unwrap_or(self.key);
        if server::in_cluster()
            && typed.len() <= self.settings.urls.max_bytes
            && code::from_short_url(typed).is_some()
        {
            refuse!(
                BADCODE,
                "in a cluster, pass the bare code, not the short URL: clients choose the node by the argument as typed"
            );
        }
        Ok(None)
    }

    /// The code that the command names and its open key, if that key exists.
    #[inline]
    pub fn read_link(&mut self) -> Result<Option<(&'a [u8], Key<'_>)>> {
        let Some(code) = self.code()? else { return Ok(None) };
        Ok(self.keyspace.read_link(self.key)?.map(|key| (code, key)))
    }

    pub fn write_link(&mut self) -> Result<Option<(&'a [u8], WriteKey<'_>)>> {
        let Some(code) = self.code()? else { return Ok(None) };
        Ok(self.keyspace.write_declared_link().map(|key| (code, key)))
    }

    /// The URL to store for `given`, if a link of this namespace may lead there.
    #[inline]
    pub fn accept_url<'u>(&self, given: &'u [u8]) -> Result<&'u [u8]> {
        self.settings.urls.accept(self.keyspace.scope.namespace(), given)
    }

    /// The rules among the options. `code` is the link's, unless that is yet to be minted.
    pub fn rules(
        &self,
        code: Option<&[u8]>,
        accept_url: impl Fn(&'a [u8]) -> Result<&'a [u8]>,
    ) -> Result<Rules> {
        let new_salt = || u128::from_le_bytes(redis::random_bytes());
        let rules = Rules::parse(&self.options, redis::now_ms(), new_salt, accept_url)?;
        rules.check_code(code).map(|()| rules)
    }

    /// An owned link to `url` that the caller makes now, with those rules.
    pub fn new_link(&self, code: Option<&[u8]>, url: &'a [u8]) -> Result<LinkFields<'a>> {
        Ok(LinkFields {
            url: Some(url),
            rules: self.rules(code, |url| self.accept_url(url))?,
            created_us: Some(links::creation_time_us(redis::now_us())),
            creator: self.creator(),
            ..LinkFields::default()
        })
    }

    /// The caller's name as text of bounded size, unless it is `default`.
    pub fn creator(&self) -> Option<Vec<u8>> {
        let name = self.keyspace.user().name().filter(|&name| name != b"default")?;
        let mut name = String::from_utf8_lossy(name).into_owned();
        let end = (0..=MAX_CREATOR_BYTES).rfind(|&end| name.is_char_boundary(end));
        name.truncate(end.unwrap_or(0));
        Some(name.into())
    }

    /// The plan for the URL that the command names.
    #[inline]
    pub fn plan(&self) -> Result<Plan<'a>> {
        let typed = &*self.positionals[0];
        let in_cluster = server::in_cluster();
        let url = self.accept_url(typed)?;
        if in_cluster && url.len() != typed.len() {
            refuse!(
                BADURL,
                "in a cluster, trim the whitespace around the URL: clients choose the node by the URL as typed"
            );
        }
        let plan = Plan::new(
            url,
            &self.options,
            &self.settings.mint,
            in_cluster,
            routing::cached_route(self.key),
        )?;
        // A client can put a key of its own choice before the URL.
        if self.keyspace.scope.code_of(self.key).is_none()
            || (in_cluster && slot::of(self.key) != plan.format.slot)
        {
            refuse!(ERR, "the first argument must be the URL");
        }
        Ok(plan)
    }

    /// What `FULL` puts before the code, or nothing.
    #[inline]
    pub fn base_url(&self) -> Result<&'a [u8]> {
        if !self.options.has(Keyword::Full) {
            return Ok(b"");
        }
        self.settings.urls.bases.of(self.keyspace.scope.namespace()).map(str::as_bytes)
    }

    #[inline]
    pub fn reply_code(&self, base_url: &[u8], code: &[u8]) {
        match base_url {
            [] => self.context().reply_bytes(code),
            _ => self.context().reply_bytes(&[base_url, code].concat()),
        }
    }
}

/// `url` as a string to store. Usually that is the argument itself, with no copy.
#[inline]
pub fn storable(url: &[u8], typed: &ServerString) -> ServerString {
    if url.len() == typed.len() { typed.clone() } else { ServerString::new(url) }
}
