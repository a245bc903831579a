//! What the module has to know about each release of Redis and Valkey.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Release {
    Redis([u32; 3]),
    Valkey([u32; 3]),
}

/// What a development build reports, and what stands for a version that cannot be read.
const UNRELEASED: [u32; 3] = [255; 3];

impl Release {
    pub fn new(is_valkey: bool, version: &str) -> Self {
        let numbers: Option<Vec<u32>> = version.split('.').map(|part| part.parse().ok()).collect();
        let version = numbers.and_then(|numbers| numbers.try_into().ok()).unwrap_or(UNRELEASED);
        if is_valkey { Self::Valkey(version) } else { Self::Redis(version) }
    }

    /// On some Valkey releases, a module that listens to keys leaves other clients in the wrong
    /// database after MOVE and COPY (valkey#1819, fixed by valkey#4024).
    pub fn supports_keyspace_events(self) -> bool {
        let Self::Valkey(version) = self else { return true };
        let is_before_fault = matches!(version, [7, 2, ..=7] | [8, 0, ..=1]);
        let has_fix = matches!(version, [8, 1, (9..)] | [9, 0, (5..)]) || version >= [9, 1, 1];
        version != UNRELEASED && (is_before_fault || has_fix)
    }

    /// Whether a cluster node keeps all its keys in one table, so that a scan cannot skip a slot.
    pub fn has_one_table(self) -> bool {
        matches!(self, Self::Redis([7, 0 | 2, _]) | Self::Valkey([7, 2, _]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_valkey_releases_that_were_checked_or_have_the_fix_support_keyspace_events() {
        let supports = |version| Release::new(true, version).supports_keyspace_events();
        for version in ["7.2.7", "8.0.1", "8.1.9", "9.0.5", "9.1.1", "9.2.0", "10.0.0"] {
            assert!(supports(version), "{version}");
        }
        for version in ["8.0.2", "8.1.0", "8.1.8", "9.0.0", "9.0.4", "9.1.0", "255.255.255", "9.x"]
        {
            assert!(!supports(version), "{version}");
        }
        assert!(Release::new(false, "8.1.1").supports_keyspace_events());
    }

    #[test]
    fn a_release_that_is_not_known_may_hide_slots() {
        assert!(Release::new(false, "7.2.11").has_one_table());
        for (is_valkey, version) in [(false, "7.4.0"), (true, "8.0.1"), (false, "")] {
            assert!(!Release::new(is_valkey, version).has_one_table(), "{version}");
        }
    }
}
