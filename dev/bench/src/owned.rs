//! Links as apps make them: a long URL, an id, a tag and an end date, and visits with all details.
//! The baselines are the floor, and the same job done by hand on a server without modules.

use std::net::Ipv4Addr;

use shorten_testkit::{floor, module};

use crate::report::Samples;
use crate::throughput::LEGEND;
use crate::urls::Urls;
use crate::wire::EncodedPipeline;
use crate::workbench::{BATCH, Cost, LINK, Workbench, key};

const RATIOS: [(&str, &str); 13] = [
    ("EXPAND", "floor's EXPAND"),
    ("EXPAND", "EXPAND by hand"),
    ("CREATE", "floor's CREATE"),
    ("CREATE", "CREATE by hand"),
    ("CREATE", "SET NX"),
    ("floor's CREATE", "SET NX"),
    ("VISIT", "floor's VISIT"),
    ("VISIT", "VISIT by hand"),
    ("floor's VISIT", "VISIT by hand"),
    ("hot VISIT", "hot VISIT by hand"),
    ("floor's EXPAND", "EXPAND by hand"),
    ("REDIRECT", "VISIT"),
    ("hot REDIRECT", "hot VISIT"),
];
pub const END: &str = "4000000000";
const AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) \
    Chrome/140.0.0.0 Safari/537.36";
/// As many as a top list holds.
const NAMES: usize = 50;

pub type Measurement = (&'static str, fn(&mut App) -> Cost);

/// One server, and the way in which an app uses it.
pub struct App<'a> {
    pub bench: Workbench<'a>,
    is_by_hand: bool,
    /// Whether a visit is a `SHORTEN.REDIRECT`, with the headers of a browser.
    redirects: bool,
    /// While it is, a cost includes the work that is left to the background.
    is_filling: bool,
    visitors: usize,
}

pub fn run(links: usize, rounds: u32) {
    let [mut ours, mut least, mut by_hand] =
        [Some(module()), Some(floor()), None].map(|module| App::start(module, links));
    println!("\n{}, {links} owned links of 123 bytes", ours.bench.release());
    let set = by_hand.bench.bulk(links, |_, batch, n| set_url(batch, n)).bytes;
    by_hand.bench.client.run("FLUSHALL SYNC");
    for (name, app) in [("ours", &mut ours), ("floor", &mut least), ("by hand", &mut by_hand)] {
        let new = app.fill(links).bytes;
        let visited = new + app.visit(links, |_, n| (n, 0)).bytes;
        let [once, later] = [new, visited].map(|bytes| format!("{bytes:.0} ({:.2})", bytes / set));
        println!(
            "  bytes per link (and / SET's {set:.0}), {name}: {once}, after one visit {later}"
        );
        app.finish_filling();
        // The first link is the hot one.
        app.visit(BATCH, |_, n| (0, n));
    }

    // With a tenant, a click's site has to be looked up.
    ours.bench
        .client
        .run("SHORTEN.POLICY ADD base-url https://s.example.com/ t=https://t.example/");
    let mut samples = Samples::default();
    for _ in 0..rounds {
        let jobs: [Measurement; 4] = [
            ("EXPAND", |app| app.measure_expand()),
            ("CREATE", |app| app.measure_create()),
            ("VISIT", |app| app.visit(BATCH, |bench, _| (bench.some_link(), 0))),
            ("hot VISIT", |app| app.visit(BATCH, |_, n| (0, n))),
        ];
        for (name, job) in jobs {
            samples.add(name, job(&mut ours));
            if name.ends_with("VISIT") {
                ours.redirects = true;
                samples.add(&name.replace("VISIT", "REDIRECT"), job(&mut ours));
                ours.redirects = false;
            }
            samples.add(&format!("floor's {name}"), job(&mut least));
            samples.add(&format!("{name} by hand"), job(&mut by_hand));
        }
        let numbers = links..links + BATCH;
        samples.add(
            "SET NX",
            by_hand.bench.run(BATCH, false, |_, batch, n| set_url(batch, links + n)),
        );
        by_hand.bench.delete(numbers.map(|number| key(LINK, &code(number))));
    }
    println!("pipelined, {LEGEND}");
    for (subject, baseline) in RATIOS {
        println!("{}", samples.comparison(subject, baseline));
    }
    for (name, module) in [("ours", Some(module())), ("by hand", None)] {
        let [first, hot] = App::start(module, BATCH).replicated_bytes();
        println!(
            "  replicated bytes, {name}: {first:.0} for a first visit, {hot:.0} for a hot one"
        );
    }
}

