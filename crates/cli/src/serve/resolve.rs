//! Gets the module's answer to a click, also while Redis cannot count it.

use std::borrow::Cow;

use super::gateway::Gateway;
use super::question::{Answer, Question, unpack};
use crate::connection::{QueryResult, RedisFailure};

impl Gateway {
    /// Tries each spelling that the module names.
    pub async fn resolve(&self, question: &Question<'_>, counts: bool) -> QueryResult<Answer> {
        let mut code = Cow::from(&*question.typed);
        loop {
            let mut answer = if counts {
                self.count(question, &code).await?
            } else {
                unpack(self.upstream.query(&question.reading(&code)).await?)?
            };
            if let Some(next) = answer.next_code.take() {
                code = next.to_vec().into();
                continue;
            }
            if answer.namespace.is_none() {
                self.log_unknown_site(question.host);
            }
            if let Some(clicks) = self.clicks.as_ref().filter(|_| answer.outcome == "counted") {
                clicks.add(&code, &answer, &question.visitor);
            }
            return Ok(answer);
        }
    }

    async fn count(&self, question: &Question<'_>, code: &[u8]) -> QueryResult<Answer> {
        let answer = match self.upstream.query_at_most_once(&question.counting(code)).await {
            Ok(reply) => unpack(reply)?,
            Err(failure) => return Box::pin(self.recover(question, code, failure)).await,
        };
        if let Some(obstacle) = &answer.obstacle {
            self.log_obstacle(obstacle);
        }
        // A token that is sent again is uncounted too, and no fault.
        if answer.obstacle.is_some() || question.token.is_none() {
            self.note_if_uncounted(&answer);
        }
        Ok(answer)
    }

    /// A read cannot count a visit twice, and tells whether a limited one has been spent.
    async fn recover(
        &self,
        question: &Question<'_>,
        code: &[u8],
        failure: RedisFailure,
    ) -> QueryResult<Answer> {
        let is_reply_lost = failure.is_dropped_connection();
        if !is_reply_lost && !matches!(failure, RedisFailure::Refused { .. }) {
            return Err(failure);
        }
        let answer = unpack(self.upstream.query(&question.reading(code)).await?)?;
        if is_reply_lost {
            self.log_failure("A visit may not have been counted", &failure);
            // A read is busy for every password, so it does not tell whether that was counted.
            if answer.outcome == "busy" && question.password.is_none() {
                return unpack(self.upstream.query_at_most_once(&question.counting(code)).await?);
            }
        } else {
            self.log_failure("Cannot count visits", &failure);
            self.note_if_uncounted(&answer);
        }
        Ok(answer)
    }

    fn note_if_uncounted(&self, answer: &Answer) {
        if answer.outcome == "uncounted" {
            self.shared.metrics.uncounted.inc();
        }
    }
}
