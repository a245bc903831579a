//! The longest wait that another client sees while the Bloom filter is rebuilt.

use std::time::{Duration, Instant};

use crate::report::quantile;
use crate::workbench::{LINK, Workbench, key};

/// It removes most of the links, so it runs last.
pub fn run(bench: &mut Workbench) {
    println!("\n{} links, round trips of another client", bench.codes.len());
    bench.client.run("MODULE UNLOAD shorten");
    bench.load_module(shorten_testkit::module());
    let duration = watch(bench, "building, after MODULE LOAD", has_settled);
    watch(bench, "for comparison, at rest", |_, spent| {
        spent >= duration.min(Duration::from_secs(20))
    });

    // The same work as growing: a second Bloom filter is allocated and filled, and the first is
    // freed.
    bench.client.run("CONFIG SET shorten.bloom-error-rate 0.001");
    watch(bench, "replacing by a larger one", has_settled);

    let doomed = bench.codes.split_off(bench.codes.len() / 4);
    let before = bench.client.stat("bloom_bytes");
    bench.delete(doomed.iter().map(|code| key(LINK, code)));
    watch(bench, "shrinking, after 3/4 are deleted", has_settled);
    println!("  the filter went from {before} to {} bytes", bench.client.stat("bloom_bytes"));
    println!(
        "  its longest slice, by the wall clock: {} µs",
        bench.client.stat("bloom_longest_slice_us")
    );
}

fn has_settled(bench: &mut Workbench, _: Duration) -> bool {
    bench.client.stat("bloom_work_pending") == 0
}

/// Pings until `is_over`, which is told how long that has gone on.
pub fn watch(
    bench: &mut Workbench,
    label: &str,
    is_over: impl Fn(&mut Workbench, Duration) -> bool,
) -> Duration {
    let start = Instant::now();
    let mut waits = Vec::new();
    loop {
        for _ in 0..1000 {
            let sent = Instant::now();
            bench.client.run("PING");
            waits.push(sent.elapsed().as_secs_f64() * 1e3);
        }
        if is_over(bench, start.elapsed()) {
            break;
        }
    }
    let [p99, p999, worst] = [0.99, 0.999, 1.0].map(|share| quantile(&waits, share));
    let seconds = start.elapsed().as_secs_f64();
    println!(
        "  {label:<34} {seconds:5.1} s   p99 {p99:.2} ms   p99.9 {p999:.2} ms   worst {worst:.2} ms"
    );
    start.elapsed()
}
