//! How long one command takes when its input and the settings are as large as they may be.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use redis::Cmd;
use shorten_testkit::{Client, IntoCommand, Server, cmd};

use crate::report::{quantile, quotients, spread};

const ENTRIES: usize = 1000;
const LONG_URL_BYTES: usize = 32_000;

pub fn run(rounds: u32) {
    let server = Server::with(&["shorten.stats-days 731"]);
    let mut client = server.client();
    let changes = cases_of_settings(&mut client);
    let others =
        [cases_of_urls(), cases_of_scans(&mut client), cases_of_statistics(&mut client)].concat();
    println!("\nat the limits: the median round trip, and its ratio to PING's (middle half)");
    measure(&mut client, changes.into_iter().chain(others.into_iter().map(repeated)), rounds);
    client.run("FLUSHALL");
    let large = cases_of_targets(&mut client);
    measure(&mut client, large.into_iter().map(repeated), rounds);
    // Each of these characters stands for several, which Punycode then has to encode.
    let label = |length| String::from_iter(('\u{3300}'..='\u{3357}').cycle().take(length));
    for (kind, host) in [("longest", vec![label(6); 6].join(".")), ("over-long", label(166))] {
        client.run("FLUSHALL");
        let cases = cases_of_international_hosts(&mut client, kind, &host);
        measure(&mut client, cases.into_iter().map(repeated), rounds);
    }
}

fn repeated((label, command): (String, Cmd)) -> (String, [Cmd; 2]) {
    (label, [command.clone(), command])
}

fn measure(client: &mut Client, cases: impl Iterator<Item = (String, [Cmd; 2])>, rounds: u32) {
    for (label, commands) in cases {
        let mut time = |command: &Cmd| {
            let start = Instant::now();
            client.run(command.clone());
            start.elapsed().as_secs_f64() * 1e3
        };
        let (pings, calls): (Vec<f64>, Vec<f64>) = (0..rounds as usize * 10)
            .map(|n| (time(&cmd!("PING")), time(&commands[n % 2])))
            .unzip();
        let ratio = spread(&quotients(&calls, &pings));
        println!("  {label:<44} {:5.2} ms  {ratio}", quantile(&calls, 0.5));
    }
}

type Cases = Vec<(String, Cmd)>;

/// Two spellings of each list, since the server skips an unchanged value. They stay in force.
fn cases_of_settings(client: &mut Client) -> Vec<(String, [Cmd; 2])> {
    let list = |entry: fn(usize) -> String| (0..ENTRIES).map(|n| entry(n) + " ").collect();
    let lists: [(&str, String); 5] = [
        ("base-url", list(|n| format!("n{n}=https://s.example.com/{n}/"))),
        ("deny-hosts", list(|n| format!("bad{n}.example"))),
        ("allow-hosts", list(|n| format!("good{n}.example")) + "example.com"),
        ("schemes", list(|n| format!("app{n}")) + "https"),
        ("reserved", list(|n| format!("word{n}"))),
    ];
    let case = |(name, list): (&str, String)| {
        let set = ["", " "]
            .map(|end| cmd!("CONFIG", "SET", format!("shorten.{name}"), list.clone() + end));
        client.run(set[1].clone());
        (format!("CONFIG SET {name}, {ENTRIES} entries"), set)
    };
    lists.map(case).into()
}

fn cases_of_urls() -> Cases {
    let long = |start: &str, piece: &str| {
        cmd!("SHORTEN", format!("{start}{}", piece.repeat(LONG_URL_BYTES / piece.len())))
    };
    vec![
        ("SHORTEN 32 KB".into(), long("https://example.com/", "x")),
        ("SHORTEN 32 KB on the bases' host".into(), long("https://s.example.com/", "x")),
        ("the same, in short segments".into(), long("https://s.example.com/", "x/")),
        ("the same, not ASCII".into(), long("https://s.example.com/", "é")),
    ]
}

