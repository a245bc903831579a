//! A server full of links, and the measuring of one batch on it.

use std::net::TcpStream;
use std::path::Path;

use shorten_core::key::encoding::DIGITS;
use shorten_testkit::{Client, Server, cmd, floor, module, wait_until};

use crate::urls::Urls;
use crate::wire::{self, EncodedPipeline};

/// Commands in one measurement: short, so that neighbours share the machine's mood.
pub const BATCH: usize = 40_000;
pub const MOST_CLIENTS: usize = 50;
const MOST_LINKS_IN_ALL_ROUNDS: usize = 30_000_000;

/// The baselines write keys as long as a link's, which the module takes for none of its own.
pub const CONTROL: &str = "ctrl:";
pub const LINK: &str = "link:";

pub struct Workbench<'a> {
    pub server: Server,
    pub client: Client,
    pub urls: &'a Urls,
    /// `codes[n]` leads to `urls.nth(n)`.
    pub codes: Vec<String>,
    /// With several, [`Self::measure`] does not pipeline.
    pub clients: usize,
    streams: Vec<TcpStream>,
    random: fastrand::Rng,
    next_url: usize,
}

/// Server CPU and memory for each command of a batch.
pub struct Cost {
    pub micros: f64,
    pub bytes: f64,
    pub replies: Vec<String>,
}

impl Cost {
    /// For a job that takes this many commands.
    pub fn times(self, commands: f64) -> Self {
        Self { micros: self.micros * commands, bytes: self.bytes * commands, ..self }
    }
}

pub fn key(prefix: &str, code: &str) -> String {
    format!("{prefix}{{{code}}}")
}

fn connect(server: &Server) -> Vec<TcpStream> {
    let connect = |_| {
        let stream = TcpStream::connect(("127.0.0.1", server.port)).expect("the server listens");
        stream.set_nodelay(true).expect("a TCP socket");
        stream
    };
    (0..MOST_CLIENTS).map(connect).collect()
}

impl<'a> Workbench<'a> {
    /// An empty server. New URLs start after the first `links`.
    pub fn start(module: Option<&Path>, urls: &'a Urls, links: usize) -> Self {
        // Valkey keeps the Bloom filter off with more than one database.
        let server = Server::custom(module, &["databases 1"]);
        let client = server.client();
        let streams = connect(&server);
        let random = fastrand::Rng::with_seed(7);
        Self {
            server,
            client,
            urls,
            codes: Vec::new(),
            clients: 1,
            streams,
            random,
            next_url: links,
        }
    }

    /// A second server with the same links, and with the floor module.
    pub fn second_server(&self) -> Self {
        let mut second_server = Self {
            codes: self.codes.clone(),
            ..Self::start(Some(floor()), self.urls, self.next_url)
        };
        second_server.bulk(self.codes.len(), |_, batch, n| {
            batch.push(&["SET", &key(LINK, &self.codes[n]), &self.urls.nth(n)])
        });
        second_server.make_room();
        second_server
    }

    /// Fills a server by SET NX and then, from empty again, by SHORTEN, and prints both sizes.
    pub fn fill(urls: &'a Urls, links: usize) -> Self {
        let mut bench = Self::start(Some(module()), urls, links);
        let native = bench.bulk(links, |bench, batch, n| {
            batch.push(&["SET", &key(CONTROL, &bench.absent_code()), &urls.nth(n), "NX"])
        });
        bench.client.run("FLUSHALL SYNC");
        let ours = bench.bulk(links, |_, batch, n| batch.push(&["SHORTEN", &urls.nth(n)]));
        assert_eq!(bench.client.number("DBSIZE") as usize, links);

        let mean =
            (0..links).step_by(97).map(|n| urls.nth(n).len()).sum::<usize>() / links.div_ceil(97);
        let filter = bench.client.stat("bloom_bytes") as f64 / links as f64;
        println!("\n{}, {links} links of {mean} bytes", bench.release());
        println!(
            "  bytes per link: SET {:.1}, SHORTEN {:.1}, of which the filter {filter:.1}",
            native.bytes, ours.bytes
        );
        bench.codes = ours.replies;
        let read = bench.bulk(links, |bench, batch, n| batch.push(&["EXPAND", &bench.codes[n]]));
        assert!(read.replies.into_iter().eq((0..links).map(|n| urls.nth(n))));
        println!("  bytes per link that its first EXPAND adds: {:.1}", read.bytes);
        bench
    }

    pub fn release(&mut self) -> String {
        let name = if self.server.is_valkey() { "valkey" } else { "redis" };
        format!("{name} {}", self.client.info("server", &format!("{name}_version")))
    }

    /// For rounds that go through every link, so that more links get fewer rounds.
    pub fn rounds_over_all_links(&self, wanted: u32) -> usize {
        (MOST_LINKS_IN_ALL_ROUNDS / self.codes.len()).clamp(1, wanted as usize)
    }

    /// Runs `count` commands, and counts the work that they leave to the background too.
    pub fn bulk(
        &mut self,
        count: usize,
        push: impl FnMut(&mut Self, &mut EncodedPipeline, usize),
    ) -> Cost {
        self.run(count, true, push)
    }

    pub fn run(
        &mut self,
        count: usize,
        until_settled: bool,
        mut push: impl FnMut(&mut Self, &mut EncodedPipeline, usize),
    ) -> Cost {
        let mut batch = EncodedPipeline::default();
        (0..count).for_each(|n| push(self, &mut batch, n));
        self.cost_of(&batch, until_settled)
    }

