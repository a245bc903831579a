//! Who is signed in. The browser gets a random token, and the password stays in this process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use axum::http::header::ORIGIN;
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};

use crate::admin::access::{Credentials, secret};

const COOKIE: &str = "shorten_session";
const LIFETIME: Duration = Duration::from_secs(12 * 3600);
const MOST_SESSIONS: usize = 2000;

type ByToken = HashMap<String, (Instant, Credentials)>;

#[derive(Clone, Default)]
pub struct Sessions(Arc<Mutex<ByToken>>);

impl Sessions {
    pub fn get(&self, cookies: &CookieJar) -> Option<Credentials> {
        let (start, credentials) = self.lock().get(cookies.get(COOKIE)?.value())?.clone();
        (start.elapsed() < LIFETIME).then_some(credentials)
    }

    /// With too many sessions, the user's own oldest goes, so that nobody can sign others out.
    pub fn start(&self, credentials: Credentials, request: &HeaderMap) -> CookieJar {
        let cookies = self.end(CookieJar::from_headers(request));
        let token = secret();
        let mut sessions = self.lock();
        sessions.retain(|_, (start, _)| start.elapsed() < LIFETIME);
        if sessions.len() >= MOST_SESSIONS {
            let rank =
                |(start, other): &(Instant, Credentials)| (other.user != credentials.user, *start);
            let oldest = sessions.iter().min_by_key(|(_, session)| rank(session));
            let oldest = oldest.map(|(token, _)| token.clone()).unwrap_or_default();
            sessions.remove(&oldest);
        }
        sessions.insert(token.clone(), (Instant::now(), credentials));
        let is_https =
            request.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
        let cookie = Cookie::build((COOKIE, token)).path("/").http_only(true);
        cookies.add(cookie.same_site(SameSite::Lax).secure(is_https))
    }

    pub fn end(&self, cookies: CookieJar) -> CookieJar {
        if let Some(cookie) = cookies.get(COOKIE) {
            self.lock().remove(cookie.value());
        }
        cookies.remove(Cookie::build(COOKIE).path("/"))
    }

    fn lock(&self) -> MutexGuard<'_, ByToken> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
