//! What several test files share.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{SystemTime, UNIX_EPOCH};

use redis::{Cmd, Value};
use shorten_testkit::{
    Client, IntoCommand, Server, cmd, faulty_module, module, python, repository, skip, wait_until,
};

pub const E: &str = "https://example.com";

pub const STRATEGIES: [&str; 7] =
    ["murmur", "murmur32", "polynomial", "counter", "segment", "stride", "snowflake"];
pub const ID_STRATEGIES: [&str; 4] = ["counter", "segment", "stride", "snowflake"];

pub const BOTH_REDIRECTS: [&str; 2] = ["SHORTEN.REDIRECT", "SHORTEN.REDIRECT_RO"];

/// The reply to one of them as a line of words, with `-` for null.
#[track_caller]
pub fn answer(client: &mut Client, command: impl IntoCommand) -> String {
    let words = client.get::<Vec<Option<String>>>(command);
    Vec::from_iter(words.iter().map(|word| word.as_deref().unwrap_or("-"))).join(" ")
}

/// Tries each spelling of `path` as a handler does. Returns the last status and Location.
#[track_caller]
pub fn click(redis: &mut dyn redis::ConnectionLike, path: &str, options: &str) -> String {
    let mut code = path.to_owned();
    loop {
        let command = format!("SHORTEN.REDIRECT {code} TYPED {path} {options}").into_command();
        let reply: (u16, Option<String>, Value, Value, Option<String>) =
            command.query(redis).unwrap();
        match reply {
            (.., Some(next)) => code = next,
            (status, location, ..) => {
                return format!("{status} {}", location.unwrap_or("-".into()));
            }
        }
    }
}

pub fn url(number: impl std::fmt::Display) -> String {
    format!("{E}/page/{number}")
}

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}

/// The setting under which the Bloom filter is in use. On some Valkey releases it needs one
/// database.
pub fn bloom_on() -> &'static str {
    static IS_OFF: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        Server::start().client().info("shorten", "shorten_bloom_state") == "off"
    });
    if *IS_OFF { "databases 1" } else { "databases 16" }
}

/// Whether the Bloom filter can be in use with several databases. If not, it says that the test is
/// skipped.
pub fn bloom_takes_several_databases() -> bool {
    let does = bloom_on() != "databases 1";
    if !does {
        skip("on this server the Bloom filter is off with several databases");
    }
    does
}

/// A server whose Bloom filter is in use.
pub fn with_bloom(settings: &[&str]) -> Server {
    Server::with(&[&[bloom_on()], settings].concat())
}

pub fn load_module(client: &mut Client) {
    client.run(cmd!("MODULE", "LOAD", module().to_str().unwrap()));
}

#[track_caller]
pub fn wait_for_bloom(client: &mut Client) {
    client.wait_for_background_work();
    assert_eq!(client.info("shorten", "shorten_bloom_state"), "ready");
}

pub fn start_rebuild(client: &mut Client) {
    let (_, rate): (String, String) = client.get("CONFIG GET shorten.bloom-error-rate");
    let other_rate = if rate == "0.002" { "0.003" } else { "0.002" };
    client.run(cmd!("CONFIG", "SET", "shorten.bloom-error-rate", other_rate));
}

/// Many links in one slot. It remembers every fiftieth code.
pub struct Crowd(Vec<String>);

