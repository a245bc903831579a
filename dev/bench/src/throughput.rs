//! Server CPU for the strategies, pipelined.

use shorten_core::mint::strategy::{self, CodeSource};
use shorten_testkit::cmd;

use crate::report::Samples;
use crate::workbench::{CONTROL, LINK, Workbench};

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