fn cases_of_targets(client: &mut Client) -> Cases {
    let url = |bytes: usize| format!("https://s.example.com/{}", "é".repeat(bytes / 2));
    let mut rules = format!("FALLBACK {} NS targets", url(LONG_URL_BYTES));
    rules.extend(('A'..='P').map(|letter| format!(" TARGET country:A{letter} {}", url(4000))));
    let alias = |n| format!("SHORTEN.ALIAS {n} {} {rules}", url(LONG_URL_BYTES)).into_command();
    client.batch::<String>((0..200).map(alias));
    let query = |count| String::from_iter((0..count).map(|n| format!("%61{n}=1&")));
    client.run(format!("SHORTEN.ALIAS query https://example.com/?{}", query(3000)));
    vec![
        ("SHORTEN.ALIAS with 128 KB of URLs".into(), alias(0)),
        (
            "SHORTEN.SCAN by URL, over such links".into(),
            "SHORTEN.SCAN 0 NS targets URL x COUNT 1000".into_command(),
        ),
        (
            "EXPAND of it, with deny-existing".into(),
            "EXPAND 0 NS targets COUNTRY AP".into_command(),
        ),
        (
            "SHORTEN.REDIRECT to 32 KB, not ASCII".into(),
            "SHORTEN.REDIRECT 0 NS targets".into_command(),
        ),
        (
            "to 3,000 parameters, with a query of 60 KB".into(),
            cmd!("SHORTEN.REDIRECT", "query", "QUERY", query(6000)),
        ),
    ]
}

/// Written raw, because new links cannot have a host that is too long for DNS, but old ones can.
fn cases_of_international_hosts(client: &mut Client, kind: &str, host: &str) -> Cases {
    let url = format!("https://{host}.example/");
    let targets = Vec::from_iter(('A'..='P').map(|letter| format!("country:A{letter} {url}")));
    let fields =
        [("format", "2"), ("url", &url), ("fallback", &url), ("targets", &targets.join("\n"))];
    client.batch::<u8>((0..150).map(|n| cmd!("HSET", format!("link:{{{n}}}"), fields)));
    vec![
        (
            format!("SHORTEN.SCAN by HOST, 18 {kind} IDN hosts"),
            "SHORTEN.SCAN 0 HOST x.example COUNT 1000".into_command(),
        ),
        ("EXPAND of such a link, with a deny list".into(), "EXPAND 0".into_command()),
    ]
}

fn cases_of_scans(client: &mut Client) -> Cases {
    let tags: String = (0..32).map(|n| format!(" TAG {n:0>64}")).collect();
    let alias = |n| format!("SHORTEN.ALIAS {n:a>64} https://example.com/{n} {tags}");
    client.batch::<String>((0..20_000).map(alias));
    let scan = |options: &str| format!("SHORTEN.SCAN 0 COUNT 1000 {options}").into_command();
    vec![
        ("SHORTEN.SCAN COUNT 1000".into(), scan("")),
        ("the same, with 32 tags".into(), scan(&tags)),
        ("the same, with ALLNS and 32 tags".into(), scan(&format!("ALLNS {tags}"))),
        ("the same, with HOST".into(), scan("HOST example.com")),
        ("the same, with a long pattern".into(), scan(&format!("MATCH {}b", "*a".repeat(60)))),
    ]
}

fn cases_of_statistics(client: &mut Client) -> Cases {
    let today =
        SystemTime::now().duration_since(UNIX_EPOCH).expect("after 1970").as_secs() / 86_400;
    client.run("SHORTEN.ALIAS busy https://example.com/");
    let visit = |n| format!("SHORTEN.VISIT busy VISITOR {n} REFERRER {n} BROWSER {n} COUNTRY {n}");
    client.batch::<String>((0..20_000).map(visit));
    client.batch::<u8>((1..731).map(|age| cmd!("HSET", "link:{busy}:stats", today - age, 1)));
    let dump: Vec<u8> = client.get("SHORTEN.STATS busy DUMP");
    let restore = "redis.call('SHORTEN.DEL', 'copy', 'PURGE')
        return redis.call('SHORTEN.RESTORE', 'copy', 'https://example.com/', 'STATS', ARGV[1])";
    vec![
        (
            "SHORTEN.STATS, 731 days and full lists".into(),
            "SHORTEN.STATS busy DAYS 731".into_command(),
        ),
        ("their DUMP".into(), "SHORTEN.STATS busy DUMP".into_command()),
        ("a purge, and a SHORTEN.RESTORE with them".into(), cmd!("EVAL", restore, 0, dump)),
    ]
}
