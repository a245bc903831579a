//! Key names: `PREFIX[NAMESPACE:]{TAG}[SUFFIX]`. docs/storage.md describes what each holds.

use arrayvec::ArrayVec;

use crate::key::code;
use crate::{Result, quote, refuse};

const MAX_PREFIX_BYTES: usize = 64;
const MAX_NAMESPACE_BYTES: usize = 64;
const MAX_SUFFIX_BYTES: usize = 40;

pub const STATS: &[u8] = b":stats";
pub const VISITORS: &[u8] = b":visitors";
/// Of a key that never exists, and only names a namespace and a slot.
pub const NO_LINK: &[u8] = b":none";
const REVERSE: &str = ":url:";

pub(super) const MAX_NAME_BYTES: usize =
    MAX_PREFIX_BYTES + MAX_NAMESPACE_BYTES + ":{}".len() + code::MAX_BYTES + MAX_SUFFIX_BYTES;

pub type KeyName = ArrayVec<u8, MAX_NAME_BYTES>;

/// The keys of one namespace.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    prefix: &'a [u8],
    /// Empty for the default namespace.
    namespace: &'a [u8],
}

impl<'a> Scope<'a> {
    pub fn default_of(prefix: &'a str) -> Self {
        Self { prefix: prefix.as_bytes(), namespace: b"" }
    }

    #[inline]
    pub fn new(prefix: &'a str, namespace: Option<&'a [u8]>) -> Result<Self> {
        namespace.map(check_namespace).transpose()?;
        Ok(Self { namespace: namespace.unwrap_or_default(), ..Self::default_of(prefix) })
    }

    /// The scope of a link's key, of whatever namespace.
    pub fn of_link(prefix: &'a str, key: &'a [u8]) -> Option<Self> {
        let namespace = Some(namespace_of_link(prefix, key)?).filter(|name| !name.is_empty());
        Self::new(prefix, namespace).ok()
    }

    pub fn namespace(&self) -> &'a [u8] {
        self.namespace
    }

    /// `tag` has at most [`code::MAX_BYTES`].
    #[inline]
    pub fn name(&self, tag: &[u8], suffix: &[u8]) -> KeyName {
        let mut name = KeyName::new();
        let mut append = |part| name.try_extend_from_slice(part).expect("every part is bounded");
        append(self.prefix);
        if !self.namespace.is_empty() {
            append(self.namespace);
            append(b":");
        }
        append(b"{");
        append(tag);
        append(b"}");
        append(suffix);
        name
    }

    /// What stands between the braces, if `key` has the form of one of this namespace's links.
    #[inline]
    pub fn code_of<'k>(&self, key: &'k [u8]) -> Option<&'k [u8]> {
        let mut rest = key.strip_suffix(b"}")?.strip_prefix(self.prefix)?;
        if !self.namespace.is_empty() {
            rest = rest.strip_prefix(self.namespace)?.strip_prefix(b":")?;
        }
        rest.strip_prefix(b"{")
    }

    /// A SCAN pattern for the links whose code matches `pattern`.
    pub fn glob(&self, pattern: &[u8]) -> Vec<u8> {
        [&self.glob_start(), pattern, b"}"].concat()
    }

    /// A SCAN pattern for all keys of the namespace.
    pub fn glob_of_all(&self) -> Vec<u8> {
        [&self.glob_start(), &b"*"[..]].concat()
    }

    fn glob_start(&self) -> Vec<u8> {
        let name = self.name(b"", b"");
        escaped(&name[..name.len() - 1])
    }
}

/// A SCAN pattern for the keys of all namespaces.
pub fn glob_of_prefix(prefix: &str) -> Vec<u8> {
    [&escaped(prefix.as_bytes()), &b"*"[..]].concat()
}

/// A SCAN pattern for the links of all namespaces whose code matches `pattern`.
pub fn glob_of_links(prefix: &str, pattern: &[u8]) -> Vec<u8> {
    [&glob_of_prefix(prefix), &b"{"[..], pattern, b"}"].concat()
}

