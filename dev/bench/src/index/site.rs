//! A namespace full of campaigns, on one server or on several nodes.

use std::net::TcpStream;

use redis::InfoDict;
use shorten_core::key::slot;
use shorten_testkit::{Client, Server, cmd};

use crate::urls::Urls;
use crate::wire::{self, EncodedPipeline};

/// Of each link.
pub const NAMESPACE: &str = "acme";
/// The tag of the oldest links. Each later campaign is as large.
pub const CAMPAIGN: &str = "campaign-0";
const LARGEST_CAMPAIGN: usize = 100_000;
const ONE_VISITED_IN: usize = 5;
const BROWSERS: [&str; 4] = ["Chrome", "Safari", "Firefox", "Edge"];
const COUNTRIES: [&str; 8] = ["US", "US", "US", "GB", "DE", "FR", "IN", "BR"];

pub struct Site<'a> {
    pub nodes: &'a [Server],
    pub clients: Vec<Client>,
    /// The oldest first.
    pub codes: Vec<String>,
}

impl<'a> Site<'a> {
    pub fn fill(nodes: &'a [Server], urls: &Urls, links: usize) -> Self {
        let clients = nodes.iter().map(Server::client).collect();
        let mut site = Self { nodes, clients, codes: Vec::new() };
        let size = LARGEST_CAMPAIGN.min(links / 10);
        let mut random = fastrand::Rng::with_seed(7);
        for first in (0..links).step_by(size) {
            let (numbers, tag) = (first..links.min(first + size), first / size);
            let create =
                |n| format!("SHORTEN.CREATE message-{n} {} TAG campaign-{tag}", urls.nth(n));
            let codes = site.send_in_namespace(numbers.clone().map(create));
            site.send(numbers.map(|n| format!("SET session:{n} {n:032}")));
            // Most who click do so once, and a few links are passed on.
            let visits = codes.iter().step_by(ONE_VISITED_IN).flat_map(|code| {
                let visit = |random: &mut fastrand::Rng| {
                    let (browser, country) = (BROWSERS[random.usize(..4)], COUNTRIES[random.usize(..8)]);
                    let (visitor, referrer) = (random.u32(..), 500 / random.u32(1..=500));
                    format!("SHORTEN.VISIT {code} VISITOR {visitor} REFERRER site{referrer}.example BROWSER {browser} COUNTRY {country}")
                };
                let count = (1.0 / random.f64().max(1e-4).sqrt()) as usize;
                Vec::from_iter((0..count).map(|_| visit(&mut random)))
            });
            site.send_in_namespace(visits);
            site.codes.extend(codes);
        }
        site.clients.iter_mut().for_each(Client::wait_for_background_work);
        site
    }

    pub fn send_in_namespace(&self, lines: impl Iterator<Item = String>) -> Vec<String> {
        self.send(lines.map(|line| format!("{line} NS {NAMESPACE}")))
    }

    /// The sum of a figure of INFO over all nodes.
    pub fn total(&mut self, section: &str, field: &str) -> f64 {
        let infos = self.clients.iter_mut().map(|it| it.get::<InfoDict>(cmd!("INFO", section)));
        infos.map(|info| info.get::<f64>(field).expect(field)).sum()
    }

    pub fn cpu_seconds(&mut self) -> f64 {
        self.total("cpu", "used_cpu_user") + self.total("cpu", "used_cpu_sys")
    }

    /// What the command has taken of all nodes' time so far.
    pub fn command_micros(&mut self, name: &str) -> f64 {
        let of_node = |client: &mut Client| {
            let line = client.info("commandstats", &format!("cmdstat_{name}"));
            line.split(',').find_map(|it| it.strip_prefix("usec=")?.parse::<f64>().ok())
        };
        self.clients.iter_mut().filter_map(of_node).sum()
    }

    /// Each line goes to the node of its first argument. Returns the strings among the replies.
    fn send(&self, lines: impl Iterator<Item = String>) -> Vec<String> {
        let mut batches = Vec::from_iter(self.nodes.iter().map(|_| EncodedPipeline::default()));
        for line in lines {
            let words = Vec::from_iter(line.split(' '));
            let slot = slot::of(words[1].as_bytes()).into();
            batches[crate::spread::owner(slot, self.nodes.len())].push(&words);
        }
        let replies = self.nodes.iter().zip(batches).flat_map(|(node, batch)| {
            let stream = TcpStream::connect(("127.0.0.1", node.port)).expect("the node listens");
            wire::strings(&batch.send(&stream))
        });
        replies.collect()
    }
}
