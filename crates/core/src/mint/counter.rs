//! The keys that hold the last id issued.

use super::strategy::{self, Source};
use crate::key::{LocalName, Name, Scope, slot};

/// The key of the sequence with this `suffix`. A cluster has one for each slot, and gives the slot.
pub fn key_name(scope: Scope, slot: Option<u16>, suffix: &[u8]) -> Name {
    scope.name(slot.map(slot::tag).as_deref().unwrap_or(b"ids"), suffix)
}

/// Whether some strategy keeps its last id under this name.
pub fn is_counter(name: LocalName) -> bool {
    strategy::ALL.iter().any(|strategy| match &strategy.source {
        Source::Ids(sequence) => sequence.key == name.suffix.as_bytes(),
        Source::Hash(_) => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key;

    #[test]
    fn the_key_of_every_sequence_is_known_as_a_counter_and_no_other_is() {
        let scope = Scope::new("link:", Some(b"acme")).unwrap();
        let is_known =
            |name: Name| is_counter(key::split("link:", str::from_utf8(&name).unwrap()).unwrap().1);
        for strategy in strategy::ALL {
            if let Source::Ids(sequence) = &strategy.source {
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
