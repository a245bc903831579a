use fastrand::Rng;

use super::*;
use crate::packed::Packer;

fn text(random: &mut Rng) -> Vec<u8> {
    let length = [0, 1, 20, 127, 128, 300][random.usize(..6)];
    (0..length).map(|_| random.u8(11..)).collect()
}

fn any_rules(random: &mut Rng) -> Rules {
    let rules = Rules::collect(|rule| {
        let value = match rule.value_type() {
            RuleType::KeyExpiry => return Ok(None),
            RuleType::Time | RuleType::Count => {
                RuleValue::Number(random.u64(..) >> random.u8(..64))
            }
            RuleType::Flag => RuleValue::Flag,
            RuleType::Text | RuleType::Url | RuleType::Secret => RuleValue::Text(text(random)),
            RuleType::List => RuleValue::List(Tags(text(random))),
            RuleType::Targets => RuleValue::Targets(Targets(text(random))),
        };
        Ok::<_, ()>(random.bool().then_some(value))
    });
    rules.unwrap()
}

fn decode(bytes: &[u8]) -> Record<'_> {
    Record::decode(bytes.into())
}

#[test]
fn any_link_comes_back_from_its_record_and_any_damage_closes_it() {
    let random = &mut Rng::with_seed(3);
    for _ in 0..3000 {
        let (url, id) = (text(random), text(random));
        let states = [None, None, Some(StoredState::Disabled), Some(StoredState::Deleted)];
        let fields = LinkFields {
            tokens: None,
            url: Some(&url),
            state: states[random.usize(..4)],
            created_us: random.bool().then(|| random.u64(..)),
            creator: random.bool().then(|| text(random)),
            visits: random.bool().then(|| random.u64(..)),
            id: random.bool().then_some(&id),
            is_shared: random.bool(),
            rules: any_rules(random),
        };
        let mut bytes = fields.encode();
        let record = decode(&bytes);
        assert_eq!((record.url(), record.state()), (&url[..], fields.state));
        assert_eq!(record.created_us(), fields.created_us);
        assert_eq!(record.own_visits(), fields.visits.unwrap_or(0));
        assert_eq!(record.get(Field::Creator), fields.creator.as_deref());
        assert_eq!(record.get(Field::Id), fields.id);
        assert_eq!(record.get(Field::Shared).is_some(), fields.is_shared);
        assert_eq!(Rules::collect(|rule| Ok::<_, ()>(record.rule(rule))).unwrap(), fields.rules);
        assert!(!crate::url::looks_like_url(&bytes));

        let place = random.usize(..bytes.len());
        match random.u8(..4) {
            0 => bytes.truncate(place),
            1 => bytes.insert(place, random.u8(..)),
            2 => drop(bytes.remove(place)),
            _ => bytes[place] ^= random.u8(1..),
        }
        let record = decode(&bytes);
        assert_eq!((record.condition(), record.url()), (Condition::Damaged, &[][..]));
        assert!(record.availability().decide(Purpose::Visit, || 0).destination.is_none());
        assert!(!crate::url::looks_like_url(&bytes));
    }
}

#[test]
fn a_field_that_is_not_known_is_kept_and_closes_the_link_only_if_it_is_required() {
    for (tag, condition) in [
        (b'z', Condition::Sound),
        (b'Z', Condition::FromNewerRelease),
        (0xff, Condition::FromNewerRelease),
    ] {
        let mut packer = Packer::new(RECORD_MARKER, 0);
        packer.field(tag, b"later");
        packer.field(Field::Url as u8, b"https://a.example/");
        let bytes = packer.finish();
        let edit = LinkFields { url: Some(b"https://b.example/"), ..LinkFields::default() };
        let edited = edit.encode_over(&decode(&bytes), |_| true);
        assert!(edited.windows(5).any(|part| part == b"later"));
        for record in [decode(&bytes), decode(&edited)] {
            assert_eq!(record.condition(), condition);
            assert_eq!(record.state().is_none(), condition == Condition::Sound);
        }
    }
}

#[test]
fn a_record_with_a_right_checksum_and_wrong_fields_is_closed() {
    let url = (b'U', &b"https://a.example/"[..]);
    for fields in [
        &[][..],
        &[url, url],
        &[url, (b'S', b"paused")],
        &[url, (b'A', b"")],
        &[url, (b'B', b"\x01\x01")],
        &[url, (b'M', &[0xff; 10])],
        &[url, (b'M', b"\x05"), (b'V', b"\x80")],
    ] {
        let mut packer = Packer::new(RECORD_MARKER, 0);
        fields.iter().for_each(|(tag, value)| packer.field(*tag, value));
        let status = decode(&packer.finish()).availability().status(|| 1_000_000);
        assert_ne!(status, Status::Active, "{fields:?}");
    }
}

#[test]
fn a_tag_is_a_capital_if_its_rule_decides_who_gets_through() {
    assert!(Rule::ALL.iter().all(|rule| rule.tag().is_ascii_lowercase() == rule.only_describes()));
}
