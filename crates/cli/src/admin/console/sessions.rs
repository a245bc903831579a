//! Who is signed in. The browser gets a random token, and the password stays in this process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};

use crate::admin::access::{Authenticator, Credentials, secret};
use crate::admin::setup::GatewayBase;

const COOKIE: &str = "shorten_session";
const LIFETIME: Duration = Duration::from_secs(12 * 3600);
const MOST_SESSIONS: usize = 2000;

type Sessions = HashMap<String, (Instant, Credentials)>;

#[derive(Clone)]
pub struct Console {
    pub authenticator: Authenticator,
    pub gateway: Option<GatewayBase>,
    sessions: Arc<Mutex<Sessions>>,
}

impl Console {
    pub fn new(authenticator: Authenticator, gateway: Option<GatewayBase>) -> Self {
        Self { authenticator, gateway, sessions: Arc::default() }
    }

    pub fn session(&self, cookies: &CookieJar) -> Option<Credentials> {
        let (start, credentials) = self.sessions().get(cookies.get(COOKIE)?.value())?.clone();
        (start.elapsed() < LIFETIME).then_some(credentials)
    }

    /// With too many sessions, the user's own oldest goes, so that nobody can sign others out.
    pub fn start_session(&self, credentials: Credentials, is_https: bool) -> Cookie<'static> {
        let token = secret();
        let mut sessions = self.sessions();
        sessions.retain(|_, (start, _)| start.elapsed() < LIFETIME);
        if sessions.len() >= MOST_SESSIONS {
            let rank =
                |(start, other): &(Instant, Credentials)| (other.user != credentials.user, *start);
            let oldest = sessions.iter().min_by_key(|(_, session)| rank(session));
            let oldest = oldest.map(|(token, _)| token.clone()).unwrap_or_default();
            sessions.remove(&oldest);
        }
        sessions.insert(token.clone(), (Instant::now(), credentials));
        Cookie::build((COOKIE, token))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(is_https)
            .into()
    }

    pub fn end_session(&self, cookies: CookieJar) -> CookieJar {
        if let Some(cookie) = cookies.get(COOKIE) {
            self.sessions().remove(cookie.value());
        }
        cookies.remove(Cookie::build(COOKIE).path("/"))
    }

    fn sessions(&self) -> MutexGuard<'_, Sessions> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
