//! Reading a key's name back into its parts.

use std::fmt;

use super::code;
use super::name::check_namespace;

/// What follows the prefix and the namespace: `{TAG}SUFFIX`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalName<'a> {
    /// For a link, its code.
    pub tag: &'a str,
    pub suffix: &'a str,
}

impl<'a> LocalName<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (tag, suffix) = text.strip_prefix('{')?.split_once('}')?;
        code::is_valid(tag.as_bytes()).then_some(Self { tag, suffix })
    }
}

impl fmt::Display for LocalName<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{{{}}}{}", self.tag, self.suffix)
    }
}

/// The namespace, which is empty for the default one, and the rest. `None` for a key that the
/// module cannot have written.
pub fn split<'k>(prefix: &str, key: &'k str) -> Option<(&'k str, LocalName<'k>)> {
    let rest = key.strip_prefix(prefix)?;
    let (scope, local) = rest.split_at(rest.find('{')?);
    let namespace = match scope {
        "" => scope,
        _ => scope.strip_suffix(':').filter(|name| check_namespace(name.as_bytes()).is_ok())?,
    };
    Some((namespace, LocalName::parse(local)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::{STATS, Scope};

    #[test]
    fn a_name_splits_into_what_it_was_made_of() {
        for namespace in [None, Some("acme")] {
            let name =
                Scope::new("a:b:", namespace.map(str::as_bytes)).unwrap().name(b"docs", STATS);
            let local = LocalName { tag: "docs", suffix: ":stats" };
            let parts = split("a:b:", str::from_utf8(&name).unwrap());
            assert_eq!(parts, Some((namespace.unwrap_or_default(), local)));
        }
        for foreign in
            ["other:{a}", "link:a", "link:{}", "link:{a b}", "link:acme{a}", "link:a:b:{a}"]
        {
            assert_eq!(split("link:", foreign), None, "{foreign}");
        }
    }
}
