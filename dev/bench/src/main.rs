//! The benchmark. docs/performance.md has the method and the current figures.

mod basics;
mod bloom;
mod host;
mod index;
mod latency;
mod limits;
mod loading;
mod owned;
mod report;
mod spread;
mod stall;
mod starting;
mod takedown;
mod throughput;
mod upkeep;
mod urls;
mod wire;
mod workbench;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use urls::Urls;
use workbench::{MOST_CLIENTS, Workbench};

/// Compares the module with the server's own commands, in interleaved rounds on one server
#[derive(Parser)]
#[command(name = "scripts/bench [--server SERVER]")]
struct Arguments {
    /// What to measure
    #[arg(value_enum, default_values = ["core", "owned"])]
    parts: Vec<Part>,
    /// URLs, one to a line, in place of generated ones; reused with a suffix when more are needed
    #[arg(long, value_name = "FILE")]
    urls: Option<PathBuf>,
    /// Links in the server
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(1000..))]
    links: u32,
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Server CPU of SHORTEN and EXPAND, and bytes per link
    Core,
    /// The same with 50 clients that do not pipeline
    Clients,
    /// The server's own commands, with the module, with the floor and with neither
    Host,
    /// Filling an empty server, and indexing after MODULE LOAD
    Starting,
    /// Loading an RDB file, and a replica's full sync
    Loading,
    /// Server CPU and bytes of each strategy
    Strategies,
    /// Server CPU and bytes of owned links and their visits, beside the same job done by hand
    Owned,
    /// Building an index, and lists, totals and searches from it, on one server and on a cluster
    Index,
    /// Server CPU of creates and visits with an index and without
    Upkeep,
    /// Server CPU with the Bloom filter on and off
    Bloom,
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
        spread::run(&urls, links as usize);
    }
    if wants(Part::Limits) {
        limits::run(rounds);
    }
    if wants(Part::Takedown) {
        takedown::run(links as usize, rounds);
    }
    if wants(Part::Owned) {
        owned::run(links as usize, rounds);
    }
    if wants(Part::Bloom) {
        bloom::run(links as usize, rounds);
    }
    if wants(Part::Index) {
        index::run(&urls, links as usize, rounds);
    }
    if wants(Part::Upkeep) {
        upkeep::run(links as usize, rounds);
    }
    let with_own_servers = [
        Part::Index,
        Part::Upkeep,
        Part::Spread,
        Part::Limits,
        Part::Takedown,
        Part::Owned,
        Part::Bloom,
    ];
    if parts.iter().all(|part| with_own_servers.contains(part)) {
        return ExitCode::SUCCESS;
    }
    let bench = &mut Workbench::fill(&urls, links as usize);
    bench.make_room();
    if wants(Part::Strategies) {
        throughput::strategies(bench, rounds);
    }
    if wants(Part::Latency) {
        latency::run(bench, rounds);
    }
    if wants(Part::Core) {
        basics::run(bench, 1, rounds);
    }
    if wants(Part::Clients) {
        basics::run(bench, MOST_CLIENTS, rounds);
    }
    if wants(Part::Host) {
        host::run(bench, rounds);
    }
    if wants(Part::Starting) {
        starting::run(bench, rounds);
    }
    if wants(Part::Loading) {
        loading::run(bench, rounds);
    }
    if wants(Part::Stall) {
        stall::run(bench);
    }
    ExitCode::SUCCESS
}
