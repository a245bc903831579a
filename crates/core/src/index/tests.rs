use std::collections::BTreeMap;

use super::*;

const TAG_LISTS: [&str; 5] = ["", "a", "b", "a\nb", "c\na"];

#[derive(Clone, Copy)]
struct Link {
    facts: LinkFacts<'static>,
    counted: u64,
}

impl Link {
    fn visits(&self) -> u64 {
        Entry::total_of(self.facts.own_visits, self.counted)
    }

    fn has(&self, tag: Option<&[u8]>) -> bool {
        tag.is_none_or(|tag| self.facts.tags.split(|&byte| byte == b'\n').any(|own| own == tag))
    }
}

fn index() -> Index {
    Index::new(Generation::MIN, 7)
}

fn facts(created_us: u64, tags: &'static str) -> LinkFacts<'static> {
    LinkFacts { created_us, own_visits: 0, bytes: 100, tags: tags.as_bytes() }
}

fn list(index: &Index, selection: Selection, count: usize) -> Vec<Place> {
    let (mut all, mut after) = (Vec::new(), None);
    loop {
        let page = index.page(selection, after.as_ref(), count).unwrap();
        assert!(page.links.len() <= count);
        all.extend(page.links);
        let Some(next) = page.next else { return all };
        after = Some(Place::parse(selection.sort, &next.to_cursor()).unwrap());
    }
}

fn assert_matches(index: &Index, links: &BTreeMap<String, Link>, count: usize) {
    for tag in [None, Some(&b"a"[..]), Some(b"c"), Some(b"none")] {
        let tagged = || links.iter().filter(|(_, link)| link.has(tag));
        let totals = Totals {
            links: tagged().count() as u64,
            visited: tagged().filter(|(_, link)| link.visits() > 0).count() as u64,
            visits: tagged().map(|(_, link)| u128::from(link.visits())).sum(),
            bytes: tagged().map(|(_, link)| u64::from(link.facts.bytes)).sum(),
        };
        assert_eq!(index.totals(tag), totals);
        for (sort, only_unvisited) in
            [(SortBy::Created, false), (SortBy::Visits, false), (SortBy::Visits, true)]
        {
            let wanted = tagged().filter(|(_, link)| !only_unvisited || link.visits() == 0);
            let mut wanted = Vec::from_iter(wanted.map(|(code, link)| {
                Place::new(sort, link.visits(), link.facts.created_us, code.as_bytes())
            }));
            wanted.sort_by(|one, other| other.cmp(one));
            let selection = Selection { tag, sort, only_unvisited, only_visited: false };
            assert!(list(index, selection, count) == wanted, "{tag:?} {sort:?} {only_unvisited}");
        }
    }
}

#[test]
fn lists_and_totals_match_a_plain_map() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut index, mut links) = (index(), BTreeMap::<String, Link>::new());
        for step in 0..30_000 {
            let start = ["", "sms-campaign-2030-"][usize::from(random.u8(..4) == 0)];
            let code = format!("{start}{}", random.u32(..2000));
            // It grows, shrinks and grows again.
            let removals = if step / 10_000 == 1 { 60 } else { 10 };
            let extreme =
                |random: &mut fastrand::Rng| [0, 0, 5, 254, 70_000, u64::MAX][random.usize(..6)];
            match (random.u32(..100), links.get_mut(&code)) {
                (roll, _) if roll < removals => {
                    index.set_link(code.as_bytes(), None);
                    links.remove(&code);
                }
                (..60, Some(link)) => {
                    index.count_visits(code.as_bytes(), 1);
                    link.counted = link.counted.saturating_add(1);
                }
                (..65, Some(link)) => {
                    link.counted = extreme(&mut random);
                    index.set_counted_visits(code.as_bytes(), link.counted);
                }
                (..80, Some(link)) => {
                    link.facts.own_visits = link.facts.own_visits.saturating_add(1);
                    link.facts.bytes = random.u32(1..500);
                    link.facts.tags = [link.facts.tags, b"b"][usize::from(random.u8(..5) == 0)];
                    index.set_link(code.as_bytes(), Some(link.facts));
                }
                (80..90, _) if seed > 0 => drop(index.rank_one()),
                _ => {
                    let time = if random.bool() { step } else { extreme(&mut random) };
                    let facts = facts(time, TAG_LISTS[random.usize(..TAG_LISTS.len())]);
                    index.add_new_link(code.as_bytes(), Some(facts));
                    links.insert(code, Link { facts, counted: 0 });
                }
            }
            if step % 2500 == 2499 {
                assert_matches(&index, &links, random.usize(20..300));
                while index.rank_one() {}
            }
        }
        links.keys().for_each(|code| index.set_link(code.as_bytes(), None));
        while index.rank_one() {}
        assert_eq!((index.bytes(), index.tags_after(b"").count()), (0, 0));
    }
}

