//! Server CPU of SHORTEN and EXPAND. The baselines are the server's commands, a Lua script, and the
//! floor: a module that makes the same API calls and nothing else.

use shorten_testkit::cmd;

use crate::report::Samples;
use crate::throughput::LEGEND;
use crate::workbench::{BATCH, CONTROL, Cost, LINK, Workbench, key};

const RATIOS: [(&str, &str); 14] = [
    ("EXPAND hit", "GET hit"),
    ("floor's EXPAND hit", "floor's GET hit"),
    ("EXPAND hit", "floor's EXPAND hit"),
    ("EXPAND by key", "GET hit"),
    ("floor's EXPAND by key", "floor's GET hit"),
    ("EXPAND miss", "GET miss"),
    ("floor's EXPAND miss", "floor's GET miss"),
    ("new SHORTEN", "SET NX"),
    ("floor's new SHORTEN", "floor's SET NX"),
    ("new SHORTEN", "floor's new SHORTEN"),
    ("new SHORTEN", "new Lua"),
    ("floor's new SHORTEN", "new Lua"),
    ("repeated SHORTEN", "repeated Lua"),
    ("repeated SHORTEN", "refused SET NX"),
];

/// With several clients, nothing is pipelined.
pub fn run(bench: &mut Workbench, clients: usize, rounds: u32) {
    let mut second_server = bench.second_server();
    let mut samples = Samples::default();
    bench.clients = clients;
    second_server.clients = clients;
    let script = bench.client.text(cmd!("SCRIPT", "LOAD", include_str!("baseline.lua")));
    let lua = ["EVALSHA", &script, "0"];
    for _ in 0..rounds {
        samples.add("repeated Lua", repeated_lua(bench, &lua));
        samples.add("repeated SHORTEN", repeated(bench, |_, url| vec!["SHORTEN", url]));
        samples.add("refused SET NX", repeated(bench, |key, url| vec!["SET", key, url, "NX"]));
        samples.add("new Lua", bench.measure_creating(&lua, &[], CONTROL));
        for (name, measure) in ON_BOTH {
            samples.add(name, measure(bench));
            samples.add(&format!("floor's {name}"), measure(&mut second_server));
        }
    }
    bench.clients = 1;

    let mode = if clients > 1 { format!("{clients} clients") } else { "pipelined".into() };
    println!("\n{} links, {mode}, {LEGEND}", bench.codes.len());
    for (subject, baseline) in RATIOS {
        println!("{}", samples.comparison(subject, baseline));
    }
}

type Measurement = (&'static str, fn(&mut Workbench) -> Cost);

const ON_BOTH: &[Measurement] = &[
    ("new SHORTEN", |bench| bench.measure_creating(&["SHORTEN"], &[], LINK)),
    ("GET miss", |bench| bench.measure_read("GET", false)),
    ("EXPAND miss", |bench| bench.measure_read("EXPAND", false)),
    ("EXPAND by key", |bench| bench.measure_read_by(true, "EXPAND", true)),
    ("EXPAND hit", |bench| bench.measure_read("EXPAND", true)),
    ("GET hit", |bench| bench.measure_read("GET", true)),
    ("SET NX", |bench| bench.measure_new_keys(&["NX"]).0),
];

/// `command` gets the key and the URL of a link that exists.
fn repeated(bench: &mut Workbench, command: for<'a> fn(&'a str, &'a str) -> Vec<&'a str>) -> Cost {
    bench.measure(|bench, batch| {
        let link = bench.some_link();
        batch.push(&command(&key(LINK, &bench.codes[link]), &bench.urls.nth(link)));
    })
}

fn repeated_lua(bench: &mut Workbench, lua: &[&str]) -> Cost {
    let urls: Vec<String> = (0..BATCH).map(|_| bench.new_url()).collect();
    let mut pass = || {
        let mut urls = urls.iter();
        bench.measure(|_, batch| {
            batch.push(&[lua, &[urls.next().expect("one for each command")]].concat())
        })
    };
    let _first = pass();
    let second = pass();
    bench.delete(second.replies.iter().map(|code| key(CONTROL, code)));
    second
}
