use std::collections::BTreeMap;

use fastrand::Rng;

use super::hyperloglog::{self, MAX_RANK, REGISTERS, Register};
use super::ranking::{self, TopCount};
use super::*;

const TODAY: u64 = 20_000;

fn any_statistics(random: &mut Rng) -> Statistics {
    let mut all = Statistics { visits: random.u64(..999), ..Statistics::default() };
    all.bots = random.u64(..3);
    all.days =
        (0..random.u8(..9)).map(|_| (TODAY - random.u64(..99), random.u64(1..999))).collect();
    for list in &mut all.top_lists {
        let tally =
            |random: &mut Rng| TopCount { count: random.u64(1..99), inherited: random.u64(..2) };
        *list = (0..random.u8(..=50)).map(|n| (format!("é {n}").into(), tally(random))).collect();
    }
    let (one_in, most) = [(9999, 32), (99, 32), (99, MAX_RANK), (2, 9)][random.usize(..4)];
    let rank = |_| if random.u16(..one_in) == 0 { random.u8(1..=most) } else { 0 };
    all.visitors = hyperloglog::set_among((0..REGISTERS).map(rank));
    all
}

#[test]
fn any_statistics_come_back_from_each_form_and_any_damage_is_seen() {
    let random = &mut Rng::with_seed(5);
    for _ in 0..100 {
        let all = any_statistics(random).validated(TODAY).unwrap();
        let visitors = hyperloglog::decode(&hyperloglog::encode(&all.visitors)).unwrap();
        assert_eq!(Statistics { visitors, ..Statistics::from_fields(&all.to_fields()) }, all);

        let mut bytes = all.pack();
        assert_eq!(packed_visits(&bytes), Some(all.visits));
        assert_eq!(Statistics::unpack(&bytes), Some(all));
        let place = random.usize(..bytes.len());
        assert_eq!(Statistics::unpack(&bytes[..place]), None);
        bytes[place] ^= random.u8(1..);
        assert_eq!(Statistics::unpack(&bytes), None);
    }
}

#[test]
fn counting_in_the_packed_form_is_plain_counting_and_never_fills_a_list() {
    let random = &mut Rng::with_seed(6);
    for _ in 0..200 {
        let (mut expected, mut ranks) = (Statistics::default(), BTreeMap::new());
        let (mut stored, mut day) = (None::<Vec<u8>>, TODAY);
        let (has_names, has_visitors) = (random.bool(), random.bool());
        for _ in 0..150 {
            day += u64::from(random.u8(..9) == 0);
            let mut visit = Visit { day, adds_to_total: random.bool(), ..Visit::default() };
            visit.is_bot = random.u8(..9) == 0;
            visit.names[0] = ranking::name(&[random.u8(b'!'..b'z')][..has_names.into()]);
            let visitor = Register { index: random.u16(..200), rank: random.u8(1..9) };
            let visitor = (has_visitors && !visit.is_bot).then_some(visitor);
            let bytes = count_in_packed(stored.as_deref(), &visit, visitor, day - 3).unwrap();

            if visit.is_bot {
                expected.bots += 1;
            } else {
                expected.visits += u64::from(visit.adds_to_total);
                *expected.days.entry(day).or_default() += 1;
                expected.days.retain(|&kept, _| kept >= day - 3);
                for (_, name) in visit.known_names() {
                    expected.top_lists[0].entry(name.into()).or_default().count += 1;
                }
            }
            if let Some(Register { index, rank }) = visitor {
                ranks.insert(index, rank.max(*ranks.get(&index).unwrap_or(&0)));
            }
            expected.visitors =
                ranks.iter().map(|(&index, &rank)| Register { index, rank }).collect();
            assert_eq!(Statistics::unpack(&bytes).as_ref(), Some(&expected));
            assert!(expected.top_lists[0].len() <= ranking::MAX_ENTRIES);
            if !is_small(&bytes) {
                break;
            }
            stored = Some(bytes);
        }
    }
}

#[test]
fn a_dump_that_no_visits_could_have_made_is_refused() {
    type Change = fn(&mut Statistics);
    let changes: [(Change, &str); 5] = [
        (|it| _ = it.days.insert(TODAY + 2, 1), "future"),
        (|it| it.bots = u64::MAX, "count"),
        (|it| _ = it.top_lists[1].insert(b"a\nb".into(), TopCount::default()), "printable"),
        (|it| _ = it.top_lists[1].insert([b'a'; 61].into(), TopCount::default()), "too long"),
        (|it| it.top_lists[2] = (b'A'..=b's').map(|n| (vec![n], <_>::default())).collect(), "50"),
    ];
    for (change, cause) in changes {
        let mut all = Statistics::default();
        change(&mut all);
        assert!(all.validated(TODAY).unwrap_err().message.contains(cause), "{cause}");
    }
    for pairs in [&[(16_384, 1)][..], &[(1, 0)], &[(1, 52)], &[(1, 1), (1, 2)]] {
        let visitors = pairs.iter().map(|&(index, rank)| Register { index, rank }).collect();
        let bytes = Statistics { visitors, ..Statistics::default() }.pack();
        assert_eq!(Statistics::unpack(&bytes), None, "{pairs:?}");
    }
}
