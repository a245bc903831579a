//! The keys that hold the last id issued.

use std::collections::BTreeSet;

use super::strategy::{self, CodeSource, Strategy};
use crate::key::{KeyName, LocalName, Scope, slot};

/// The key of the sequence with this `suffix`. A cluster has one for each slot, and gives the slot.
pub fn key_name(scope: Scope, slot: Option<u16>, suffix: &[u8]) -> KeyName {
    scope.name(slot.map(slot::tag).as_deref().unwrap_or(b"ids"), suffix)
}

/// The suffix of each key in which some strategy keeps its last id.
pub fn suffixes() -> BTreeSet<&'static [u8]> {
    let suffix = |strategy: &&Strategy| match &strategy.source {
        CodeSource::Ids(sequence) => Some(sequence.key),
        CodeSource::Hash(_) => None,
    };
    strategy::ALL.iter().filter_map(suffix).collect()
}

pub fn is_counter(name: LocalName) -> bool {
    suffixes().contains(name.suffix.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key;

    #[test]
    fn the_key_of_every_sequence_is_known_as_a_counter_and_no_other_is() {
        let scope = Scope::new("link:", Some(b"acme")).unwrap();
        let is_known = |name: KeyName| {
            is_counter(key::split("link:", str::from_utf8(&name).unwrap()).unwrap().1)
        };
        for strategy in strategy::ALL {
            if let CodeSource::Ids(sequence) = &strategy.source {
                assert!([None, Some(77)].iter().all(|&slot| is_known(key_name(
                    scope,
                    slot,
                    sequence.key
                ))));
            }
        }
        assert!(
            ![&b""[..], key::STATS, key::VISITORS]
                .iter()
                .any(|suffix| is_known(scope.name(b"ids", suffix)))
        );
    }
}
