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
const DEVICES: &[(&[&str], &str)] = &[
    (&["Android"], "android"),
    (&["iPhone"], "ios"),
    (&["iPad"], "ios"),
    (&["iPod"], "ios"),
    (&["Windows NT"], "windows"),
    (&["Macintosh"], "macos"),
    // Televisions name only Linux, and ChromeOS and the BSDs only X11.
    (&["X11", "Linux"], "linux"),
    (&["X11"], "desktop"),
];

#[derive(Clone, Copy)]
pub struct UserAgent {
    pub is_bot: bool,
    pub browser: &'static str,
    pub device: Option<&'static str>,
}

impl UserAgent {
    fn parse(text: &str) -> Self {
        let browser = BROWSERS.iter().find(|(token, _)| text.contains(token));
        let device = DEVICES.iter().find(|(tokens, _)| tokens.iter().all(|it| text.contains(it)));
        Self {
            is_bot: bots::is_bot(text),
            browser: browser.map_or("Other", |(_, name)| name),
            device: device.map(|(_, name)| *name),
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
