//! Random operations, after which the index and the counts of the caps must agree with a scan.

use redis::Value;
use shorten_testkit::{Client, Server, cmd};

use crate::index_support::{
    Scanned, assert_matches_scan, expire, key, list, namespaces, ns, skip_a_second,
    wait_for_whole_scan,
};
use crate::support::{Clock, url};

/// A scan then takes many slices, and starts only when the test lets a second pass.
pub const CLOCK: Clock = Clock::Stepping;
pub const NAMESPACES: [&str; 2] = ["", "acme"];
const DATABASES: usize = 2;
const ROUNDS: usize = 40;

/// Few enough that commands meet the same links again. Some are too long to be held inline.
pub fn random_code(random: &mut fastrand::Rng) -> String {
    let number = random.u32(..24);
    if number.is_multiple_of(4) {
        format!("a-rather-long-alias-{number}")
    } else {
        format!("c{number}")
    }
}

/// One of the module's writes. It may be refused with `TAKEN`.
pub fn random_write(random: &mut fastrand::Rng, namespace: &str, code: &str) -> String {
    let (url, number) = (url(random.u32(..1000)), random.u32(..4));
    let tags = ["", "TAG a", "TAG b", "TAG a TAG c"][random.usize(..4)];
    let line = match random.u32(..100) {
        0..15 => format!("SHORTEN.ALIAS {code} {url} {tags}"),
        15..20 => format!("SHORTEN.ALIAS {code} {url} {tags} MAXVISITS 3"),
        20..28 => format!("SHORTEN.RESTORE {code} {url} {tags} CREATED {number} VISITS {number}"),
        28..34 => format!("SHORTEN.RESTORE {code} {url} PLAIN VISITS {}", number * 200),
        34..44 => format!("SHORTEN.EDIT {code} FORCE URL {url} {tags}"),
        44..47 => format!("SHORTEN.EDIT {code} FORCE CLEAR TAG"),
        47..50 => format!("SHORTEN.DEL {code} FORCE {}", ["", "ERASE"][random.usize(..2)]),
        50..62 => format!("SHORTEN.DEL {code} FORCE PURGE"),
        62..66 => format!("SHORTEN.VISIT {code} BOT"),
        66..75 => format!("SHORTEN.REDIRECT {code} CONFIRM t{number}"),
        75..90 => format!("SHORTEN.VISIT {code}"),
        // A few of these turn the statistics into a hash and a HyperLogLog.
        _ => {
            let name = random.lowercase().to_string().repeat(60);
            format!(
                "SHORTEN.VISIT {code} VISITOR {name} REFERRER {name} BROWSER {name} COUNTRY {name}"
            )
        }
    };
    format!("{line} {}", ns(namespace))
}

#[track_caller]
pub fn write(client: &mut Client, line: &str) {
    if let Err(error) = client.try_query::<Value>(line) {
        assert_eq!(error.code(), Some("TAKEN"), "{line}: {error}");
    }
}

struct Model {
    random: fastrand::Rng,
    /// The primary, and its replica.
    servers: [Server; 2],
    client: Client,
    has_caps: bool,
}

impl Model {
    fn start(seed: u64, has_caps: bool) -> Self {
        let mut settings = vec!["hz 500"];
        if has_caps {
            settings.extend(["shorten.max-links *=1000", "shorten.max-bytes *=1mb"]);
        }
        let servers = [(); 2].map(|()| CLOCK.server(&settings));
        servers[1].follow(&servers[0]);
        let client = servers[0].client();
        let mut model = Self { random: fastrand::Rng::with_seed(seed), servers, client, has_caps };
        model.connect();
        model
    }

    fn connect(&mut self) {
        self.client = self.servers[0].client();
        self.client.batch::<Value>([CLOCK.command(), "DEBUG SET-ACTIVE-EXPIRE 0"]);
        self.wait_until_counted();
    }

    fn wait_until_counted(&mut self) {
        if self.has_caps {
            wait_for_whole_scan(&mut self.client, CLOCK);
        }
    }

    /// Returns a namespace and a code, in a database that it selects.
    fn pick(&mut self) -> (&'static str, String) {
        self.client.run(cmd!("SELECT", self.random.usize(..DATABASES)));
        (NAMESPACES[self.random.usize(..NAMESPACES.len())], random_code(&mut self.random))
    }

