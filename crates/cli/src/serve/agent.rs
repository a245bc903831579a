//! What a User-Agent tells, remembered for the few that most requests carry.

use std::cell::RefCell;
use std::collections::HashMap;

use super::bots;

/// The rest is ignored, which bounds the time that one takes and the size of the cache.
pub const MAX_AGENT_BYTES: usize = 512;
const MOST_REMEMBERED: usize = 1024;

/// The first match wins, because most browsers also name the ones they descend from.
const BROWSERS: &[(&str, &str)] = &[
    ("Edg", "Edge"),
    ("OPR/", "Opera"),
    ("SamsungBrowser/", "Samsung Internet"),
    ("Firefox/", "Firefox"),
    ("FxiOS/", "Firefox"),
    ("Chrome/", "Chrome"),
    ("CriOS/", "Chrome"),
    ("Safari/", "Safari"),
    ("curl/", "curl"),
    ("Wget/", "Wget"),
];

/// The first match wins, because Android also names Linux, and iOS names Mac OS.
const DEVICES: &[(&str, &str)] = &[
    ("Android", "android"),
    ("iPhone", "ios"),
    ("iPad", "ios"),
    ("iPod", "ios"),
    ("Windows NT", "desktop"),
    ("Macintosh", "desktop"),
    ("X11", "desktop"),
];

#[derive(Clone, Copy)]
pub struct UserAgent {
    pub is_bot: bool,
    pub browser: &'static str,
    pub device: Option<&'static str>,
}

impl UserAgent {
    fn parse(text: &str) -> Self {
        let first_in = |table: &[(&str, &'static str)]| {
            table.iter().find(|(token, _)| text.contains(token)).map(|(_, name)| *name)
        };
        Self {
            is_bot: bots::is_bot(text),
            browser: first_in(BROWSERS).unwrap_or("Other"),
            device: first_in(DEVICES),
        }
    }
}

pub struct UserAgentCache(RefCell<HashMap<Box<[u8]>, UserAgent, foldhash::fast::RandomState>>);

impl UserAgentCache {
    pub fn new() -> Self {
        // Compiles the list before the first visitor comes.
        bots::is_bot("");
        Self(RefCell::default())
    }

    pub fn get(&self, text: &[u8]) -> UserAgent {
        let mut known = self.0.borrow_mut();
        if let Some(agent) = known.get(text) {
            return *agent;
        }
        if known.len() == MOST_REMEMBERED {
            known.clear();
        }
        *known.entry(text.into()).or_insert(UserAgent::parse(&String::from_utf8_lossy(text)))
    }
}
