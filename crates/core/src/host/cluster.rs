//! The slots of one node, from its own reply to `CLUSTER NODES`.

use std::ops::RangeInclusive;

#[derive(Debug, Default, PartialEq)]
pub struct OwnSlots {
    pub served: Vec<RangeInclusive<u16>>,
    /// Those that a classic migration is taking away or bringing.
    pub moving: Vec<u16>,
}

/// What a primary says of its own epoch and slots. It differs after any move, even there and back.
pub fn own_history(nodes: &str) -> Option<&str> {
    nodes.lines().find(|line| line.contains("myself,master"))?.splitn(7, ' ').last()
}

impl OwnSlots {
    /// `None` on a replica.
    pub fn parse(nodes: &str) -> Option<Self> {
        let mut slots = Self::default();
        for word in own_history(nodes)?.split(' ').skip(2) {
            let mut numbers = word.trim_start_matches('[').split('-').map(str::parse::<u16>);
            let Some(Ok(first)) = numbers.next() else { continue };
            if word.starts_with('[') {
                slots.moving.push(first);
            } else {
                slots.served.push(first..=numbers.next().and_then(Result::ok).unwrap_or(first));
            }
        }
        Some(slots)
    }

    pub fn is_stable(&self, slot: u16) -> bool {
        self.served.iter().any(|range| range.contains(&slot)) && !self.moving.contains(&slot)
    }

    /// The last, because `redis-cli --cluster` moves the first ones away.
    pub fn last_stable(&self) -> Option<u16> {
        self.served.iter().cloned().flatten().rfind(|slot| !self.moving.contains(slot))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_stable_if_it_is_served_and_not_moving() {
        let nodes = "a :1@2 master - 0 0 1 connected 0-4\n\
                     b :3@4,host myself,master - 0 0 2 connected 5-7 9 [5->-a] [4-<-a]\n";
        let slots = OwnSlots::parse(nodes).unwrap();
        assert_eq!(Vec::from_iter((0..12).filter(|&slot| slots.is_stable(slot))), [6, 7, 9]);
        assert_eq!(slots.last_stable(), Some(9));
        assert_eq!(OwnSlots::parse("b :3@4 myself,slave a 0 0 2 connected\n"), None);
    }
}