    /// What the index must follow at once, also while a scan is under way.
    fn change_in_plain_sight(&mut self) {
        let (namespace, code) = self.pick();
        match self.random.u32(..400) {
            0 => self.client.run("FLUSHALL"),
            1..3 => self.client.run("FLUSHDB ASYNC"),
            3..10 => self.client.run("SWAPDB 0 1"),
            10..25 => skip_a_second(&mut self.client, CLOCK),
            // It starts a build, which the next commands run into.
            25..35 => {
                drop(self.client.try_query::<Value>(format!("SHORTEN.TOTALS {}", ns(namespace))))
            }
            _ => write(&mut self.client, &random_write(&mut self.random, namespace, &code)),
        }
    }

    fn change_unseen(&mut self) {
        let (namespace, code) = self.pick();
        let (link, other) = (key(namespace, &code), key("acme", &random_code(&mut self.random)));
        let line = match self.random.u32(..7) {
            0 => return expire(&mut self.client, &link),
            1 => format!("DEL {link}"),
            2 => format!("DEL {link}:stats"),
            3 => format!("SET {link} {}", url(0)),
            4 => format!("COPY {link} {other} REPLACE"),
            5 => format!("COPY {link}:stats {other}:stats REPLACE"),
            _ => format!("MOVE {link} 1"),
        };
        // The server refuses to copy or move a key onto itself.
        let _ = self.client.try_query::<Value>(line);
    }

    fn fail_over(&mut self) {
        self.servers[1].catch_up(&self.servers[0]);
        self.servers.swap(0, 1);
        self.servers[0].client().run("REPLICAOF NO ONE");
        self.servers[1].client().run(cmd!("REPLICAOF", "127.0.0.1", self.servers[0].port));
        self.connect();
    }

    fn round(&mut self, number: usize, when: &str) {
        match number % 20 {
            5 => self.fail_over(),
            10 => {
                self.client.run("DEBUG RELOAD");
                self.wait_until_counted();
            }
            15 => {
                self.client.run("SAVE");
                self.servers[0].restart();
                self.connect();
            }
            _ => {}
        }
        if self.random.u8(..3) == 0 {
            for _ in 0..10 {
                self.change_unseen();
                self.change_in_plain_sight();
            }
            let (namespace, _) = self.pick();
            let listed = list(&mut self.client, &format!("{} BY visits", ns(namespace)));
            let links = Scanned::read(&mut self.client, namespace).links;
            assert!(listed.iter().all(|link| links.contains(link)), "{when}: {listed:?}");
            wait_for_whole_scan(&mut self.client, CLOCK);
        }
        (0..50).for_each(|_| self.change_in_plain_sight());
        self.compare(when);
    }

    fn compare(&mut self, when: &str) {
        let mut used = [(0, 0); NAMESPACES.len()];
        for database in 0..DATABASES {
            self.client.run(cmd!("SELECT", database));
            let mut names = Vec::new();
            for (namespace, (links, bytes)) in NAMESPACES.into_iter().zip(&mut used) {
                let all = assert_matches_scan(&mut self.client, namespace, when).with_retired;
                names.extend((all.links > 0).then_some(namespace));
                *links += all.links;
                *bytes += all.bytes;
            }
            assert_eq!(namespaces(&mut self.client), names, "{when}");
        }
        for (namespace, (links, bytes)) in NAMESPACES.into_iter().zip(used) {
            if self.has_caps && links > 0 {
                assert_eq!(
                    self.client.info("shorten", &format!("shorten_quota_{namespace}")),
                    format!("links={links},max=1000,counted=1,bytes={bytes},max_bytes=1048576"),
                    "{when}"
                );
            }
        }
    }
}

fn run(seed: u64, has_caps: bool) {
    let mut model = Model::start(seed, has_caps);
    for number in 0..ROUNDS {
        model.round(number, &format!("seed {seed}, round {number}"));
    }
}

#[test]
fn the_index_agrees_with_a_scan() {
    run(0, false);
}

#[test]
fn so_do_the_counts_of_the_caps() {
    run(1, true);
}
