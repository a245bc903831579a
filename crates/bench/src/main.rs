//! The benchmark. docs/performance.md has the method and the current figures.

mod latency;
mod limits;
mod report;
mod spread;
mod stall;
mod takedown;
mod throughput;
mod urls;
mod wire;
mod workbench;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use urls::Urls;
use workbench::Workbench;

/// Compares the module with the server's own commands, in interleaved rounds on one server
#[derive(Parser)]
#[command(name = "scripts/bench [--server SERVER]")]
struct Arguments {
    /// What to measure
    #[arg(value_enum, default_values = ["core", "strategies", "visits"])]
    parts: Vec<Part>,
    /// URLs, one to a line, in place of generated ones; reused with a suffix when more are needed
    #[arg(long, value_name = "FILE")]
    urls: Option<PathBuf>,
    /// Links in the server. With several sizes, `core` compares each with the first and `stall`
    /// uses the last
    #[arg(long, value_delimiter = ',', default_value = "1000000", value_parser = clap::value_parser!(u32).range(1000..))]
    links: Vec<u32>,
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Server CPU of SHORTEN and EXPAND, and bytes per link
    Core,
    /// Server CPU and bytes of each strategy
    Strategies,
    /// Server CPU and bytes of SHORTEN.VISIT
    Visits,
    /// Round trips without pipelining
    Latency,
    /// What another client sees while the Bloom filter is built, grown and shrunk
    Stall,
    /// Single commands whose input and settings are as large as they may be
    Limits,
    /// What a million denied hosts cost EXPAND, and other clients while their file is replaced
    Takedown,
    /// How evenly links spread over a cluster, and how often steered codes collide
    Spread,
}

fn main() -> ExitCode {
    let Arguments { parts, urls, links, rounds } = Arguments::parse();
    let urls = match urls.as_deref().map_or(Ok(Urls::Generated), Urls::read) {
        Ok(urls) => urls,
        Err(message) => {
            eprintln!("error: {message}");
            return ExitCode::FAILURE;
        }
    };
    let wants = |part| parts.contains(&part);

    if wants(Part::Spread) {
        spread::run(&urls, links[0] as usize);
    }
    if wants(Part::Limits) {
        limits::run(rounds);
    }
    if wants(Part::Takedown) {
        takedown::run(links[0] as usize, rounds);
    }
    if parts.iter().all(|part| [Part::Spread, Part::Limits, Part::Takedown].contains(part)) {
        return ExitCode::SUCCESS;
    }
    let mut benches: Vec<Workbench> =
        links.iter().map(|&links| Workbench::fill(&urls, links as usize)).collect();
    // First, so that its bytes include the growth of the server's hash table.
    if wants(Part::Visits) {
        throughput::visits(&mut benches[0], rounds);
    }
    benches.iter_mut().for_each(Workbench::make_room);
    if wants(Part::Strategies) {
        throughput::strategies(&mut benches[0], rounds);
    }
    if wants(Part::Latency) {
        latency::run(&mut benches[0], rounds);
    }
    if wants(Part::Core) {
        throughput::core(&mut benches, rounds);
    }
    if wants(Part::Stall) {
        stall::run(benches.last_mut().expect("there is a size"));
    }
    ExitCode::SUCCESS
}
