//! The steps of docs/moving-in.md, while an app goes on reading and writing.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use shorten_testkit::{Client, Server, cmd, wait_until};

use crate::support::run;

const OLD_LINKS: usize = 3000;
/// The app deletes links among the first of these, and edits as many after them.
const CHANGED: usize = 500;
/// The edited links expire then, in the year 2096.
const EXPIRY_MS: u64 = 4_000_000_000_000;

fn url(number: usize, version: &str) -> String {
    format!("https://example.com/{version}/{number}")
}

#[derive(Default)]
struct App {
    reads_module: AtomicBool,
    stops_writing: AtomicBool,
    stops_reading: AtomicBool,
    /// In each round it has made a link, and at first also deleted one and edited one.
    rounds: AtomicUsize,
    reads: AtomicUsize,
}

impl App {
    fn write(&self, mut redis: Client) {
        for round in (0..).take_while(|_| !self.stops_writing.load(SeqCst)) {
            let new = OLD_LINKS + round;
            redis.run(cmd!("SHORTEN.ALIAS", new, url(new, "first")));
            redis.run(cmd!("SET", format!("url:{new}"), url(new, "first")));
            if round < CHANGED {
                redis.run(cmd!("SHORTEN.ALIAS", round, url(round, "first")));
                redis.run(cmd!("SHORTEN.DEL", round));
                redis.run(cmd!("DEL", format!("url:{round}")));

                let (edited, to) = (CHANGED + round, url(CHANGED + round, "second"));
                let alias = cmd!("SHORTEN.ALIAS", edited, to, "PXAT", EXPIRY_MS);
                if let Err(refusal) = redis.try_query::<()>(alias) {
                    assert_eq!(refusal.code(), Some("TAKEN"));
                }
                redis.run(cmd!("SHORTEN.EDIT", edited, "URL", to, "PXAT", EXPIRY_MS));
                redis.run(cmd!("SET", format!("url:{edited}"), to, "PXAT", EXPIRY_MS));
            }
            self.rounds.store(round + 1, SeqCst);
            // Spreads the changes over the import.
            thread::sleep(std::time::Duration::from_millis(1));
        }
    }

    fn read(&self, mut redis: Client) {
        for turn in (0..).take_while(|_| !self.stops_reading.load(SeqCst)) {
            let before = self.rounds.load(SeqCst);
            let number = turn * 7919 % (OLD_LINKS + before);
            let found = redis.optional_text(if self.reads_module.load(SeqCst) {
                cmd!("EXPAND", number)
            } else {
                cmd!("GET", format!("url:{number}"))
            });
            let allowed =
                [before, self.rounds.load(SeqCst) + 1].map(|rounds| expected(number, rounds));
            assert!(allowed.contains(&found), "{number} gave {found:?}");
            self.reads.fetch_add(1, SeqCst);
        }
    }

    fn wait_for_traffic(&self) {
        let start = self.reads.load(SeqCst);
        wait_until("the app has read some links", || self.reads.load(SeqCst) > start + 200);
    }
}

/// Also after a failed assertion, or the test would never end.
struct StopOnDrop<'a>(&'a App);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stops_writing.store(true, SeqCst);
        self.0.stops_reading.store(true, SeqCst);
    }
}

fn expected(number: usize, rounds: usize) -> Option<String> {
    match (number / CHANGED, number % CHANGED < rounds) {
        (0, true) => None,
        (1, true) => Some(url(number, "second")),
        _ => Some(url(number, "first")),
    }
}

#[test]
fn no_read_goes_wrong_during_a_move() {
    let (server, app) = (Server::start(), App::default());
    let mut client = server.client();
    client.batch::<()>((0..OLD_LINKS).map(|n| cmd!("SET", format!("url:{n}"), url(n, "first"))));
    let expiring = || CHANGED..2 * CHANGED;
    client.batch::<()>(expiring().map(|n| cmd!("PEXPIREAT", format!("url:{n}"), EXPIRY_MS)));
    thread::scope(|scope| {
        let _stop = StopOnDrop(&app);
        scope.spawn(|| app.read(server.client()));
        let writer = scope.spawn(|| app.write(server.client()));
        app.wait_for_traffic();
        wait_until("a link is edited before it is adopted", || app.rounds.load(SeqCst) > 0);

        wait_until("an import refuses nothing", || {
            let done = run(&server.url(), &["import", "--from-keys", "url:"]);
            let mut refusals = done.err.lines().filter(|line| line.starts_with("key"));
            assert!(done.code <= 1 && refusals.all(|line| line.contains("TAKEN")), "{done:?}");
            done.code == 0
        });
        app.reads_module.store(true, SeqCst);
        app.wait_for_traffic();

        app.stops_writing.store(true, SeqCst);
        writer.join().unwrap();
        let all = 0..OLD_LINKS + app.rounds.load(SeqCst);
        client.batch::<()>(all.map(|n| cmd!("UNLINK", format!("url:{n}"))));
        app.wait_for_traffic();
    });
    let ends =
        client.batch::<i64>(expiring().map(|n| cmd!("PEXPIRETIME", format!("link:{{{n}}}"))));
    assert_eq!(ends, [EXPIRY_MS as i64; CHANGED]);
    let rounds = app.rounds.load(SeqCst);
    let found = client.batch::<Option<String>>((0..OLD_LINKS + rounds).map(|n| cmd!("EXPAND", n)));
    for (number, found) in found.into_iter().enumerate() {
        assert_eq!(found, expected(number, rounds));
    }
}