impl App<'_> {
    pub fn start(module: Option<&std::path::Path>, links: usize) -> Self {
        let bench = Workbench::start(module, &Urls::Generated, links);
        Self {
            bench,
            is_by_hand: module.is_none(),
            redirects: false,
            is_filling: true,
            visitors: 0,
        }
    }

    pub fn fill(&mut self, links: usize) -> Cost {
        let mut cost = self.create(0, links);
        self.bench.codes = std::mem::take(&mut cost.replies);
        cost
    }

    pub fn finish_filling(&mut self) {
        self.bench.make_room();
        self.is_filling = false;
    }

    pub fn measure_expand(&mut self) -> Cost {
        self.bench.measure_read(if self.is_by_hand { "GET" } else { "EXPAND" }, true)
    }

    pub fn measure_create(&mut self) -> Cost {
        let cost = self.create(self.bench.codes.len(), BATCH);
        let id_keys: Vec<String> = self.bench.client.get("KEYS *:id:another-*");
        assert_eq!((cost.replies.len(), id_keys.len()), (BATCH, BATCH));
        let links = cost.replies.iter().map(|code| key(LINK, code));
        self.bench.delete(links.flat_map(|link| [format!("{link}:rules"), link]).chain(id_keys));
        cost
    }

    /// The replies are the codes.
    fn create(&mut self, first: usize, count: usize) -> Cost {
        let id = |n| format!("{}-{n:08}", if first == 0 { "message" } else { "another" });
        if !self.is_by_hand {
            return self.bench.run(count, self.is_filling, |_, batch, n| {
                let url = url(first + n);
                batch.push(&["SHORTEN.CREATE", &id(n), &url, "TAG", "spring", "NOTAFTER", END]);
            });
        }
        let cost = self.bench.run(count, self.is_filling, |_, batch, n| {
            let code = code(first + n);
            batch.push(&["SET", &format!("{LINK}{{ids}}:id:{}", id(n)), &code, "NX"]);
            set_url(batch, first + n);
            batch.push(&["HSET", &(key(LINK, &code) + ":rules"), "tag", "spring", "notafter", END]);
        });
        Cost { replies: (first..first + count).map(code).collect(), ..cost.times(3.0) }
    }

    /// Each visitor is new. `choose` gives the link, and a number that picks the visitor's names.
    fn visit(&mut self, count: usize, choose: fn(&mut Workbench, usize) -> (usize, usize)) -> Cost {
        let cost = self.bench.run(count, self.is_filling, |bench, batch, n| {
            self.visitors += 1;
            let visitor = format!("{:020}", self.visitors);
            let (link, kind) = choose(bench, n);
            let [site, browser, country] = [1, 3, 7].map(|step| kind * step % NAMES);
            let referrer = format!("news{site}.example.org");
            let browser = format!("Chrome{browser}");
            let country = String::from_iter([country / 26, country % 26].map(letter));
            let code = &bench.codes[link];
            if self.redirects {
                let address = Ipv4Addr::from_bits((self.visitors as u32) << 8).to_string();
                let referer = format!("https://{referrer}/");
                let start =
                    ["SHORTEN.REDIRECT", code, "SITE", "s.example.com", "ADDRESS", &address];
                let headers = ["AGENT", AGENT, "REFERER", &referer, "LANGUAGES", "en-US,en;q=0.9"];
                let details = ["BROWSER", &browser, "COUNTRY", &country, "DEVICE", "desktop"];
                return batch.push(&[start, headers, details].concat());
            }
            if !self.is_by_hand {
                let start = ["SHORTEN.VISIT", code, "VISITOR", &visitor, "REFERRER", &referrer];
                let details = ["BROWSER", &browser, "COUNTRY", &country];
                let rest = ["DEVICE", "desktop", "LANGUAGE", "en-US", "WITHSTATUS"];
                return batch.push(&[&start[..], &details, &rest].concat());
            }
            let link = key(LINK, code);
            batch.push(&["GET", &link]);
            let names = [format!("r:{referrer}"), format!("b:{browser}"), format!("c:{country}")];
            for field in names.iter().map(String::as_str).chain(["visits", "20000"]) {
                batch.push(&["HINCRBY", &format!("{link}:stats"), field, "1"]);
            }
            batch.push(&["PFADD", &format!("{link}:visitors"), &visitor]);
        });
        assert_eq!(cost.replies.iter().filter(|reply| reply.len() == 123).count(), count);
        cost.times(if self.is_by_hand { 7.0 } else { 1.0 })
    }

    /// For a link's first visit, and for one to a link with full lists.
    fn replicated_bytes(mut self) -> [f64; 2] {
        self.bench.client.run("CONFIG SET appendonly yes auto-aof-rewrite-percentage 0");
        shorten_testkit::wait_until("the AOF is on", || {
            let info = self.bench.client.text("INFO persistence");
            info.contains("aof_rewrite_in_progress:0") && info.contains("aof_rewrite_scheduled:0")
        });
        self.fill(BATCH);
        self.visit(BATCH, |_, n| (0, n));
        let choices: [fn(&mut Workbench, usize) -> _; 2] = [|_, n| (n, 0), |_, n| (0, n)];
        choices.map(|choose| {
            let before = self.aof_bytes();
            self.visit(BATCH, choose);
            (self.aof_bytes() - before) / BATCH as f64
        })
    }

    fn aof_bytes(&mut self) -> f64 {
        self.bench.client.info("persistence", "aof_current_size").parse().expect("the AOF is on")
    }
}

pub fn url(number: usize) -> String {
    let page = "https://www.example.com/campaigns/spring/garden-furniture";
    format!("{page}?utm_source=newsletter&utm_medium=email&recipient={number:016}")
}

fn letter(number: usize) -> char {
    char::from(b'A' + number as u8)
}

fn code(number: usize) -> String {
    format!("{number:010}")
}

fn set_url(batch: &mut EncodedPipeline, number: usize) {
    batch.push(&["SET", &key(LINK, &code(number)), &url(number), "NX"]);
}
