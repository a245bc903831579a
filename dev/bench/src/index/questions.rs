//! What building an index and asking it take.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use redis::{Cmd, Value};
use shorten_testkit::{Client, IntoCommand};

use super::site::{CAMPAIGN, NAMESPACE, Site};
use crate::report::{quantile, spread};

/// As many as a page of the console shows.
const PAGE: usize = 50;
const PAGES_IN_A_ROUND: u32 = 20;

type Paged<T> = (Option<String>, T);

pub fn run(mut site: Site, rounds: u32) {
    let links = site.codes.len() as f64;
    let (before, start) = (site.cpu_seconds(), Instant::now());
    read_all(&site, &format!("SHORTEN.SCAN 0 NS {NAMESPACE} TAG {CAMPAIGN} WITHINFO COUNT 100000"));
    let (cpu, seconds) = (site.cpu_seconds() - before, start.elapsed().as_secs_f64());
    println!("  for comparison, a scan for one campaign: {seconds:.1} s, {cpu:.1} s of CPU");

    build(&mut site);
    println!("  the servers' time in ms, with the middle half and the 99th percentile");
    let mut random = fastrand::Rng::with_seed(7);
    for tag in ["", &format!("TAG {CAMPAIGN}")] {
        let count = if tag.is_empty() { site.codes.len() } else { totals(&mut site, tag)["links"] };
        for sort in ["created", "visits"] {
            time(&mut site, &format!("{PAGE} by {sort} {tag}"), "shorten.list", rounds, |site| {
                let code = site.codes[random.usize(..count / 5) * 5].clone();
                page_after(site, &code, sort, tag);
            });
        }
        time(&mut site, &format!("TOTALS {tag}"), "shorten.totals", rounds, |site| {
            assert_eq!(totals(site, tag)["links"], count);
        });
    }

    let campaign = totals(&mut site, &format!("TAG {CAMPAIGN}"));
    let sum = format!("SHORTEN.SUMSTATS NS {NAMESPACE} TAG {CAMPAIGN}");
    let label = format!("SUMSTATS of {} links, {} visited", campaign["links"], campaign["visited"]);
    time_all_pages(&site, &label, &sum, rounds);
    let search = format!("SHORTEN.LIST NS {NAMESPACE} SEARCH no-such-words");
    time_all_pages(&site, "a search that matches nothing", &search, rounds.min(3));

    let bytes = site.total("shorten", "shorten_index_bytes") / links;
    let doomed = site.codes.iter().enumerate().filter(|(n, _)| n / 5 % 10 > 0);
    site.send_in_namespace(doomed.map(|(_, code)| format!("SHORTEN.DEL {code} PURGE")));
    let left = totals(&mut site, "")["links"] as f64;
    let later = site.total("shorten", "shorten_index_bytes") / left;
    println!("  index_bytes for each link: {bytes:.0}, and {later:.0} once nine in ten are purged");
}

fn build(site: &mut Site) {
    let links = site.codes.len() as f64;
    let (_, cpu, _) = wait_for(site, "SHORTEN.NAMESPACES");
    println!(
        "  a background scan that builds no index: {:.1} µs of CPU for each link",
        cpu * 1e6 / links
    );

    let bytes = site.total("memory", "used_memory");
    let (seconds, cpu, waits) = wait_for(site, &format!("SHORTEN.LIST NS {NAMESPACE} BY visits"));
    let (micros, bytes) =
        (cpu * 1e6 / links, (site.total("memory", "used_memory") - bytes) / links);
    println!(
        "  building: {seconds:.1} s; for each link {micros:.1} µs of CPU and {bytes:.0} bytes"
    );
    let [p99, worst] = [0.99, 1.0].map(|share| quantile(&waits, share));
    println!("    another client's round trip: p99 {p99:.2} ms, worst {worst:.2} ms");
}