impl Crowd {
    pub fn plant(client: &mut Client, tag: &str, count: usize) -> Self {
        let script = "local codes = {}
            for n = ARGV[1], ARGV[1] + 9999 do
                local code = redis.call('SHORTEN', KEYS[1] .. n)
                if n % 50 == 0 then codes[#codes + 1] = code end
            end
            return codes";
        let start = |first| cmd!("EVAL", script, 1, format!("{E}/{{{tag}}}/"), first);
        Self(client.batch::<Vec<String>>((0..count).step_by(10_000).map(start)).concat())
    }

    /// How many of them EXPAND does not find, each after the command `first`.
    pub fn hidden(&self, client: &mut Client, first: Option<&str>) -> usize {
        let ask = |code| first.map(|first| cmd!(first)).into_iter().chain([cmd!("EXPAND", code)]);
        let answers: Vec<Value> = client.batch(self.0.iter().flat_map(ask));
        answers.iter().filter(|answer| **answer == Value::Nil).count()
    }
}

/// Plain links `0`, `1`, … to `url(n)`, written the way any client could.
pub fn plant(client: &mut Client, count: usize) {
    let script =
        "for n = 0, ARGV[1] - 1 do redis.call('SET', 'link:{' .. n .. '}', ARGV[2] .. n) end";
    client.run(cmd!("EVAL", script, 0, count, url("")));
}

#[track_caller]
pub fn assert_planted(client: &mut Client, numbers: impl Iterator<Item = usize>) {
    // A script is ten times as fast as this client.
    let script = "for n in string.gmatch(ARGV[1], '%d+') do
            if redis.call('EXPAND', n) ~= ARGV[2] .. n then return n end
        end";
    let numbers = Vec::from_iter(numbers.map(|number| number.to_string())).join(" ");
    let hidden = client.optional_text(cmd!("EVAL", script, 0, numbers, url("")));
    assert_eq!(hidden, None, "this link is hidden");
}

/// The server's memory without its clients and its tables of keys. Valkey's tables keep a bucket of
/// a deleted key now and then, with or without a module.
pub fn used_memory(client: &mut Client) -> i64 {
    let stats: HashMap<String, Value> = client.get("MEMORY STATS");
    let bytes = |name| redis::from_redis_value_ref::<i64>(&stats[name]).unwrap();
    let tables: HashMap<String, i64> = redis::from_redis_value_ref(&stats["db.0"]).unwrap();
    bytes("total.allocated") - bytes("clients.normal") - tables.values().sum::<i64>()
}

pub fn keys(client: &mut Client) -> Vec<String> {
    let mut keys: Vec<String> = client.get("KEYS *");
    keys.sort();
    keys
}

/// One use of every writing command; the durability, permission and cluster tests run them all.
/// `native` fails if a writing command is missing, so a new one joins those tests here.
pub fn writes() -> Vec<String> {
    let mut lines: Vec<String> =
        STRATEGIES.iter().map(|name| format!("SHORTEN {E}/{name} USING {name}")).collect();
    lines.extend([
        format!("SHORTEN {E}/deduped USING counter DEDUPE"),
        format!("SHORTEN {E}/fresh FRESH"),
        format!("SHORTEN {E}/secret MAXVISITS 3 EX 5000"),
        format!("SHORTEN.ALIAS docs {E}/old TITLE Guide TAG a TAG b EX 9000 MAXVISITS 100"),
        format!("SHORTEN.RESTORE plain {E}/plain PLAIN VISITS 7"),
        format!("SHORTEN.RESTORE forced {E}/forced PLAIN"),
        format!("SHORTEN.ALIAS later {E}/later NOTBEFORE 4000000000"),
        format!("SHORTEN.ALIAS gone {E}/gone"),
        format!("SHORTEN.ALIAS purged {E}/purged EX 9000"),
        "SHORTEN.VISIT docs VISITOR ann REFERRER a.example BROWSER Firefox COUNTRY fr".into(),
        "SHORTEN.VISIT docs BOT".into(),
        "SHORTEN.REDIRECT docs CONFIRM spent QUERY a=1 PATH /b LANGUAGES fr COUNTRY fr".into(),
        "SHORTEN.REDIRECT plain ADDRESS 192.0.2.1 AGENT curl REFERER https://a.example/".into(),
        "SHORTEN.VISIT plain VISITOR bob".into(),
        "SHORTEN.VISIT purged VISITOR bob".into(),
        format!("SHORTEN.EDIT docs URL {E}/new CLEAR TITLE PX 8000000"),
        "SHORTEN.EDIT purged CLEAR EX".into(),
        "SHORTEN.EDIT forced FORCE DISABLE".into(),
        "SHORTEN.DEL gone".into(),
        "SHORTEN.DEL purged PURGE".into(),
        format!("SHORTEN.ALIAS erased {E}/erased TITLE Private"),
        "SHORTEN.DEL erased ERASE".into(),
        format!("SHORTEN.CREATE sms-1 {E}/sms MAXVISITS 2 EX 7000"),
        format!("SHORTEN.CREATE sms-2 {E}/sms ENCODING base32 TAG campaign"),
        // The braces put an id in the slot of a chosen code.
        format!("SHORTEN.RESTORE a+b= {E}/restored NX ID {{a+b=}}1 EX 9000"),
        "SHORTEN.EDIT a+b= EX 8000".into(),
        format!("SHORTEN.RESTORE spent {E}/spent ID {{spent}}1 EX 9000"),
        "SHORTEN.DEL spent".into(),
        format!("SHORTEN.ALIAS sale {E}/sale TARGET device:ios {E}/app TARGET language:fr {E}/fr"),
        "SHORTEN.VISIT sale DEVICE ios LANGUAGE fr WITHSTATUS".into(),
        format!("SHORTEN.EDIT sale NOTAFTER 1000 FALLBACK {E}/over"),
        format!("SHORTEN.ALIAS a/b {E}/a NOCASE EXACT PASSWORD sesame TARGET share:50 {E}/b"),
        "SHORTEN.REDIRECT a/b TYPED A/B PASSWORD sesame DEVICE linux".into(),
        "SHORTEN.LEASE 10".into(),
    ]);
    lines.extend(outgrowing_visits("a+b="));
    lines
}

/// The last of these turns a link's statistics into a hash and a HyperLogLog.
pub fn outgrowing_visits(code: &str) -> [String; 3] {
    ["a", "b", "c"].map(|letter| {
        let name = letter.repeat(60);
        format!(
            "SHORTEN.VISIT {code} VISITOR {letter} REFERRER {name} BROWSER {name} COUNTRY {name}"
        )
    })
}

/// How many codes [`writes`] leaves.
pub const WRITTEN_CODES: usize = 22;

/// Links of every kind, and what each reading command says of them.
pub struct Specimens {
    questions: Vec<Cmd>,
    answers: Vec<Value>,
}

impl Specimens {
    pub fn create(client: &mut Client) -> Self {
        client.batch::<Value>(writes());
        let codes = scan(client, "COUNT 1000");
        assert_eq!(codes.len(), WRITTEN_CODES);
        let mut questions = vec![
            cmd!("SHORTEN.LOOKUP", format!("{E}/deduped"), "USING", "counter"),
            cmd!("SHORTEN.FIND", "sms-1"),
            cmd!("SHORTEN.REDIRECT_RO", "docs", "TOKEN", "spent"),
        ];
        for code in codes {
            let reads = ["EXPAND", "SHORTEN.REDIRECT_RO", "SHORTEN.INFO", "SHORTEN.STATS"];
            questions.extend(reads.map(|name| cmd!(name, code)));
        }
        Self { answers: client.batch(questions.clone()), questions }
    }

