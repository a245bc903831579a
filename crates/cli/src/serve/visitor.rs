//! What a request tells about who sent it.

use std::net::IpAddr;

use hyper::header::{ACCEPT_LANGUAGE, REFERER, USER_AGENT};
use hyper::http::request::Parts as Request;
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Method};
use redis::Cmd;
use shorten_core::link::Purpose;

use super::agent::{MAX_AGENT_BYTES, UserAgentCache};
use super::args::Args;
use crate::http::entry_from_end;

const MAX_LANGUAGE_BYTES: usize = 64;
const MAX_HOST_BYTES: usize = 253;

/// How browsers say that they fetch ahead, without having been asked to open the link.
const PREFETCH_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

pub struct Visitor {
    /// What the request would count as.
    pub purpose: Purpose,
    /// These two are read only for a person's visit.
    id: u32,
    pub referrer: Option<String>,
    pub browser: &'static str,
    pub device: Option<&'static str>,
    language: Option<String>,
    pub country: Option<String>,
}

impl Visitor {
    pub fn describe(request: &Request, peer: IpAddr, args: &Args, agents: &UserAgentCache) -> Self {
        let headers = &request.headers;
        let text = headers.get(USER_AGENT).map_or(&[][..], |agent| agent.as_bytes());
        let text = &text[..text.len().min(MAX_AGENT_BYTES)];
        let agent = agents.get(text);
        let address = args.proxies.client_ip(headers, peer);
        let is_prefetch = || headers.keys().any(|name| PREFETCH_HEADERS.contains(&name.as_str()));
        let purpose = match request.method {
            _ if args.no_count => Purpose::Expand,
            // The button is also the way in for a person who is taken for a bot.
            Method::POST => Purpose::Visit,
            Method::GET if agent.is_bot || is_prefetch() => Purpose::BotVisit,
            Method::GET => Purpose::Visit,
            _ => Purpose::Expand,
        };
        let (id, referrer) = match purpose {
            Purpose::Visit => {
                let id = fingerprint(address, &String::from_utf8_lossy(text));
                (id, referring_host(headers))
            }
            Purpose::BotVisit | Purpose::Expand => (0, None),
        };
        Self {
            purpose,
            device: agent.device,
            language: preferred_language(headers),
            id,
            referrer,
            browser: agent.browser,
            country: args
                .country_header
                .as_ref()
                .and_then(|name| entry_from_end(headers, name, 1))
                .filter(|code| {
                    code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_alphabetic())
                })
                .map(str::to_ascii_uppercase),
        }
    }

    /// The options of SHORTEN.VISIT that only count.
    pub fn add_counts(&self, visit: &mut Cmd) {
        if self.purpose == Purpose::BotVisit {
            visit.arg("BOT");
            return;
        }
        visit.arg("VISITOR").arg(self.id);
        visit.arg("BROWSER").arg(self.browser);
        add(visit, "REFERRER", self.referrer.as_deref());
    }

    /// The options that choose a target. The country is also counted.
    pub fn add_audience(&self, command: &mut Cmd) {
        add(command, "DEVICE", self.device);
        add(command, "LANGUAGE", self.language.as_deref());
        add(command, "COUNTRY", self.country.as_deref());
    }
}

fn add(command: &mut Cmd, keyword: &str, value: Option<&str>) {
    if let Some(value) = value {
        command.arg(keyword).arg(value);
    }
}

/// The first of those with the highest weight.
fn preferred_language(headers: &HeaderMap) -> Option<String> {
    let entries = headers.get(ACCEPT_LANGUAGE)?.to_str().ok()?.rsplit(',').filter_map(|entry| {
        let (tag, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
        let (tag, weight): (_, f32) = (tag.trim(), weight.split_once('=')?.1.trim().parse().ok()?);
        (weight > 0.0 && (2..=MAX_LANGUAGE_BYTES).contains(&tag.len())).then_some((tag, weight))
    });
    entries.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(tag, _)| tag.into())
}

/// Browsers have normalised the URL, and parsing all of it would take a tenth of a request's time.
fn referring_host(headers: &HeaderMap) -> Option<String> {
    let (_scheme, rest) = headers.get(REFERER)?.to_str().ok()?.split_once([':', '/'])?;
    let authority: Authority =
        rest.strip_prefix("//")?.split(['/', '?', '#']).next()?.parse().ok()?;
    let host = authority.host();
    (1..=MAX_HOST_BYTES).contains(&host.len()).then(|| host.to_ascii_lowercase())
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