    /// Has the server's hash table grow now, if the rounds' extra keys would make it.
    pub fn make_room(&mut self) {
        let keys: Vec<String> = (0..3 * BATCH).map(|_| key(CONTROL, &self.absent_code())).collect();
        self.bulk(keys.len(), |_, batch, n| batch.push(&["SET", &keys[n], ""]));
        self.delete(keys.into_iter());
    }

    pub fn measure(&mut self, mut push: impl FnMut(&mut Self, &mut EncodedPipeline)) -> Cost {
        self.run(BATCH, false, |bench, batch, _| push(bench, batch))
    }

    /// Measures a command that takes a new URL and replies with a code, then removes the links.
    pub fn measure_creating(&mut self, before: &[&str], after: &[&str], prefix: &str) -> Cost {
        let cost =
            self.measure(|bench, batch| batch.push(&[before, &[&bench.new_url()], after].concat()));
        self.delete(cost.replies.iter().map(|code| key(prefix, code)));
        cost
    }

    /// The cost of setting keys, and that of deleting them again.
    pub fn measure_new_keys(&mut self, options: &[&str]) -> (Cost, Cost) {
        let mut keys = Vec::new();
        let cost = self.measure(|bench, batch| {
            keys.push(key(CONTROL, &bench.absent_code()));
            batch.push(&[&["SET", &keys[keys.len() - 1], &bench.new_url()], options].concat());
        });
        (cost, self.measure(|_, batch| batch.push(&["DEL", &keys.pop().unwrap_or_default()])))
    }

    /// Measures a read of existing links, or of absent ones, and checks that it was just that.
    pub fn measure_read(&mut self, name: &str, hits: bool) -> Cost {
        self.measure_read_by(name == "GET", name, hits)
    }

    pub fn measure_read_by(&mut self, key_names: bool, name: &str, hits: bool) -> Cost {
        let cost = self.measure(|bench, batch| {
            let code = if hits { bench.some_code() } else { bench.absent_code() };
            batch.push(&[name, &if key_names { key(LINK, &code) } else { code }]);
        });
        // Among millions of links, a random code is one now and then.
        let expected = if hits { BATCH..=BATCH } else { 0..=BATCH / 1000 };
        assert!(expected.contains(&cost.replies.len()), "{name} found {}", cost.replies.len());
        cost
    }

    pub fn delete(&mut self, keys: impl Iterator<Item = String>) {
        let mut batch = EncodedPipeline::default();
        keys.for_each(|key| batch.push(&["DEL", &key]));
        batch.send(&self.streams[0]);
    }

    pub fn load_module(&mut self, module: &Path) {
        self.client.run(cmd!("MODULE", "LOAD", module.to_string_lossy().as_ref()));
    }

    pub fn new_url(&mut self) -> String {
        self.next_url += 1;
        self.urls.nth(self.next_url)
    }

    pub fn some_link(&mut self) -> usize {
        self.random.usize(..self.codes.len())
    }

    pub fn some_code(&mut self) -> String {
        let link = self.some_link();
        self.codes[link].clone()
    }

    pub fn absent_code(&mut self) -> String {
        (0..7).map(|_| char::from(DIGITS[self.random.usize(..DIGITS.len())])).collect()
    }

    pub fn wait_for_background_work(&mut self) {
        wait_until("the filter has settled", || {
            self.client.info("shorten", "shorten_bloom_work_pending") != "1"
        });
    }

    /// Left alone, the server would take minutes to move to a larger table; each lookup moves a
    /// bucket.
    fn finish_rehashing(&mut self) {
        while self.client.text("DEBUG HTSTATS 0").contains("rehashing target") {
            let mut batch = EncodedPipeline::default();
            (0..self.codes.len().max(500_000)).for_each(|_| batch.push(&["EXISTS", "x"]));
            batch.send(&self.streams[0]);
        }
    }

    fn cost_of(&mut self, batch: &EncodedPipeline, until_settled: bool) -> Cost {
        self.wait_for_background_work();
        let bytes = self.memory();
        let micros = self.cpu_micros();
        let replies = match self.clients {
            1 => batch.send(&self.streams[0]),
            clients => batch.send_in_turns(&self.streams[..clients]),
        };
        if until_settled {
            self.wait_for_background_work();
        }
        let micros = self.cpu_micros() - micros;
        if until_settled {
            self.finish_rehashing();
        }
        let bytes = self.memory() - bytes;
        let count = batch.commands() as f64;
        Cost { micros: micros / count, bytes: bytes / count, replies: wire::strings(&replies) }
    }

    pub fn cpu_micros(&mut self) -> f64 {
        let [user, system] = self.numbers("cpu", ["used_cpu_user", "used_cpu_sys"]);
        (user + system) * 1e6
    }

    fn memory(&mut self) -> f64 {
        let [used] = self.numbers("memory", ["used_memory"]);
        let clients = self.client.text("CLIENT LIST");
        let buffers = clients
            .split_whitespace()
            .filter_map(|field| field.strip_prefix("tot-mem=")?.parse::<f64>().ok());
        used - buffers.sum::<f64>()
    }

    /// From one reply, so that they are of one moment.
    fn numbers<const N: usize>(&mut self, section: &str, fields: [&str; N]) -> [f64; N] {
        let info: redis::InfoDict = self.client.get(cmd!("INFO", section));
        fields.map(|field| info.get(field).expect(field))
    }
}
