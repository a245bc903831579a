//! The index: building it and asking it.

mod questions;
mod site;

use shorten_testkit::{Cluster, Server};

use crate::urls::Urls;
use site::Site;

const NODES: usize = 3;

pub fn run(urls: &Urls, links: usize, rounds: u32) {
    println!("\n{links} links beside as many other keys, on one server");
    questions::run(Site::fill(&[Server::start()], urls, links), rounds);
    println!("\nthe same on {NODES} nodes, with the CPU of all");
    questions::run(Site::fill(&Cluster::start(NODES).nodes, urls, links), rounds);
}