/// Returns the seconds until every node answers, those of CPU, and the milliseconds of each PING.
fn wait_for(site: &mut Site, question: &str) -> (f64, f64, Vec<f64>) {
    let (cpu, start, mut waits) = (site.cpu_seconds(), Instant::now(), Vec::new());
    let is_ready = |client: &mut Client| client.try_query::<Value>(question).is_ok();
    // Every node is asked, so that they work at once. Not often, because that takes CPU too.
    while Vec::from_iter(site.clients.iter_mut().map(is_ready)).contains(&false) || waits.is_empty()
    {
        assert!(start.elapsed() < Duration::from_secs(3600), "{question} got no answer");
        for _ in 0..5 {
            thread::sleep(Duration::from_millis(17));
            let sent = Instant::now();
            site.clients[0].run("PING");
            waits.push(sent.elapsed().as_secs_f64() * 1e3);
        }
    }
    (start.elapsed().as_secs_f64(), site.cpu_seconds() - cpu, waits)
}

fn totals(site: &mut Site, tag: &str) -> HashMap<String, usize> {
    let mut sums = HashMap::new();
    for client in &mut site.clients {
        let totals: HashMap<String, usize> =
            client.get(format!("SHORTEN.TOTALS NS {NAMESPACE} {tag}"));
        totals.into_iter().for_each(|(name, count)| *sums.entry(name).or_default() += count);
    }
    sums
}

/// A client that merges needs a whole page from each node.
fn page_after(site: &mut Site, code: &str, sort: &str, tag: &str) {
    let info = format!("SHORTEN.INFO {code} NS {NAMESPACE}");
    let owner = site.clients.iter_mut().position(|it| it.try_query::<Value>(&*info).is_ok());
    let owner = &mut site.clients[owner.expect("a node has the link")];
    let visits: u64 = if sort == "visits" { owner.entry(&*info, "visits") } else { 0 };
    let place = format!("{visits}:{}:{code}", owner.entry::<u64>(&*info, "created_us"));
    for client in &mut site.clients {
        let (mut cursor, mut missing) = (Some(place.clone()), PAGE);
        while let Some(after) = cursor.filter(|_| missing > 0) {
            let request = format!(
                "SHORTEN.LIST NS {NAMESPACE} {tag} BY {sort} AFTER {after} COUNT {missing}"
            );
            let links: Vec<Value>;
            (cursor, links) = client.get(request);
            missing -= links.len();
        }
    }
}

fn time(site: &mut Site, label: &str, command: &str, rounds: u32, mut ask: impl FnMut(&mut Site)) {
    let times = (0..rounds * PAGES_IN_A_ROUND).map(|_| {
        let before = site.command_micros(command);
        ask(site);
        (site.command_micros(command) - before) / 1e3
    });
    let times = Vec::from_iter(times);
    println!("    {label:<32} {}  {:.2}", spread(&times), quantile(&times, 0.99));
}

fn time_all_pages(site: &Site, label: &str, request: &str, rounds: u32) {
    let mut calls = Vec::new();
    let seconds = (0..rounds).map(|_| {
        let start = Instant::now();
        calls.extend(read_all(site, request));
        start.elapsed().as_secs_f64()
    });
    let seconds = spread(&Vec::from_iter(seconds));
    let [median, p99] = [0.5, 0.99].map(|share| quantile(&calls, share));
    println!("  {label}: {seconds} s, in round trips of {median:.2} ms, p99 {p99:.2} ms");
}

/// From all nodes at once. Returns the milliseconds of each round trip.
fn read_all(site: &Site, request: &str) -> Vec<f64> {
    let next = |cursor: &str| -> Cmd {
        match request.strip_prefix("SHORTEN.SCAN 0") {
            Some(options) => format!("SHORTEN.SCAN {cursor}{options}").into_command(),
            None => request.into_command().arg("AFTER").arg(cursor).take(),
        }
    };
    let read = |mut client: Client| {
        let (mut command, mut times) = (Some(request.into_command()), Vec::new());
        while let Some(request) = command {
            let sent = Instant::now();
            let (cursor, _): Paged<Value> = client.get(request);
            times.push(sent.elapsed().as_secs_f64() * 1e3);
            command = cursor.filter(|cursor| cursor != "0").map(|cursor| next(&cursor));
        }
        times
    };
    thread::scope(|scope| {
        let clients = site.nodes.iter().map(|node| node.client());
        let threads = Vec::from_iter(clients.map(|client| scope.spawn(move || read(client))));
        threads.into_iter().flat_map(|thread| thread.join().expect("the node answers")).collect()
    })
}
