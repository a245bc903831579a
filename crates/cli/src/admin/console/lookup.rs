//! Finds the link that a code or a short URL names, as a click on it would.

use axum::http::StatusCode;
use percent_encoding::percent_decode_str;
use shorten_core::click::{Reading, Spellings};
use shorten_core::link::Rule;
use url::{Position, Url};

use super::context::address_in;
use super::state::Console;
use crate::admin::links::{LinkService, path_of};
use crate::admin::problem::AdminResult;
use crate::admin::setup::GatewaySetup;
use crate::links::link::LinkInfo;

/// How many segments the path of a base URL is taken to have at most.
const MOST_BASE_SEGMENTS: usize = 8;

pub enum Found {
    /// It is surely that of the link with this page, in any namespace.
    ShortUrl(String),
    /// It is this link's code, or ends with it while the namespace has no known address.
    Code(Box<LinkInfo>),
}

/// What stands before a code.
#[derive(PartialEq)]
struct Site {
    /// The host and any port.
    authority: String,
    /// Decoded, and without a slash at its end.
    path: String,
}

impl Site {
    /// The scheme may be left out, and a mail may have put a bracket before it.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|first: char| !first.is_alphanumeric() && first != '/');
        let start = text.split('/').next().filter(|start| start.contains(['.', ':']))?;
        let scheme = if start.ends_with(':') { "" } else { "https://" };
        let url = Url::parse(&format!("{scheme}{text}")).ok()?;
        let port = &url[Position::AfterHost..Position::AfterPort];
        let authority = [url.host_str()?.trim_end_matches('.'), port].concat();
        let path = percent_decode_str(url.path()).decode_utf8_lossy().trim_end_matches('/').into();
        Some(Self { authority, path })
    }

    fn text(&self) -> String {
        [&*self.authority, &self.path].concat()
    }

    fn is_base_of(&self, link: &LinkInfo) -> bool {
        let base = link.short_url.as_ref().and_then(|url| url.strip_suffix(&link.code));
        base.and_then(Self::parse).as_ref() == Some(self)
    }

    /// Whether the gateway of this process is known by this name.
    fn is_served_by(&self, gateway: &GatewaySetup) -> bool {
        self.path == gateway.path_prefix
            && (gateway.address.as_ref() == Some(&self.authority)
                || gateway.namespaces.of_domain(&self.authority).is_some())
    }
}

pub async fn find(
    console: &Console,
    links: &LinkService,
    typed: &str,
) -> AdminResult<Option<Found>> {
    let gateway = &console.gateway;
    if let Some(link) = by_code(gateway, links, typed.trim_matches('/')).await? {
        return Ok(Some(Found::Code(link.into())));
    }
    // A whole message may have been pasted.
    let address = typed.split_whitespace().filter(|word| word.contains('/')).find_map(Site::parse);
    let Some(Site { authority, path }) = address else { return Ok(None) };
    let mut likely = None;
    // The longest base URL wins. Without one, the longest code does.
    let slashes = Vec::from_iter(path.match_indices('/').take(1 + MOST_BASE_SEGMENTS));
    for (slash, _) in slashes.into_iter().rev() {
        let site = Site { authority: authority.clone(), path: path[..slash].into() };
        let served = served_at(gateway, links, &site).await;
        let current = Some(&links.namespace).filter(|&it| Some(it) != served.as_ref());
        for namespace in served.iter().chain(current) {
            let link = by_code(gateway, &links.in_namespace(namespace), &path[slash + 1..]).await?;
            let Some(link) = link else { continue };
            let is_served = Some(namespace) == served.as_ref() && site.is_served_by(gateway);
            if is_served || site.is_base_of(&link) {
                return Ok(Some(Found::ShortUrl(address_in(namespace, &path_of(&link.code), &[]))));
            }
            if *namespace == links.namespace && link.short_url.is_none() {
                likely = Some(Found::Code(link.into()));
            }
        }
    }
    Ok(likely)
}

/// The base URL of the namespace, or else the gateway's own address if the link opens there.
pub async fn short_url(console: &Console, links: &LinkService, link: &LinkInfo) -> Option<String> {
    if link.short_url.is_some() {
        return link.short_url.clone();
    }
    let gateway = &console.gateway;
    let site = Site { authority: gateway.address.clone()?, path: gateway.path_prefix.clone() };
    let opens = served_at(gateway, links, &site).await.as_ref() == Some(&links.namespace);
    opens.then(|| format!("http://{}/{}", site.text(), link.code))
}

/// The namespace in which the gateway would look. For a user who may not ask, it is the default one.
async fn served_at(gateway: &GatewaySetup, links: &LinkService, site: &Site) -> Option<String> {
    match gateway.namespaces.of(&site.authority).filter(|_| site.is_served_by(gateway)) {
        Some(namespace) => Some(namespace.into()),
        None => links.namespace_at(&site.text()).await.unwrap_or(Some(String::new())),
    }
}

/// Tries the spellings that a click would.
async fn by_code(
    gateway: &GatewaySetup,
    links: &LinkService,
    typed: &str,
) -> AdminResult<Option<LinkInfo>> {
    let path =
        typed.find('/').filter(|_| gateway.forwards_path).map_or("", |slash| &typed[slash..]);
    let spellings = Spellings {
        typed: typed.as_bytes(),
        path: path.as_bytes(),
        tries_lowercase: gateway.tries_lowercase,
        tries_base32: gateway.tries_base32,
    };
    let first = (typed.to_owned(), Reading::default());
    for (code, reading) in [first].into_iter().chain(spellings.after(typed.as_bytes())) {
        match links.describe::<LinkInfo>(&code).await {
            Ok(link) if reading.needs_nocase && link.rules.get(Rule::NoCase).is_none() => {}
            Err(it) if [StatusCode::NOT_FOUND, StatusCode::FORBIDDEN].contains(&it.status()) => {}
            link => return link.map(Some),
        }
    }
    Ok(None)
}
