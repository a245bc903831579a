//! What a million denied hosts cost EXPAND, and other clients while their file is replaced.

use std::fs;
use std::path::Path;
use std::time::Duration;

use shorten_testkit::{cmd, module};

use crate::report::Samples;
use crate::stall::watch;
use crate::urls::Urls;
use crate::workbench::Workbench;

const HOSTS: usize = 1_000_000;

pub fn run(links: usize, rounds: u32) {
    // Each link has a host of its own, so that its lookups miss the processor's caches.
    let urls =
        (0..links).map(|n| format!("https://www.site-{n:07}.example/articles/2024/a-page-title"));
    let urls = Urls::Listed(urls.collect());
    let mut bench = Workbench::fill(&urls, links);
    let mut samples = Samples::default();
    compare(&mut bench, &mut samples, "no denied hosts", rounds);

    let file = bench.server.directory().join("denied");
    write_feed(&file, "first");
    bench.client.run("MODULE UNLOAD shorten");
    let [module, path] = [module(), &file].map(Path::to_string_lossy);
    bench.client.run(cmd!("MODULE", "LOADEX", &*module, "CONFIG", "shorten.deny-file", &*path));
    compare(&mut bench, &mut samples, "1M denied hosts", rounds);

    println!("\nEXPAND hits with deny-existing on and off, throughput by server CPU");
    for lists in ["no denied hosts", "1M denied hosts"] {
        println!("{}", samples.comparison(&format!("{lists}, on"), &format!("{lists}, off")));
    }

    println!("\nround trips of another client");
    let before = bench.client.info("shorten", "shorten_policy_fingerprint");
    write_feed(&file, "second");
    let label = "replacing the deny file";
    let duration = watch(&mut bench, label, |bench, _| {
        bench.client.info("shorten", "shorten_policy_fingerprint") != before
    });
    watch(&mut bench, "for comparison, at rest", |_, spent| {
        spent >= duration.max(Duration::from_secs(1))
    });
    let longest = bench.client.stat("deny_file_longest_slice_us");
    println!("  its longest slice, by the wall clock: {longest} µs");
}

fn compare(bench: &mut Workbench, samples: &mut Samples, lists: &str, rounds: u32) {
    for _ in 0..rounds {
        for (value, state) in [("yes", "on"), ("no", "off")] {
            bench.client.run(cmd!("CONFIG", "SET", "shorten.deny-existing", value));
            samples.add(&format!("{lists}, {state}"), bench.measure_read("EXPAND", true));
        }
    }
}

fn write_feed(file: &Path, name: &str) {
    let feed: String = (0..HOSTS).map(|n| format!("0.0.0.0 {name}-{n:07}.example\n")).collect();
    let draft = file.with_extension("new");
    fs::write(&draft, feed).and_then(|()| fs::rename(draft, file)).expect("the folder is writable");
}
