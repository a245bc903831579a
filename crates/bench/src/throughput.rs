//! Server CPU for each pipelined command, against the server's own commands.

use shorten_core::mint::strategy::{self, Source};
use shorten_testkit::cmd;

use crate::report::{Samples, quotients, spread};
use crate::workbench::{CONTROL, Cost, LINK, Workbench, key};

const LEGEND: &str =
    "throughput by server CPU: median of the rounds (middle half), then the cost of each";

const CORE_RATIOS: [(&str, &str); 11] = [
    ("new SHORTEN", "new Lua"),
    ("new SHORTEN", "SET NX"),
    ("repeated SHORTEN", "repeated Lua"),
    ("repeated SHORTEN", "refused SET NX"),
    ("EXPAND hit", "GET hit"),
    ("EXPAND miss", "GET miss"),
    ("EXPAND hit, no filter", "GET hit, no filter"),
    ("EXPAND miss, no filter", "GET miss, no filter"),
    ("unrelated GET", "no module GET"),
    ("unrelated SET", "no module SET"),
    ("unrelated SET NX", "no module SET NX"),
];

/// It leaves the Bloom filter off.
pub fn core(benches: &mut [Workbench], rounds: u32) {
    let mut samples: Vec<Samples> = benches.iter().map(|_| Samples::default()).collect();
    // Two passes, so that the Bloom filter need not be built again in every round.
    for (bloom, round) in [("yes", round_with_filter as Round), ("no", round_without_filter)] {
        switch_filter(benches, bloom);
        for _ in 0..rounds {
            benches.iter_mut().zip(&mut samples).for_each(|(bench, samples)| round(bench, samples));
        }
    }

    for (index, bench) in benches.iter().enumerate() {
        println!("\n{} links, {LEGEND}", bench.codes.len());
        for (subject, baseline) in CORE_RATIOS {
            print!("{}", samples[index].line(subject, baseline));
            if index > 0 {
                let [here, first] =
                    [index, 0].map(|index| samples[index].ratios(subject, baseline));
                print!("  {} of the first size's", spread(&quotients(&here, &first)));
            }
            println!();
        }
    }
}

type Round = fn(&mut Workbench, &mut Samples);

fn switch_filter(benches: &mut [Workbench], bloom: &str) {
    benches
        .iter_mut()
        .for_each(|bench| bench.client.run(cmd!("CONFIG", "SET", "shorten.bloom", bloom)));
}

/// Each subject runs next to its baseline.
fn round_with_filter(bench: &mut Workbench, samples: &mut Samples) {
    let script = bench.client.text(cmd!("SCRIPT", "LOAD", include_str!("baseline.lua")));
    let lua = ["EVALSHA", &script, "0"];
    samples.add("repeated Lua", repeated_lua(bench, &lua));
    samples.add(
        "repeated SHORTEN",
        bench.measure(|bench, batch| batch.push(&["SHORTEN", &bench.urls.nth(bench.some_link())])),
    );
    samples.add("refused SET NX", set_existing(bench, &["NX"]));
    samples.add("new Lua", bench.measure_creating(&lua, &[], CONTROL));
    samples.add("new SHORTEN", bench.measure_creating(&["SHORTEN"], &[], LINK));
    samples.add("SET NX", bench.measure_set_nx());
    samples.add("EXPAND miss", bench.measure_read("EXPAND", false));
    samples.add("GET miss", bench.measure_read("GET", false));
    samples.add("EXPAND hit", bench.measure_read("EXPAND", true));
    samples.add("GET hit", bench.measure_read("GET", true));
}

fn round_without_filter(bench: &mut Workbench, samples: &mut Samples) {
    samples.add("GET miss, no filter", bench.measure_read("GET", false));
    samples.add("EXPAND miss, no filter", bench.measure_read("EXPAND", false));
    samples.add("GET hit, no filter", bench.measure_read("GET", true));
    samples.add("EXPAND hit, no filter", bench.measure_read("EXPAND", true));
    // The module still hears of every command and every new key.
    unrelated(bench, samples, "unrelated");
    bench.client.run("MODULE UNLOAD shorten");
    unrelated(bench, samples, "no module");
    bench.load_module();
    bench.client.run("CONFIG SET shorten.bloom no");
}

fn unrelated(bench: &mut Workbench, samples: &mut Samples, label: &str) {
    samples.add(&format!("{label} SET NX"), bench.measure_set_nx());
    samples.add(&format!("{label} SET"), set_existing(bench, &[]));
    samples.add(&format!("{label} GET"), bench.measure_read("GET", true));
}

fn set_existing(bench: &mut Workbench, options: &[&str]) -> Cost {
    bench.measure(|bench, batch| {
        let link = bench.some_link();
        batch.push(
            &[&["SET", &key(LINK, &bench.codes[link]), &bench.urls.nth(link)], options].concat(),
        );
    })
}

fn repeated_lua(bench: &mut Workbench, lua: &[&str]) -> Cost {
    let urls: Vec<String> = (0..crate::workbench::BATCH).map(|_| bench.new_url()).collect();
    let mut pass = || {
        let mut urls = urls.iter();
        bench.measure(|_, batch| {
            batch.push(&[lua, &[urls.next().expect("one for each command")]].concat())
        })
    };
    let (_first, second) = (pass(), pass());
    bench.delete(second.replies.iter().map(|code| key(CONTROL, code)));
    second
}

pub fn strategies(bench: &mut Workbench, rounds: u32) {
    let script = bench.client.text(cmd!("SCRIPT", "LOAD", include_str!("baseline.lua")));
    let mut variants: Vec<Vec<&str>> =
        strategy::ALL.iter().map(|strategy| vec!["USING", strategy.name]).collect();
    let first_ids = strategy::ALL.iter().find(|strategy| matches!(strategy.source, Source::Ids(_)));
    variants.extend(first_ids.map(|strategy| vec!["USING", strategy.name, "DEDUPE"]));
    variants.push(vec!["FRESH"]);

    let mut samples = Samples::default();
    for _ in 0..rounds {
        samples.add("Lua", bench.measure_creating(&["EVALSHA", &script, "0"], &[], CONTROL));
        for options in &variants {
            samples.add(&options.join(" "), bench.measure_creating(&["SHORTEN"], options, LINK));
            if options.contains(&"DEDUPE") {
                let reverse_keys: Vec<String> = bench.client.get("KEYS *:url:*");
                bench.delete(reverse_keys.into_iter());
            }
        }
    }
    println!("\nstrategies, {LEGEND}, and bytes per link outside the hash table's array");
    for name in variants.iter().map(|options| options.join(" ")) {
        println!("{}  {:4.0} bytes", samples.line(&name, "Lua"), samples.bytes(&name));
    }
}

pub fn visits(bench: &mut Workbench, rounds: u32) {
    let first = bench
        .bulk(bench.codes.len(), |bench, batch, n| batch.push(&["SHORTEN.VISIT", &bench.codes[n]]));
    let mut samples = Samples::default();
    for _ in 0..rounds {
        samples.add("GET hit", bench.measure_read("GET", true));
        samples.add("bare VISIT", bench.measure_read("SHORTEN.VISIT", true));
    }
    println!("\nvisits, {LEGEND}");
    println!("{}", samples.line("bare VISIT", "GET hit"));
    println!("  a link's first bare visit: {:.2} µs, {:.0} bytes", first.micros, first.bytes);

    let keys: Vec<String> = bench.codes.iter().map(|code| key(LINK, code) + ":stats").collect();
    bench.delete(keys.into_iter());
}
