//! Asks Redis where one code leads.

use super::gateway::Gateway;
use super::pages::Refusal;
use super::visitor::Visitor;
use crate::connection::{RedisFailure, Reply};
use crate::links::link::Link;
use crate::links::namespace::command;
use shorten_core::link::{Purpose, Status};

pub enum Outcome {
    Url(Vec<u8>),
    Refused(Refusal),
    /// Neither a link nor a retired mark, so another spelling may be tried.
    Free,
}

impl Gateway {
    /// Follows `code`, counting the visit if there is a `visitor` and Redis takes writes.
    pub async fn resolve(
        &self,
        code: &str,
        namespace: &str,
        visitor: Option<&Visitor>,
    ) -> Reply<Outcome> {
        let mut count_failed = false;
        if let Some(visitor) = visitor {
            let mut visit = command("SHORTEN.VISIT", code, namespace);
            visitor.add_to(&mut visit);
            match self.upstream.query(&visit).await {
                Ok(Some(url)) => return Ok(Outcome::Url(url)),
                Ok(None) => return self.explain(code, namespace, Refusal::Withheld).await,
                Err(failure @ RedisFailure::Refused { .. }) => {
                    self.complain("Cannot count visits", &failure);
                    count_failed = true;
                }
                Err(failure) => return Err(failure),
            }
        }

        let expand = command("EXPAND", code, namespace);
        if let Some(url) = self.upstream.query(&expand).await? {
            if count_failed {
                self.shared.metrics.uncounted.inc();
            }
            return Ok(Outcome::Url(url));
        }
        // 503 tells a person to retry: a visit-limited link opens again once Redis can count.
        let if_limited = match visitor {
            Some(visitor) if !visitor.is_bot() => Refusal::Unavailable,
            _ => Refusal::Withheld,
        };
        self.explain(code, namespace, if_limited).await
    }

    /// Finds out why `code` gave no URL.
    async fn explain(&self, code: &str, namespace: &str, if_limited: Refusal) -> Reply<Outcome> {
        let link = match self.describe(code, namespace).await {
            Ok(Some(link)) => link,
            Ok(None) => return Ok(Outcome::Free),
            // A user with EXPAND alone cannot tell a retired code from a free one.
            Err(failure) if failure.is_one_of(&["NOPERM"]) => {
                return Ok(Outcome::Refused(Refusal::Unknown));
            }
            Err(failure) => return Err(failure),
        };
        Ok(match link.status {
            Status::Pending => Outcome::Refused(Refusal::Unknown),
            Status::Disabled | Status::Blocked | Status::Exhausted | Status::Deleted => {
                Outcome::Refused(Refusal::Gone)
            }
            // It became active between the two questions.
            Status::Active if link.gives_url(Purpose::Expand) => Outcome::Url(link.url),
            Status::Active => Outcome::Refused(if_limited),
        })
    }

    pub async fn describe(&self, code: &str, namespace: &str) -> Reply<Option<Link>> {
        let info = command("SHORTEN.INFO", code, namespace);
        Box::pin(self.upstream.query(&info)).await
    }
}
