//! Server CPU for the strategies, SHORTEN.CREATE and visits, pipelined.

use shorten_core::mint::strategy::{self, CodeSource};
use shorten_testkit::cmd;

use crate::report::Samples;
use crate::wire::EncodedPipeline;
use crate::workbench::{CONTROL, LINK, Workbench, key};

pub const LEGEND: &str =
    "throughput by server CPU: median of the rounds (middle half), then the cost of each";

pub fn strategies(bench: &mut Workbench, rounds: u32) {
    let script = bench.client.text(cmd!("SCRIPT", "LOAD", include_str!("baseline.lua")));
    let mut variants: Vec<Vec<&str>> =
        strategy::ALL.iter().map(|strategy| vec!["USING", strategy.name]).collect();
    let first_ids =
        strategy::ALL.iter().find(|strategy| matches!(strategy.source, CodeSource::Ids(_)));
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
        println!("{}  {:4.0} bytes", samples.comparison(&name, "Lua"), samples.median_bytes(&name));
    }
}

pub fn create(bench: &mut Workbench, rounds: u32) {
    let script = bench.client.text(cmd!("SCRIPT", "LOAD", include_str!("create.lua")));
    let variants =
        [("Lua", &["EVALSHA", &script, "0"][..], CONTROL), ("CREATE", &["SHORTEN.CREATE"], LINK)];
    let mut samples = Samples::default();
    let url = bench.new_url();
    for _ in 0..rounds {
        for (name, start, prefix) in variants {
            let mut pass = || {
                let mut ids = (0..).map(|n| format!("message-{n:08}"));
                bench.measure(|_, batch| {
                    batch.push(&[start, &[&ids.next().unwrap_or_default(), &url]].concat())
                })
            };
            let new = pass();
            let repeated = pass();
            assert_eq!(new.replies, repeated.replies);
            let id_keys: Vec<String> = bench.client.get("KEYS *:id:*");
            bench.delete(new.replies.iter().map(|code| key(prefix, code)).chain(id_keys));
            samples.add(&format!("new {name}"), new);
            samples.add(&format!("repeated {name}"), repeated);
        }
    }
    println!("\nSHORTEN.CREATE, {LEGEND}");
    println!(
        "{}  {:4.0} bytes",
        samples.comparison("new CREATE", "new Lua"),
        samples.median_bytes("new CREATE")
    );
    println!("{}", samples.comparison("repeated CREATE", "repeated Lua"));
}

pub fn visits(bench: &mut Workbench, rounds: u32) {
    let first = bench
        .bulk(bench.codes.len(), |bench, batch, n| batch.push(&["SHORTEN.VISIT", &bench.codes[n]]));
    let mut visitor = 0_u32;
    // As the gateway sends it. The visitor is new each time, so the HyperLogLog is written.
    let mut in_full = |bench: &mut Workbench, batch: &mut EncodedPipeline, link: usize| {
        visitor += 1;
        let details = "BROWSER Chrome REFERRER news.example.org WITHSTATUS DEVICE desktop LANGUAGE en-US COUNTRY FR";
        let start = ["SHORTEN.VISIT", &bench.codes[link], "VISITOR", &visitor.to_string()];
        batch.push(&Vec::from_iter(start.into_iter().chain(details.split(' '))));
    };
    let mut samples = Samples::default();
    for _ in 0..rounds {
        samples.add("GET hit", bench.measure_read("GET", true));
        samples.add("bare VISIT", bench.measure_read("SHORTEN.VISIT", true));
    }
    let first_in_full = bench.bulk(bench.codes.len(), &mut in_full);
    for _ in 0..rounds {
        samples.add("GET hit again", bench.measure_read("GET", true));
        samples.add(
            "full VISIT",
            bench.measure(|bench, batch| {
                let link = bench.some_link();
                in_full(bench, batch, link);
            }),
        );
    }
    println!("\nvisits, {LEGEND}");
    println!(
        "{}\n{}",
        samples.comparison("bare VISIT", "GET hit"),
        samples.comparison("full VISIT", "GET hit again")
    );
    println!("  a link's first bare visit: {:.2} µs, {:.0} bytes", first.micros, first.bytes);
    println!(
        "  then its first full one: {:.2} µs, {:.0} bytes",
        first_in_full.micros, first_in_full.bytes
    );

    for suffix in [":stats", ":visitors"] {
        let keys: Vec<String> = bench.codes.iter().map(|code| key(LINK, code) + suffix).collect();
        bench.delete(keys.into_iter());
    }
}
