//! What it costs to get a Bloom filter while links arrive, and after MODULE LOAD.

use shorten_testkit::module;

use crate::report::{Samples, spread};
use crate::throughput::LEGEND;
use crate::workbench::{CONTROL, Workbench, key};

pub fn run(bench: &mut Workbench, rounds: u32) {
    let links = bench.codes.len();
    let mut samples = Samples::default();
    let mut indexing = Vec::new();
    for _ in 0..bench.rounds_over_all_links(rounds) {
        bench.client.run("FLUSHALL SYNC");
        let set = bench.bulk(links, |bench, batch, n| {
            batch.push(&["SET", &key(CONTROL, &bench.codes[n]), &bench.urls.nth(n), "NX"]);
        });
        bench.client.run("FLUSHALL SYNC");
        samples.add(
            "filling by SHORTEN",
            bench.bulk(links, |bench, batch, n| batch.push(&["SHORTEN", &bench.urls.nth(n)])),
        );
        samples.add("filling by SET NX", set);

        bench.client.run("MODULE UNLOAD shorten");
        let before = bench.cpu_micros();
        bench.load_module(module());
        bench.wait_for_background_work();
        indexing.push((bench.cpu_micros() - before) / links as f64);
    }
    println!(
        "\n{links} links, {LEGEND}\n{}",
        samples.comparison("filling by SHORTEN", "filling by SET NX")
    );
    println!("  {:<50} {}", "server CPU to index after MODULE LOAD, µs a link", spread(&indexing));
}
