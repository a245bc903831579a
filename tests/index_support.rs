//! Asking the index, and working out its answers from a scan.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use redis::{FromRedisValue, Value};
use shorten_testkit::{Client, IntoCommand, cmd, wait_until};

use crate::support::{Clock, E, now_ms};

/// A link, a tag or statistics.
pub type Map = BTreeMap<String, Value>;

/// Those about one namespace.
pub const QUESTIONS: [&str; 4] =
    ["SHORTEN.LIST", "SHORTEN.TOTALS", "SHORTEN.SUMSTATS", "SHORTEN.TAGS"];

pub fn all_questions() -> impl Iterator<Item = &'static str> {
    QUESTIONS.into_iter().chain(["SHORTEN.NAMESPACES"])
}

/// The default if there is no such entry.
pub fn field<T: FromRedisValue + Default>(map: &Map, name: &str) -> T {
    map.get(name).map(|value| redis::from_redis_value_ref(value).expect(name)).unwrap_or_default()
}

/// The first reply that is not `TRYAGAIN`.
#[track_caller]
pub fn try_ask<T: FromRedisValue>(
    client: &mut Client,
    command: impl IntoCommand,
) -> redis::RedisResult<T> {
    let (command, mut reply) = (command.into_command(), None);
    wait_until("the index is ready", || {
        let reply = reply.insert(client.try_query(command.clone()));
        !reply.as_ref().is_err_and(|error| error.code() == Some("TRYAGAIN"))
    });
    reply.unwrap()
}

#[track_caller]
pub fn ask<T: FromRedisValue>(client: &mut Client, command: impl IntoCommand) -> T {
    try_ask(client, command).unwrap()
}

#[track_caller]
pub fn pages<T: FromRedisValue>(client: &mut Client, command: impl IntoCommand) -> Vec<T> {
    let (first, mut pages) = (command.into_command(), Vec::new());
    let mut command = first.clone();
    loop {
        let (cursor, page): (Option<String>, T) = ask(client, command);
        pages.push(page);
        let Some(cursor) = cursor else { return pages };
        command = first.clone();
        command.arg("AFTER").arg(cursor);
    }
}

#[track_caller]
pub fn list(client: &mut Client, options: &str) -> Vec<Map> {
    pages::<Vec<Map>>(client, format!("SHORTEN.LIST {options}")).concat()
}

pub fn codes(links: &[Map]) -> String {
    Vec::from_iter(links.iter().map(|link| field::<String>(link, "code"))).join(" ")
}

/// The codes of the whole list, as a line of words.
#[track_caller]
pub fn listed(client: &mut Client, options: &str) -> String {
    codes(&list(client, options))
}

#[track_caller]
pub fn namespaces(client: &mut Client) -> Vec<String> {
    let mut names = pages::<Vec<String>>(client, "SHORTEN.NAMESPACES COUNT 2").concat();
    names.sort();
    names
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub links: u64,
    pub visited: u64,
    pub visits: u64,
    pub bytes: u64,
}

impl Totals {
    fn of(map: &Map) -> Self {
        let [links, visited, visits, bytes] =
            ["links", "visited", "visits", "bytes"].map(|name| field(map, name));
        Self { links, visited, visits, bytes }
    }

    fn add_link(&mut self, visits: u64, bytes: u64) {
        self.links += 1;
        self.visited += u64::from(visits > 0);
        self.visits += visits;
        self.bytes += bytes;
    }
}

#[track_caller]
pub fn totals(client: &mut Client, options: &str) -> Totals {
    Totals::of(&ask(client, format!("SHORTEN.TOTALS {options}")))
}

#[track_caller]
pub fn tags(client: &mut Client, options: &str) -> Vec<(String, Totals)> {
    let tags = pages::<Vec<Map>>(client, format!("SHORTEN.TAGS {options}")).concat();
    tags.iter().map(|tag| (field(tag, "tag"), Totals::of(tag))).collect()
}

/// What `SHORTEN.SCAN` finds in one namespace of one server.
pub struct Scanned {
    /// Without the retired codes, the newest first.
    pub links: Vec<Map>,
    pub totals: Totals,
    pub tags: BTreeMap<String, Totals>,
    pub with_retired: Totals,
}

