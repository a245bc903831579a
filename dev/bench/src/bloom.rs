//! What the Bloom filter gains and costs: two servers with the same links, one with it off.

use shorten_testkit::module;

use crate::owned::{App, Measurement};
use crate::report::Samples;
use crate::throughput::LEGEND;
use crate::workbench::LINK;

const MEASUREMENTS: [Measurement; 4] = [
    ("EXPAND miss", |app| app.bench.measure_read("EXPAND", false)),
    ("EXPAND hit", |app| app.measure_expand()),
    ("new SHORTEN", |app| app.bench.measure_creating(&["SHORTEN"], &[], LINK)),
    ("CREATE", |app| app.measure_create()),
];

pub fn run(links: usize, rounds: u32) {
    let [mut on, mut off] = ["yes", "no"].map(|setting| {
        let mut app = App::start(Some(module()), links);
        app.bench.client.run(format!("CONFIG SET shorten.bloom {setting}"));
        app.fill(links);
        app.finish_filling();
        app
    });
    let bytes = on.bench.client.stat("bloom_bytes") as f64 / links as f64;
    let mut samples = Samples::default();
    for _ in 0..rounds {
        for (name, measure) in MEASUREMENTS {
            samples.add(name, measure(&mut on));
            samples.add(&format!("{name}, off"), measure(&mut off));
        }
    }
    println!("\n{}, the Bloom filter of {links} links, {bytes:.1} bytes each", on.bench.release());
    println!("pipelined, {LEGEND}");
    for (name, _) in MEASUREMENTS {
        println!("{}", samples.comparison(name, &format!("{name}, off")));
    }
}
