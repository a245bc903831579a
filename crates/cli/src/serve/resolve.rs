//! Asks Redis where one code leads.

use shorten_core::link::{Purpose, Rule, Status};

use super::gateway::Gateway;
use super::pages::Refusal;
use super::visitor::Visitor;
use crate::connection::{RedisFailure, Reply};
use crate::links::link::Link;
use crate::links::namespace::command;

pub enum Outcome {
    Url(Vec<u8>),
    Refused(Refusal),
    /// Neither a link nor a retired mark, so another spelling may be tried.
    Free,
}

impl Gateway {
    /// Follows `code`, counting the visit if it is one and Redis takes writes.
    pub async fn resolve(&self, code: &str, namespace: &str, visitor: &Visitor) -> Reply<Outcome> {
        let counts = visitor.purpose != Purpose::Expand;
        if counts {
            match self.visit(code, namespace, visitor).await {
                Err(failure @ RedisFailure::Refused { .. }) => {
                    self.complain("Cannot count visits", &failure);
                }
                outcome => return outcome,
            }
        }
        let outcome = self.expand(code, namespace, visitor).await?;
        if counts && matches!(outcome, Outcome::Url(_)) {
            self.shared.metrics.uncounted.inc();
        }
        Ok(outcome)
    }

    /// Like [`Self::resolve`], but withholds a link that has a visit limit.
    ///
    /// An edit may set a limit before the visit is counted. The visitor still gets the URL from
    /// before that edit, and the visit counts against the limit as all earlier visits do.
    pub async fn resolve_unless_limited(
        &self,
        code: &str,
        namespace: &str,
        visitor: &Visitor,
    ) -> Reply<Outcome> {
        let Some(link) = self.describe(code, namespace).await? else { return Ok(Outcome::Free) };
        if !link.expands() {
            return Ok(without_visit(link, Refusal::Withheld));
        }
        let outcome = match link.rules.get(Rule::Targets) {
            Some(_) => self.expand(code, namespace, visitor).await?,
            None => Outcome::Url(link.url),
        };
        if matches!(outcome, Outcome::Url(_)) {
            self.resolve(code, namespace, visitor).await?;
        }
        Ok(outcome)
    }

    async fn visit(&self, code: &str, namespace: &str, visitor: &Visitor) -> Reply<Outcome> {
        let mut visit = command("SHORTEN.VISIT", code, namespace);
        visitor.add_counts(&mut visit);
        visitor.add_audience(visit.arg("WITHSTATUS"));
        let (url, status): (_, Option<String>) = self.upstream.query(&visit).await?;
        let status = status.map(|name| Status::named(&name).unwrap_or(Status::Disabled));
        if let Some(clicks) = &self.clicks
            && (status, visitor.purpose) == (Some(Status::Active), Purpose::Visit)
        {
            clicks.add(namespace, code, visitor);
        }
        Ok(match (url, status) {
            (Some(url), _) => Outcome::Url(url),
            (None, Some(status)) => Outcome::Refused(refusal(status, Refusal::Withheld)),
            (None, None) => Outcome::Free,
        })
    }

    async fn expand(&self, code: &str, namespace: &str, visitor: &Visitor) -> Reply<Outcome> {
        let mut expand = command("EXPAND", code, namespace);
        visitor.add_audience(&mut expand);
        let url = self.upstream.query(&expand).await?;
        // 503 tells a person to retry: a visit-limited link opens again once Redis can count.
        match (url, visitor.purpose) {
            (Some(url), _) => Ok(Outcome::Url(url)),
            (None, Purpose::Visit) => self.explain(code, namespace, Refusal::Unavailable).await,
            (None, _) => self.explain(code, namespace, Refusal::Withheld).await,
        }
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
        Ok(without_visit(link, if_limited))
    }

    pub async fn describe(&self, code: &str, namespace: &str) -> Reply<Option<Link>> {
        let info = command("SHORTEN.INFO", code, namespace);
        Box::pin(self.upstream.query(&info)).await
    }
}

/// What a link gives to a request that is not counted.
fn without_visit(link: Link, if_limited: Refusal) -> Outcome {
    match (link.status, link.rules.get(Rule::Fallback)) {
        (Status::Ended | Status::Exhausted, Some(url)) => Outcome::Url(url.to_bytes()),
        // It became active between the two questions.
        _ if link.expands() && link.rules.get(Rule::Targets).is_some() => {
            Outcome::Refused(Refusal::Unavailable)
        }
        _ if link.expands() => Outcome::Url(link.url),
        (status, _) => Outcome::Refused(refusal(status, if_limited)),
    }
}

/// The answer for a link that gave no URL. An active one then has a visit limit.
fn refusal(status: Status, if_limited: Refusal) -> Refusal {
    match status {
        Status::Active => if_limited,
        Status::Pending => Refusal::Unknown,
        Status::Ended
        | Status::Exhausted
        | Status::Blocked
        | Status::Disabled
        | Status::Deleted => Refusal::Gone,
    }
}