impl Scanned {
    pub fn read(client: &mut Client, namespace: &str) -> Self {
        let (mut cursor, mut found) = (0_u64, BTreeMap::<String, Map>::new());
        loop {
            let page: Vec<Map>;
            (cursor, page) =
                client.get(format!("SHORTEN.SCAN {cursor} WITHINFO COUNT 1000 {}", ns(namespace)));
            found.extend(page.into_iter().map(|link| (field(&link, "code"), link)));
            if cursor == 0 {
                break;
            }
        }
        let (links, totals, tags, with_retired) = Default::default();
        let mut all = Self { links, totals, tags, with_retired };
        // STRLEN would be redirected while a slot moves.
        let script = "return redis.call('STRLEN', ARGV[1])";
        let sizes: Vec<u64> =
            client.batch(found.keys().map(|code| cmd!("EVAL_RO", script, 0, key(namespace, code))));
        for (mut link, bytes) in found.into_values().zip(sizes) {
            link.remove("namespace");
            let visits = field(&link, "visits");
            all.with_retired.add_link(visits, bytes);
            if field::<String>(&link, "status") != "deleted" {
                all.totals.add_link(visits, bytes);
                for tag in field::<Vec<String>>(&link, "tags") {
                    all.tags.entry(tag).or_default().add_link(visits, bytes);
                }
                all.links.push(link);
            }
        }
        sort(&mut all.links, "created");
        all
    }
}

/// Into the documented order.
pub fn sort(links: &mut [Map], by: &str) {
    links.sort_by_cached_key(|link| {
        let visits: u64 = if by == "visits" { field(link, "visits") } else { 0 };
        Reverse((visits, field::<u64>(link, "created_us"), field::<String>(link, "code")))
    });
}

/// Asserts that the totals, the tags and the lists are those that a scan gives.
#[track_caller]
pub fn assert_matches_scan(client: &mut Client, namespace: &str, when: &str) -> Scanned {
    // A list corrects the index and a scan removes expired keys, so they come last.
    let ns = ns(namespace);
    let (totals, tags) = (totals(client, &ns), tags(client, &format!("{ns} COUNT 2")));
    let sums: Vec<Map> = pages(client, format!("SHORTEN.SUMSTATS {ns}"));
    let tag = tags.first().map_or("none", |(tag, _)| tag).to_owned();
    let selections = [("visits", ""), ("visits", "TAG"), ("created", "UNVISITED"), ("created", "")];
    let lists = selections.map(|(by, filter)| {
        let tag = if filter == "TAG" { &tag } else { "" };
        list(client, &format!("{ns} BY {by} {filter} {tag} COUNT 7"))
    });
    let scanned = Scanned::read(client, namespace);
    assert_eq!(totals, scanned.totals, "{when}");
    let summed: u64 = sums.iter().map(|sum| field::<u64>(sum, "visits")).sum();
    assert_eq!(summed, scanned.totals.visits, "{when}");
    assert_eq!(tags, Vec::from_iter(scanned.tags.clone()), "{when}");
    for ((by, filter), listed) in selections.into_iter().zip(lists) {
        let mut expected = scanned.links.clone();
        expected.retain(|link| match filter {
            "TAG" => field::<Vec<String>>(link, "tags").contains(&tag),
            "UNVISITED" => field::<u64>(link, "visits") == 0,
            _ => true,
        });
        sort(&mut expected, by);
        assert_eq!(codes(&listed), codes(&expected), "{when}, by {by} {filter}");
        assert_eq!(listed, expected, "{when}");
    }
    scanned
}

/// The option for a namespace. The default one has the empty name.
pub fn ns(namespace: &str) -> String {
    if namespace.is_empty() { String::new() } else { format!("NS {namespace}") }
}

pub fn key(namespace: &str, code: &str) -> String {
    let colon = if namespace.is_empty() { "" } else { ":" };
    format!("link:{namespace}{colon}{{{code}}}")
}

/// Owned links `c0`, `c1`, … with the tag `all`, made in that order.
pub fn make_links(client: &mut Client, count: usize) {
    run_for_each(client, 0..count, &format!("'SHORTEN.ALIAS', code, '{E}/' .. code, 'TAG', 'all'"));
}

/// Runs a command, written as Lua arguments, for the `code` of each of those links.
pub fn run_for_each(client: &mut Client, numbers: std::ops::Range<usize>, arguments: &str) {
    let script = format!(
        "for n = ARGV[1], ARGV[2] - 1 do local code = 'c' .. n redis.call({arguments}) end"
    );
    let end = numbers.end;
    let parts = numbers.step_by(1000).map(|n| cmd!("EVAL", script, 0, n, end.min(n + 1000)));
    client.batch::<Value>(parts);
}

/// Lets the key expire without touching it afterwards, which would remove it.
pub fn expire(client: &mut Client, key: &str) {
    client.run(cmd!("PEXPIRE", key, 1));
    let set_at = now_ms();
    wait_until("the key has expired", || now_ms() > set_at + 2);
}

/// Moves `clock` on by a second, which is the shortest rest between two scans.
pub fn skip_a_second(client: &mut Client, clock: Clock) {
    client.batch::<Value>(["SHORTEN.FAULT CLOCK COUNT 1000000", clock.command()]);
}

/// Until a scan has both started and ended.
#[track_caller]
pub fn wait_for_whole_scan(client: &mut Client, clock: Clock) {
    let goal = client.stat("index_scans") + 2;
    wait_until("two scans have ended", || {
        skip_a_second(client, clock);
        client.stat("index_scans") >= goal
    });
}
