//! What a request tells about who sent it. The module makes sense of the headers.

use std::net::IpAddr;

use hyper::header::{ACCEPT_LANGUAGE, HeaderValue, REFERER, USER_AGENT};
use hyper::http::request::Parts as Request;
use redis::{Cmd, RedisWrite};

use super::agent::{MAX_AGENT_BYTES, UserAgentCache};
use super::args::Args;

/// How browsers say that they fetch ahead, without having been asked to open the link.
const PREFETCH_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

pub struct Visitor<'a> {
    pub is_bot: bool,
    pub browser: &'static str,
    pub device: Option<&'static str>,
    pub referer: Option<&'a [u8]>,
    pub country: Option<&'a [u8]>,
    address: IpAddr,
    agent: &'a [u8],
    languages: Option<&'a [u8]>,
}

impl<'a> Visitor<'a> {
    pub fn of(request: &'a Request, peer: IpAddr, args: &Args, agents: &UserAgentCache) -> Self {
        let headers = &request.headers;
        let header = |name| headers.get(name).map(HeaderValue::as_bytes);
        let agent = header(USER_AGENT).unwrap_or_default();
        let agent = &agent[..agent.len().min(MAX_AGENT_BYTES)];
        let known = agents.get(agent);
        let is_prefetch = || headers.keys().any(|name| PREFETCH_HEADERS.contains(&name.as_str()));
        let country =
            args.country_header.as_ref().and_then(|it| headers.get_all(it).iter().next_back());
        Self {
            is_bot: known.is_bot || is_prefetch(),
            browser: known.browser,
            device: known.device,
            referer: header(REFERER),
            country: country.map(HeaderValue::as_bytes),
            address: args.proxies.client_ip(headers, peer),
            agent,
            languages: header(ACCEPT_LANGUAGE),
        }
    }

    /// The options that choose a target.
    pub fn add_audience(&self, command: &mut Cmd) {
        command.arg("ADDRESS").write_arg_fmt(self.address);
        command.arg("AGENT").arg(self.agent);
        add_option(command, "DEVICE", self.device.map(str::as_bytes));
        add_option(command, "LANGUAGES", self.languages);
        add_option(command, "COUNTRY", self.country);
    }

    /// The options that only count.
    pub fn add_counts(&self, command: &mut Cmd) {
        command.arg("BROWSER").arg(self.browser);
        add_option(command, "REFERER", self.referer);
        command.arg(self.is_bot.then_some("BOT"));
    }
}

pub fn add_option(command: &mut Cmd, keyword: &str, value: Option<&[u8]>) {
    if let Some(value) = value {
        command.arg(keyword).arg(value);
    }
}
