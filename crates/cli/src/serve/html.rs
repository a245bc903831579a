//! The pages that browsers get. They are made once, at startup, so none can hold a link's URL.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use askama::Template;
use hyper::body::Bytes;
use hyper::header::{
    ACCEPT, CONTENT_SECURITY_POLICY, HeaderValue, REFERRER_POLICY, RETRY_AFTER, X_FRAME_OPTIONS,
};
use hyper::http::request::Parts as Request;
use hyper::{Method, StatusCode};
use regex::Regex;

use super::pages::{self, Refusal, Response};

const MAX_PAGE_BYTES: usize = 1024 * 1024;

/// `form-action` would also forbid the redirect that answers the button.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// Up to its closing tag.
static POSTED_FORM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?is)(<form\b[^>]*\bmethod\s*=\s*["']?post.*?)</form"#).expect("a valid pattern")
});

#[derive(Template)]
#[template(path = "gateway/refusal.html")]
struct RefusalPage {
    status: u16,
    title: &'static str,
    advice: &'static str,
}

#[derive(Template)]
#[template(path = "gateway/form.html")]
struct FormPage {
    title: &'static str,
    advice: &'static str,
    button: &'static str,
    has_password: bool,
}

const CONFIRM_PAGE: FormPage = FormPage {
    title: "Open this link?",
    advice: "It can be opened only a limited number of times, perhaps just once. \
             The button uses one of them.",
    button: "Open the link",
    has_password: false,
};

const PASSWORD_PAGE: FormPage = FormPage {
    title: "This link needs a password",
    advice: "Whoever sent you the link can tell you its password.",
    button: "Open the link",
    has_password: true,
};

const RETRY_PAGE: FormPage = FormPage {
    title: "The link cannot be opened right now",
    advice: "Keep this page open, and try again in a moment. That uses no further visit.",
    button: "Try again",
    has_password: false,
};

struct StaticPage {
    body: Bytes,
    /// One from `--pages` may load what it likes.
    is_built_in: bool,
    /// Where a token goes.
    form_end: Option<usize>,
}

pub struct HtmlPages {
    refusals: Vec<(Refusal, StaticPage)>,
    confirm: StaticPage,
    retry: StaticPage,
    password: StaticPage,
}

impl HtmlPages {
    /// A file in `folder` replaces the built-in page of its name.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let mut refusals = Vec::new();
        for refusal in Refusal::ALL {
            let name = refusal.status().as_u16().to_string();
            refusals.push((refusal, StaticPage::load(folder, &name, RefusalPage::of(refusal))?));
        }
        let confirm = StaticPage::load(folder, "confirm", CONFIRM_PAGE)?;
        let retry = StaticPage::load(folder, "retry", RETRY_PAGE)?;
        let password = StaticPage::load(folder, "password", PASSWORD_PAGE)?;
        if let Some(folder) = folder {
            fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
            ensure!(
                refusals
                    .iter()
                    .map(|(_, page)| page)
                    .chain([&confirm, &retry, &password])
                    .any(|it| !it.is_built_in),
                "{} has no page such as 404.html, 410.html or confirm.html",
                folder.display()
            );
        }
        Ok(Self { refusals, confirm, retry, password })
    }

    /// HTML for a browser, and a line of text for any other client.
    pub fn refusal(&self, refusal: Refusal, request: &Request) -> Response {
        let page = self.refusals.iter().find(|(kind, _)| *kind == refusal);
        refusal.response(page.filter(|_| accepts_html(request)).map(|(_, page)| page.response()))
    }

    pub fn confirm(&self, token: &str) -> Response {
        self.confirm.form(token, "")
    }

    /// `status` says what became of the password that was sent, if any was.
    pub fn password(&self, status: u16, token: &str) -> Response {
        let (notice, retry_seconds) = match status {
            403 => ("That is not the password. Capital letters matter.", None),
            429 => ("Too many wrong passwords have been tried. Wait a minute.", Some(60)),
            503 => ("The link cannot be opened right now. Try again in a moment.", Some(1)),
            _ => ("", None),
        };
        let mut response = self.password.form(token, notice);
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or_default();
        response.headers_mut().extend(retry_seconds.map(|it: u16| (RETRY_AFTER, it.into())));
        response
    }

    /// A visit may have been spent on `token`, so the page lets its sender use it again.
    pub fn unavailable(&self, request: &Request, token: Option<&str>) -> Response {
        // Under `--confirm=no` every GET has a token, and must still get the operator's 503.html.
        let has_own =
            |(kind, page): &(_, StaticPage)| *kind == Refusal::Unavailable && !page.is_built_in;
        let suits_get = !self.retry.is_built_in || !self.refusals.iter().any(has_own);
        match token
            .filter(|_| request.method == Method::POST || (suits_get && accepts_html(request)))
        {
            Some(token) => Refusal::Unavailable.response(Some(self.retry.form(token, ""))),
            None => self.refusal(Refusal::Unavailable, request),
        }
    }
}

impl StaticPage {
    fn load(folder: Option<&Path>, name: &str, built_in: impl Template) -> Result<Self> {
        if let Some(path) = folder.map(|folder| folder.join(format!("{name}.html")))
            && let Some(body) =
                read(&path).with_context(|| format!("cannot use {}", path.display()))?
        {
            return Ok(Self::new(body, false));
        }
        Ok(Self::new(built_in.render()?, true))
    }

    fn new(body: String, is_built_in: bool) -> Self {
        let form = POSTED_FORM.captures(&body).and_then(|found| found.get(1));
        Self { form_end: form.map(|form| form.end()), body: body.into(), is_built_in }
    }

    fn form(&self, token: &str, notice: &'static str) -> Response {
        let Ok(token) = askama::filters::escape(token, askama::filters::Html);
        let mut field = format!(r#"<input type="hidden" name="token" value="{token}">"#);
        if !notice.is_empty() {
            field += &format!(r#"<p role="alert">{notice}</p>"#);
        }
        let (before, after) = self.body.split_at(self.form_end.unwrap_or(self.body.len()));
        let page = [before, self.form_end.map_or(b"", |_| field.as_bytes()), after].concat();
        let mut response = self.response();
        *response.body_mut() = page.into();
        let headers = response.headers_mut();
        headers.insert(X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
        // The gateway would be counted as the visit's referrer, and named to the destination.
        headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
        response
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
                "It allows a limited number of visits or has a password, and this request cannot \
                 open it. Try it in another browser, or ask its sender.",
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
