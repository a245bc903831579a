//! Asks the Sentinels where the primary and its replicas are.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use redis::{Client, FromRedisValue, cmd};
use tokio::time::{Instant, timeout_at};

use super::address::Address;
use super::failure::{QueryResult, RedisFailure, decode};
use super::retry_policy::RetryPolicy;

/// Once one Sentinel has answered, a silent one is waited for this long.
const GRACE: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Sentinels {
    pub name: String,
    pub clients: Vec<Client>,
}

impl Sentinels {
    /// The one that most of them name, since a Sentinel that was cut off still names the old one.
    pub async fn primary(&self, retry_policy: RetryPolicy) -> QueryResult<Address> {
        let answers =
            self.ask_all::<(String, u16)>("GET-MASTER-ADDR-BY-NAME", retry_policy).await?;
        let votes = |one: &&(String, u16)| answers.iter().filter(|other| other == one).count();
        let (host, port) = answers.iter().rev().max_by_key(votes).cloned().unwrap_or_default();
        Ok(Address::Tcp(host, port))
    }

    /// Also those that are down, which the primary does not list.
    pub async fn replicas(&self, retry_policy: RetryPolicy) -> QueryResult<Vec<Address>> {
        let answers =
            self.ask_all::<Vec<HashMap<String, String>>>("REPLICAS", retry_policy).await?;
        let address = |replica: &HashMap<String, String>| {
            Some(Address::Tcp(replica.get("ip")?.clone(), replica.get("port")?.parse().ok()?))
        };
        Ok(answers.iter().flatten().filter_map(address).collect())
    }

    /// At least one answer, in the order in which the Sentinels were given.
    async fn ask_all<T: FromRedisValue>(
        &self,
        request: &str,
        retry_policy: RetryPolicy,
    ) -> QueryResult<Vec<T>> {
        let ask = async |client: &Client| -> QueryResult<T> {
            let mut sentinel = retry_policy.connect(client, None).await?;
            let answer =
                sentinel.send_packed_command(cmd("SENTINEL").arg(request).arg(&self.name)).await;
            decode::<Option<T>>(answer)?.ok_or(RedisFailure::UnknownToSentinel)
        };
        let numbered = async |(number, client)| (number, ask(client).await);
        let mut pending: FuturesUnordered<_> =
            self.clients.iter().enumerate().map(numbered).collect();
        let mut answers = Vec::new();
        let mut deadline = Instant::now() + retry_policy.timeout;
        let mut failure = RedisFailure::timed_out();
        while let Ok(Some((number, answer))) = timeout_at(deadline, pending.next()).await {
            match answer {
                Ok(answer) => {
                    answers.push((number, answer));
                    deadline = deadline.min(Instant::now() + GRACE);
                }
                Err(cause) => failure = cause,
            }
        }
        if answers.is_empty() {
            return Err(RedisFailure::NoSentinel(Box::new(failure)));
        }
        answers.sort_by_key(|(number, _)| *number);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }
}
