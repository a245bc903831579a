//! What all requests to the console share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::sessions::Sessions;
use crate::admin::access::Authenticator;
use crate::admin::links::{LinkService, Rights};
use crate::admin::setup::GatewaySetup;

/// Each refused try leaves a line in `ACL LOG`, so rights are not asked for on every page.
const TRUST_IN_RIGHTS: Duration = Duration::from_secs(60);
const MOST_RIGHTS: usize = 4096;

/// By user and namespace.
type KnownRights = HashMap<(String, String), (Instant, Rights)>;

#[derive(Clone)]
pub struct Console {
    pub authenticator: Authenticator,
    pub gateway: Arc<GatewaySetup>,
    pub sessions: Sessions,
    rights: Arc<Mutex<KnownRights>>,
}

impl Console {
    pub fn new(authenticator: Authenticator, gateway: GatewaySetup) -> Self {
        let sessions = Sessions::default();
        Self { authenticator, gateway: gateway.into(), sessions, rights: Arc::default() }
    }

    /// They only decide what a page offers. Redis still judges every command.
    pub async fn rights(&self, links: &LinkService) -> Rights {
        let known = self.known_rights().get(&key_of(links)).copied();
        if let Some((_, rights)) = known.filter(|(asked, _)| asked.elapsed() < TRUST_IN_RIGHTS) {
            return rights;
        }
        let Some(rights) = links.rights().await.or(self.last_known_rights(links)) else {
            return Rights::ALL;
        };
        let mut all = self.known_rights();
        if all.len() >= MOST_RIGHTS {
            all.clear();
        }
        all.insert(key_of(links), (Instant::now(), rights));
        rights
    }

    pub fn last_known_rights(&self, links: &LinkService) -> Option<Rights> {
        self.known_rights().get(&key_of(links)).map(|&(_, rights)| rights)
    }

    fn known_rights(&self) -> MutexGuard<'_, KnownRights> {
        self.rights.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key_of(links: &LinkService) -> (String, String) {
    (links.caller.name().into(), links.namespace.clone())
}
