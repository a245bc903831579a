//! Round trips of one client that does not pipeline.

use std::time::Instant;

use shorten_core::arguments::Options;
use shorten_core::host::settings::Settings;
use shorten_core::link::Rule;
use shorten_core::mint::plan::Plan;
use shorten_testkit::{Client, cmd};

use crate::report::{quantile, quotients, spread};
use crate::urls::client_settings;
use crate::workbench::{CONTROL, LINK, Workbench, key};

const TRIPS_PER_ROUND: usize = 2000;
const NAMES: [&str; 5] = ["GET", "EXPAND", "SET NX", "SHORTEN", "hashing in the client"];
/// Indexes into [`NAMES`]: a subject and its baseline.
const PAIRS: [(usize, usize); 3] = [(1, 0), (3, 2), (3, 4)];

pub fn run(bench: &mut Workbench, rounds: u32) {
    let settings = client_settings();
    let (mut medians, mut tails): ([Vec<f64>; 5], [Vec<f64>; 5]) = Default::default();
    for _ in 0..rounds {
        bench.wait_for_background_work();
        let (mut times, mut created): ([Vec<f64>; 5], _) = (Default::default(), Vec::new());
        for _ in 0..TRIPS_PER_ROUND {
            let link_key = key(LINK, &bench.some_code());
            let code = bench.some_code();
            let new_key = key(CONTROL, &bench.absent_code());
            let urls = [(); 3].map(|()| bench.new_url());
            let client = &mut bench.client;
            timed(&mut times[0], || client.run(cmd!("GET", link_key)));
            timed(&mut times[1], || client.run(cmd!("EXPAND", code)));
            timed(&mut times[2], || client.run(cmd!("SET", new_key, urls[0], "NX")));
            created
                .push(key(LINK, &timed(&mut times[3], || client.text(cmd!("SHORTEN", urls[1])))));
            created.push(timed(&mut times[4], || shorten_in_client(client, &urls[2], &settings)));
            created.push(new_key);
        }
        for (index, times) in times.iter().enumerate() {
            medians[index].push(quantile(times, 0.5));
            tails[index].push(quantile(times, 0.99));
        }
        bench.delete(created.into_iter());
    }

    println!("\nround trips without pipelining: median of the rounds (middle half)");
    for (index, name) in NAMES.iter().enumerate() {
        println!(
            "  {name:<32} p50 {} µs   p99 {} µs",
            spread(&medians[index]),
            spread(&tails[index])
        );
    }
    for (subject, baseline) in PAIRS {
        let [median, tail] =
            [&medians, &tails].map(|times| spread(&quotients(&times[subject], &times[baseline])));
        println!(
            "  {:<32} p50 {median}      p99 {tail}",
            format!("{} / {}", NAMES[subject], NAMES[baseline])
        );
    }
}

fn timed<T>(micros: &mut Vec<f64>, action: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let outcome = action();
    micros.push(start.elapsed().as_secs_f64() * 1e6);
    outcome
}

/// What an app without the module would do: the same checks and hash, then `SET NX GET`.
fn shorten_in_client(client: &mut Client, url: &str, settings: &Settings) -> String {
    let bytes = settings.urls.accept(b"", url.as_bytes()).expect("the URL is valid");
    let no_options = Options::parse_lenient(Rule::GRAMMAR, &[]);
    let plan = Plan::new(bytes, &no_options, &settings.mint, false, None).expect("no options");
    let shorten_core::mint::strategy::CodeSource::Hash(hashing) = &plan.strategy.source else {
        unreachable!("murmur hashes")
    };
    let mut keys =
        plan.candidates(hashing).map(|code| key(CONTROL, &String::from_utf8_lossy(&code)));
    keys.find(|key| {
        client.optional_text(cmd!("SET", key, url, "NX", "GET")).is_none_or(|held| held == url)
    })
    .expect("a free code")
}
