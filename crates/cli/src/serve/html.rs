//! The pages that browsers get. They are made once, at startup, so none can hold a link's URL.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use askama::Template;
use hyper::body::Bytes;
use hyper::header::{
    ACCEPT, CONTENT_SECURITY_POLICY, HeaderValue, REFERRER_POLICY, X_FRAME_OPTIONS,
};
use hyper::http::request::Parts as Request;

use super::pages::{self, Refusal, Response};

const MAX_PAGE_BYTES: usize = 1024 * 1024;

/// `form-action` would also forbid the redirect that answers the button.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

#[derive(Template)]
#[template(path = "gateway/refusal.html")]
struct RefusalPage {
    status: u16,
    title: &'static str,
    advice: &'static str,
}

#[derive(Template)]
#[template(path = "gateway/confirm.html")]
struct OpenLinkPage;

struct StaticPage {
    body: Bytes,
    /// One from `--pages` may load what it likes.
    is_built_in: bool,
}

pub struct HtmlPages {
    refusals: Vec<(Refusal, StaticPage)>,
    confirm: StaticPage,
}

impl HtmlPages {
    /// A file in `folder` replaces the built-in page of its name.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let mut refusals = Vec::new();
        for refusal in Refusal::ALL {
            let name = refusal.status().as_u16().to_string();
            refusals.push((refusal, StaticPage::load(folder, &name, RefusalPage::of(refusal))?));
        }
        let confirm = StaticPage::load(folder, "confirm", OpenLinkPage)?;
        if let Some(folder) = folder {
            fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
            ensure!(
                !confirm.is_built_in || refusals.iter().any(|(_, page)| !page.is_built_in),
                "{} has no page such as 404.html, 410.html or confirm.html",
                folder.display()
            );
        }
        Ok(Self { refusals, confirm })
    }

    /// HTML for a browser, and a line of text for any other client.
    pub fn refusal(&self, refusal: Refusal, request: &Request) -> Response {
        let page = self.refusals.iter().find(|(kind, _)| *kind == refusal);
        refusal.response(page.filter(|_| accepts_html(request)).map(|(_, page)| page.response()))
    }

    pub fn confirm(&self) -> Response {
        let mut response = self.confirm.response();
        let headers = response.headers_mut();
        headers.insert(X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
        // The gateway would be counted as the visit's referrer, and named to the destination.
        headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
        response
    }
}

impl StaticPage {
    fn load(folder: Option<&Path>, name: &str, built_in: impl Template) -> Result<Self> {
        if let Some(path) = folder.map(|folder| folder.join(format!("{name}.html")))
            && let Some(body) =
                read(&path).with_context(|| format!("cannot use {}", path.display()))?
        {
            return Ok(Self { body: body.into(), is_built_in: false });
        }
        Ok(Self { body: built_in.render()?.into(), is_built_in: true })
    }

    fn response(&self) -> Response {
        let mut response = pages::document("text/html; charset=utf-8", self.body.clone());
        if self.is_built_in {
            response
                .headers_mut()
                .insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
        }
        response
    }
}

/// `*/*`, which curl sends, is not enough.
fn accepts_html(request: &Request) -> bool {
    let lines = request.headers.get_all(ACCEPT).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|entry| {
        let mut parts = entry.split(';').map(str::trim);
        let is_refusal = |part: &str| part.strip_prefix("q=").is_some_and(|q| q.parse() == Ok(0.0));
        parts.next().is_some_and(|kind| kind.eq_ignore_ascii_case("text/html"))
            && !parts.any(is_refusal)
    })
}

fn read(path: &Path) -> Result<Option<String>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let mut bytes = Vec::new();
    file.take(MAX_PAGE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_PAGE_BYTES, "a page is limited to 1 MiB");
    String::from_utf8(bytes).ok().context("save it as UTF-8").map(Some)
}

impl RefusalPage {
    fn of(refusal: Refusal) -> Self {
        let (title, advice) = match refusal {
            Refusal::Unknown => (
                "There is no such link",
                "Check the address: capital letters matter. The link may also have expired, \
                 or not be open yet.",
            ),
            Refusal::Gone => (
                "This link is no longer available",
                "It has ended, been used up or been turned off. Ask its sender for another.",
            ),
            Refusal::Withheld => (
                "This link was not opened",
                "It allows a limited number of visits, and this request does not count as one. \
                 Try it in another browser, or ask its sender.",
            ),
            Refusal::Unsafe => (
                "This link does not lead to a safe address",
                "It was stopped for your safety. Please tell its sender.",
            ),
            Refusal::Unavailable => {
                ("Links cannot be looked up right now", "Please try again shortly.")
            }
            Refusal::Method => {
                ("This address takes no forms", "Open it from the address bar instead.")
            }
        };
        Self { status: refusal.status().as_u16(), title, advice }
    }
}
