//! Asks Redis where one code leads.

use shorten_core::link::{Purpose, Rule, Status};

use super::gateway::Gateway;
use super::pages::Refusal;
use super::visitor::Visitor;
use crate::connection::{QueryResult, RedisFailure};
use crate::links::link::LinkInfo;
use crate::links::namespace::command;

pub enum Resolution {
    Url(Vec<u8>),
    Refused(Refusal),
    /// Neither a link nor a retired mark, so another spelling may be tried.
    Free,
}

impl Gateway {
    /// Follows `code`, counting the visit if it is one and Redis takes writes.
    pub async fn resolve(
        &self,
        code: &str,
        namespace: &str,
        visitor: &Visitor,
    ) -> QueryResult<Resolution> {
        let counts = visitor.purpose != Purpose::Expand;
        if counts {
            match self.visit(code, namespace, visitor).await {
                Err(failure @ RedisFailure::Refused { .. }) => {
                    self.log_failure("Cannot count visits", &failure);
                }
                result => return result,
            }
        }
        let result = self.expand(code, namespace, visitor).await?;
        if counts && matches!(result, Resolution::Url(_)) {
            self.shared.metrics.uncounted.inc();
        }
        Ok(result)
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
    ) -> QueryResult<Resolution> {
        let Some(link) = self.describe(code, namespace).await? else { return Ok(Resolution::Free) };
        if !link.expands() {
            return Ok(without_visit(link, Refusal::Withheld));
        }
        let result = match link.rules.get(Rule::Targets) {
            Some(_) => self.expand(code, namespace, visitor).await?,
            None => Resolution::Url(link.url),
        };
        if matches!(result, Resolution::Url(_)) {
            self.resolve(code, namespace, visitor).await?;
        }
        Ok(result)
    }

    async fn visit(
        &self,
        code: &str,
        namespace: &str,
        visitor: &Visitor,
    ) -> QueryResult<Resolution> {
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
            (Some(url), _) => Resolution::Url(url),
            (None, Some(status)) => Resolution::Refused(refusal(status, Refusal::Withheld)),
            (None, None) => Resolution::Free,
        })
    }

    async fn expand(
        &self,
        code: &str,
        namespace: &str,
        visitor: &Visitor,
    ) -> QueryResult<Resolution> {
        let mut expand = command("EXPAND", code, namespace);
        visitor.add_audience(&mut expand);
        let url = self.upstream.query(&expand).await?;
        // 503 tells a person to retry: a visit-limited link opens again once Redis can count.
        match (url, visitor.purpose) {
            (Some(url), _) => Ok(Resolution::Url(url)),
            (None, Purpose::Visit) => self.explain(code, namespace, Refusal::Unavailable).await,
            (None, _) => self.explain(code, namespace, Refusal::Withheld).await,
        }
    }

    /// Finds out why `code` gave no URL.
    async fn explain(
        &self,
        code: &str,
        namespace: &str,
        if_limited: Refusal,
    ) -> QueryResult<Resolution> {
        let link = match self.describe(code, namespace).await {
            Ok(Some(link)) => link,
            Ok(None) => return Ok(Resolution::Free),
            // A user with EXPAND alone cannot tell a retired code from a free one.
            Err(failure) if failure.is_one_of(&["NOPERM"]) => {
                return Ok(Resolution::Refused(Refusal::Unknown));
            }
            Err(failure) => return Err(failure),
        };
        Ok(without_visit(link, if_limited))
    }

    pub async fn describe(&self, code: &str, namespace: &str) -> QueryResult<Option<LinkInfo>> {
        let info = command("SHORTEN.INFO", code, namespace).arg("FULL").take();
        Box::pin(self.upstream.query(&info)).await
    }
}

/// What a link gives to a request that is not counted.
fn without_visit(link: LinkInfo, if_limited: Refusal) -> Resolution {
    match (link.status, link.rules.get(Rule::Fallback)) {
        (Status::Ended | Status::Exhausted, Some(url)) => Resolution::Url(url.to_bytes()),
        // It became active between the two questions.
        _ if link.expands() && link.rules.get(Rule::Targets).is_some() => {
            Resolution::Refused(Refusal::Unavailable)
        }
        _ if link.expands() => Resolution::Url(link.url),
        (status, _) => Resolution::Refused(refusal(status, if_limited)),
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
