//! What a request tells about who sent it.

use std::net::IpAddr;

use hyper::HeaderMap;
use hyper::header::{AsHeaderName, HeaderName, REFERER, USER_AGENT};
use isbot::Bots;
use redis::Cmd;
use url::Url;

use super::args::Args;

/// Entries of the bot list that are general clients, or apps in which people open links.
const NOT_BOTS: &[&str] = &[
    "^curl",
    "wget",
    "python-requests",
    "python-urllib",
    "httpx",
    "aiohttp",
    "axios",
    "node-fetch/",
    "go-http-client",
    "okhttp",
    "headlesschrome",
    "^duckduckgo",
    "^ddg_android",
];

/// Link previewers that the list lacks.
const MORE_BOTS: &[&str] =
    &["^whatsapp", "preview", "cardyb", "iframely", "ms-office", "microsoft office"];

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

const MAX_AGENT_BYTES: usize = 512;
const MAX_HOST_BYTES: usize = 253;
const SEC_PURPOSE: HeaderName = HeaderName::from_static("sec-purpose");

pub struct Visitors {
    bots: Bots,
}

pub struct Visitor {
    is_bot: bool,
    id: u32,
    referrer: Option<String>,
    browser: &'static str,
    country: Option<String>,
}

impl Visitors {
    pub fn new() -> Self {
        let mut bots = Bots::default();
        bots.remove(NOT_BOTS);
        bots.append(MORE_BOTS);
        Self { bots }
    }

    pub fn describe(&self, headers: &HeaderMap, peer: IpAddr, args: &Args) -> Visitor {
        let agent = headers.get(USER_AGENT).map_or(&[][..], |agent| agent.as_bytes());
        let agent = String::from_utf8_lossy(&agent[..agent.len().min(MAX_AGENT_BYTES)]);
        let trusted = |name: &Option<HeaderName>| last_entry(headers, name.as_ref()?);
        let address = trusted(&args.client_ip_header).and_then(|text| text.parse().ok());
        let browser = BROWSERS.iter().find(|(token, _)| agent.contains(token));
        Visitor {
            // A browser that fetches ahead has not been asked to open the link.
            is_bot: self.bots.is_bot(&agent) || headers.contains_key(SEC_PURPOSE),
            id: fingerprint(address.unwrap_or(peer), &agent),
            referrer: referring_host(headers),
            browser: browser.map_or("Other", |(_, name)| name),
            country: trusted(&args.country_header)
                .filter(|code| {
                    code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_alphabetic())
                })
                .map(str::to_ascii_uppercase),
        }
    }
}

impl Visitor {
    pub fn is_bot(&self) -> bool {
        self.is_bot
    }

    pub fn add_to(&self, visit: &mut Cmd) {
        if self.is_bot {
            visit.arg("BOT");
            return;
        }
        visit.arg("VISITOR").arg(self.id);
        visit.arg("BROWSER").arg(self.browser);
        if let Some(host) = &self.referrer {
            visit.arg("REFERRER").arg(host);
        }
        if let Some(country) = &self.country {
            visit.arg("COUNTRY").arg(country);
        }
    }
}

/// The nearest proxy writes last. Whatever comes before may be the client's invention.
fn last_entry(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    let value = headers.get_all(name).iter().next_back()?.to_str().ok()?;
    value.rsplit(',').next().map(str::trim)
}

fn referring_host(headers: &HeaderMap) -> Option<String> {
    let referrer = Url::parse(headers.get(REFERER)?.to_str().ok()?).ok()?;
    let host = referrer.host_str()?;
    (host.len() <= MAX_HOST_BYTES).then(|| host.to_ascii_lowercase())
}

/// A hash, so that no address reaches Redis or its logs. It is the same on every gateway.
fn fingerprint(address: IpAddr, agent: &str) -> u32 {
    let address = match address {
        IpAddr::V4(address) => address.to_ipv6_mapped(),
        IpAddr::V6(address) => address,
    };
    let seed = murmur3::murmur3_32_of_slice(&address.octets(), 0);
    murmur3::murmur3_32_of_slice(agent.as_bytes(), seed)
}