fn escaped(literal: &[u8]) -> Vec<u8> {
    literal.iter().flat_map(|&byte| [b'\\', byte]).collect()
}

/// The suffix of the key in which `DEDUPE` keeps the codes of `url`.
pub fn reverse_suffix(url: &[u8]) -> String {
    format!("{REVERSE}{:032x}", murmur3::murmur3_x64_128_of_slice(url, 0))
}

pub fn is_reverse_suffix(suffix: &[u8]) -> bool {
    suffix.starts_with(REVERSE.as_bytes())
}

/// What stands in for a visitor's id. It differs from link to link.
pub fn visitor_digest(visitors_key: &[u8], id: &[u8]) -> [u8; 8] {
    let seed = murmur3::murmur3_32_of_slice(visitors_key, 0);
    (murmur3::murmur3_x64_128_of_slice(id, seed) as u64).to_le_bytes()
}

pub fn check_prefix(prefix: &str) -> Result<()> {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"{}".contains(&byte);
    if !(1..=MAX_PREFIX_BYTES).contains(&prefix.len()) || !prefix.bytes().all(is_allowed) {
        refuse!(ERR, "a prefix is 1 to 64 printable ASCII characters, without spaces or braces");
    }
    Ok(())
}

pub fn check_namespace(name: &[u8]) -> Result<()> {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
    if !(1..=MAX_NAMESPACE_BYTES).contains(&name.len()) || !name.iter().all(is_allowed) {
        refuse!(ERR, "bad namespace {}: NS takes 1 to 64 of A-Z a-z 0-9 _ . -", quote(name));
    }
    Ok(())
}

/// Splits a setting's entry `name=value`. The default namespace has the empty name.
pub fn split_namespaced<'e>(entry: &'e str, example: &str) -> Result<(&'e str, &'e str)> {
    let Some((namespace, value)) = entry.split_once('=') else {
        refuse!(
            ERR,
            "{} names no namespace; write it like acme={example}, or ={example} for the default one",
            quote(entry.as_bytes())
        );
    };
    if !namespace.is_empty() {
        check_namespace(namespace.as_bytes())?;
    }
    Ok((namespace, value))
}

/// The namespace of a key that has the form of a link. It is empty for the default one.
#[inline]
pub fn namespace_of_link<'k>(prefix: &str, key: &'k [u8]) -> Option<&'k [u8]> {
    let rest = key.strip_suffix(b"}")?.strip_prefix(prefix.as_bytes())?;
    match &rest[..rest.iter().position(|&byte| byte == b'{')?] {
        [] => Some(b""),
        scope => scope.strip_suffix(b":").filter(|name| !name.is_empty()),
    }
}

/// Whether `key` has the form of a link of any namespace.
#[inline]
pub fn is_link(prefix: &str, key: &[u8]) -> bool {
    key.ends_with(b"}") && key.starts_with(prefix.as_bytes())
}

/// The link that `key` is, or whose statistics it holds.
#[inline]
pub fn link_of<'k>(prefix: &str, key: &'k [u8]) -> Option<&'k [u8]> {
    let link = key.strip_suffix(STATS).or_else(|| key.strip_suffix(VISITORS)).unwrap_or(key);
    is_link(prefix, link).then_some(link)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_reads_back_only_its_own_links() {
        let default = Scope::default_of("link:");
        let acme = Scope::new("link:", Some(b"acme")).unwrap();
        assert_eq!(&acme.name(b"abc", STATS)[..], b"link:acme:{abc}:stats");
        assert_eq!(acme.code_of(b"link:acme:{abc}").unwrap(), b"abc");
        assert_eq!(default.code_of(b"link:{abc}").unwrap(), b"abc");
        assert_eq!(default.code_of(b"link:acme:{abc}"), None);
        assert_eq!(acme.code_of(b"link:acme2:{abc}"), None);
        assert_eq!(acme.code_of(b"link:acme:{abc}:stats"), None);
    }
}