    #[track_caller]
    pub fn assert_on(&self, client: &mut Client) {
        assert_eq!(client.batch::<Value>(self.questions.clone()), self.answers);
    }

    /// Also once the Bloom filter has been rebuilt.
    #[track_caller]
    pub fn assert_now_and_later(&self, client: &mut Client) {
        self.assert_on(client);
        wait_for_bloom(client);
        self.assert_on(client);
    }
}

/// Runs `step` on a thread until it is stopped or returns false.
pub struct Load<T> {
    stop: Arc<AtomicBool>,
    steps: Arc<AtomicUsize>,
    thread: JoinHandle<T>,
}

impl<T: Send + 'static> Load<T> {
    pub fn start(
        mut state: T,
        mut step: impl FnMut(&mut T, usize) -> bool + Send + 'static,
    ) -> Self {
        let (stop, steps) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
        let shared = (stop.clone(), steps.clone());
        let thread = thread::spawn(move || {
            while !shared.0.load(Relaxed) && step(&mut state, shared.1.load(Relaxed)) {
                shared.1.fetch_add(1, Relaxed);
            }
            state
        });
        Self { stop, steps, thread }
    }

    pub fn wait_for_steps(&self, count: usize) {
        let goal = self.steps.load(Relaxed) + count;
        wait_until("the load has run", || {
            self.steps.load(Relaxed) >= goal || self.thread.is_finished()
        });
    }

    pub fn finish(self) -> T {
        self.stop.store(true, Relaxed);
        self.thread.join().expect("the load saw only right answers")
    }
}