#[test]
fn a_sweep_forgets_the_keys_that_the_scan_did_not_find() {
    let (mut index, mut links) = (index(), BTreeMap::new());
    for number in 0..1000_u64 {
        index.set_counted_visits(number.to_string().as_bytes(), 3);
        index.set_link(number.to_string().as_bytes(), Some(facts(number, "a")));
    }
    index.generation = Generation::MAX;
    index.set_counted_visits(b"orphan", 9);
    for number in (0..1000_u64).step_by(3) {
        let link = Link { facts: facts(number, "a"), counted: number % 2 * 4 };
        index.set_link(number.to_string().as_bytes(), Some(link.facts));
        if link.counted > 0 {
            index.set_counted_visits(number.to_string().as_bytes(), link.counted);
        }
        links.insert(number.to_string(), link);
    }
    let mut left = usize::MAX;
    while left > 0 {
        index.sweep(&mut left);
        if let Some((code, _)) = links.pop_first() {
            index.set_link(code.as_bytes(), None);
        }
    }
    assert_matches(&index, &links, 50);
    assert_eq!(index.links.len(), links.len());
}

#[test]
fn a_page_does_a_bounded_amount_of_work() {
    let mut index = index();
    for number in 0..5000_u64 {
        index.set_link(number.to_string().as_bytes(), Some(facts(number + 1, "")));
        index.count_visits(number.to_string().as_bytes(), (number > 0).into());
    }
    let by_visits = Selection { sort: SortBy::Visits, ..Selection::default() };
    assert!(index.page(by_visits, None, 10).is_none());
    let unvisited = Selection { only_unvisited: true, ..by_visits };
    let page = index.page(unvisited, None, 10).unwrap();
    assert!(page.links.is_empty() && page.next.is_some());
    assert_eq!(list(&index, unvisited, 10), [Place::new(SortBy::Visits, 0, 1, b"0")]);
    while index.rank_one() {}
    assert_eq!(list(&index, by_visits, 100).len(), 5000);
    // A bot has been at the first one.
    assert_eq!(list(&index, Selection { only_visited: true, ..<_>::default() }, 100).len(), 5000);
}

#[test]
fn tags_that_no_command_would_store_do_no_harm() {
    let mut index = index();
    index.set_link(b"twice", Some(facts(1, "a\na")));
    index.set_link(b"empty", Some(facts(2, "a\n\n")));
    assert_eq!((index.totals(Some(b"a")).links, index.totals(None).links), (1, 2));
    [b"twice", b"empty"].iter().for_each(|code| index.set_link(*code, None));
    assert_eq!(index.bytes(), 0);
}

#[test]
fn a_cursor_of_another_kind_is_refused() {
    for cursor in ["", "0", "0:1", "x:1:a", "3:1:a", &format!("0:1:{}", "a".repeat(257))] {
        assert!(Place::parse(SortBy::Created, cursor.as_bytes()).is_err(), "{cursor}");
    }
}