/// What `clients` clients got when each ran `action` at the same moment.
pub fn at_once<T: Send>(
    server: &Server,
    clients: usize,
    action: impl Fn(&mut Client, usize) -> T + Sync,
) -> Vec<T> {
    let barrier = std::sync::Barrier::new(clients);
    thread::scope(|scope| {
        let spawn = |number| {
            let (mut client, barrier, action) = (server.client(), &barrier, &action);
            scope.spawn(move || {
                barrier.wait();
                action(&mut client, number)
            })
        };
        let threads: Vec<_> = (0..clients).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{out}\n{errors}");
    out.into()
}

pub fn python_script(name: &str) -> Command {
    let mut command = Command::new(python());
    command.arg(repository().join("tests/clients").join(name));
    command
}

pub fn redis_cli() -> Command {
    Command::new(std::env::var_os("REDIS_CLI").unwrap_or("redis-cli".into()))
}

/// The first `count` codes that `SHORTEN url` tries. It leaves a foreign list at each.
pub fn block_candidates(client: &mut Client, command: &str, count: usize) -> Vec<String> {
    let block = |_| {
        let code = client.text(command);
        client.run(format!("DEL link:{{{code}}}"));
        client.run(format!("RPUSH link:{{{code}}} foreign"));
        code
    };
    (0..count).map(block).collect()
}

/// The codes of a whole iteration.
pub fn scan(client: &mut Client, options: &str) -> BTreeSet<String> {
    let (mut cursor, mut codes) = (0, BTreeSet::new());
    loop {
        let (next, page): (u64, Vec<String>) =
            client.get(format!("SHORTEN.SCAN {cursor} {options}"));
        codes.extend(page);
        cursor = next;
        if cursor == 0 {
            return codes;
        }
    }
}

/// How the clock of the faulty module runs.
#[derive(Clone, Copy)]
pub enum Clock {
    Real,
    /// No time limit is ever reached.
    Stopped,
    /// Ten microseconds pass between two readings.
    Stepping,
    /// Each slice of background work is over before its first step.
    Racing,
}

impl Clock {
    pub fn command(self) -> &'static str {
        match self {
            Self::Real => "SHORTEN.FAULT CLOCK",
            Self::Stopped => "SHORTEN.FAULT CLOCK COUNT 0",
            Self::Stepping => "SHORTEN.FAULT CLOCK COUNT 10",
            Self::Racing => "SHORTEN.FAULT CLOCK COUNT 1000",
        }
    }

    /// A server with this clock.
    pub fn server(self, settings: &[&str]) -> Server {
        let server = Server::custom(Some(faulty_module()), settings);
        server.client().run(self.command());
        server
    }
}

/// A link to a host that [`Takedown::apply`] denies, and the rest of a policy.
pub struct Takedown;

impl Takedown {
    pub const LINK: &str = "SET link:{phish} https://www.bad.example/";
    pub const POLICY: [&str; 4] = [
        "SHORTEN.POLICY ADD deny-hosts bad.example",
        "SHORTEN.POLICY SET max-links full=0",
        "SHORTEN.POLICY ADD ns-allow-hosts acme=acme.example",
        "SHORTEN.POLICY ADD base-url https://s.example/",
    ];

    pub fn apply(client: &mut Client) {
        client.batch::<Value>(Self::POLICY);
    }

    /// On a server that has the link.
    #[track_caller]
    pub fn assert_holds(client: &mut Client) {
        assert_eq!(client.optional_text("EXPAND phish"), None);
        assert_eq!(client.entry::<String>("SHORTEN.INFO phish", "status"), "blocked");
        let short_url: String = client.entry("SHORTEN.INFO phish FULL", "short_url");
        assert_eq!(short_url, "https://s.example/phish");
        client.refuses(format!("SHORTEN.LOOKUP {E}/{{phish}} NS acme"), "DENIED", "ns-allow-hosts");
        assert!(client.info("shorten", "shorten_quota_full").contains("max=0"));
    }
}

pub fn policy_keys(client: &mut Client) -> Vec<String> {
    client.get("KEYS link:@*")
}

#[track_caller]
pub fn wait_for_policy_state(client: &mut Client, state: &str) {
    wait_until(state, || client.info("shorten", "shorten_policy_state") == state);
}
