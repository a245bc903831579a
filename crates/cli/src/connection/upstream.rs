//! A thread's connection to Redis, which follows the primary when it changes.

use std::rc::Rc;
use std::time::Duration;

use redis::{Cmd, FromRedisValue};
use tokio::task::spawn_local;

use super::connector::Connector;
use super::failure::{QueryResult, RedisFailure};
use super::hello::Hello;
use super::reconnecting::Reconnecting;
use super::redis::Redis;
use super::retry_policy::{Delivery, RetryPolicy};
use super::throttle::Throttle;

/// The least time between two searches for a new primary.
const SEARCH_PAUSE: Duration = Duration::from_secs(1);

pub struct Upstream {
    connector: Connector,
    retry_policy: RetryPolicy,
    redis: Rc<Reconnecting<Redis>>,
    asked_sentinels: Throttle,
    reconnected_for_writing: Throttle,
}

impl Upstream {
    pub fn new(connector: &Connector, timeout: Duration) -> Self {
        Self {
            connector: connector.clone(),
            // Enough for MOVED and then ASK. A visitor does not wait out a TRYAGAIN.
            retry_policy: RetryPolicy {
                timeout,
                retries: 3,
                resends: 1,
                pause: Duration::from_millis(1),
                longest_attempt: timeout,
            },
            redis: Rc::default(),
            asked_sentinels: Throttle::new(SEARCH_PAUSE),
            reconnected_for_writing: Throttle::new(SEARCH_PAUSE),
        }
    }

    pub async fn connection(&self) -> QueryResult<Rc<Redis>> {
        if self.connector.is_behind_sentinel() && self.asked_sentinels.is_due() {
            self.follow_sentinels();
        }
        self.redis.get(async || self.connector.connect_with(self.retry_policy).await).await
    }

    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> QueryResult<T> {
        self.send(command, Delivery::AtLeastOnce).await
    }

    /// For a command whose second run would have another effect or reply.
    pub async fn query_at_most_once<T: FromRedisValue>(&self, command: &Cmd) -> QueryResult<T> {
        self.send(command, Delivery::AtMostOnce).await
    }

    async fn send<T: FromRedisValue>(&self, command: &Cmd, delivery: Delivery) -> QueryResult<T> {
        let redis = self.connection().await?;
        let reply = redis.query_by(1, command, delivery).await;
        let Err(failure) = &reply else { return reply };
        let has_recovered = Box::pin(self.recover(&redis, failure)).await;
        let may_have_run = matches!(failure, RedisFailure::Broken(_));
        if !has_recovered || (may_have_run && delivery == Delivery::AtMostOnce) {
            return reply;
        }
        self.connection().await?.query_by(1, command, delivery).await
    }

    /// Work of several commands is not done again, but a failure restores the connection for the
    /// next.
    pub async fn run<T>(&self, work: impl AsyncFnOnce(&Redis) -> QueryResult<T>) -> QueryResult<T> {
        let redis = self.connection().await?;
        let reply = work(&redis).await;
        if let Err(failure) = &reply {
            self.recover(&redis, failure).await;
        }
        reply
    }

    /// Returns whether another attempt may succeed. A cluster connection reconnects by itself.
    async fn recover(&self, redis: &Rc<Redis>, failure: &RedisFailure) -> bool {
        match (&**redis, failure) {
            (Redis::Cluster(_), _) => false,
            (_, RedisFailure::Unsent) => {
                self.redis.invalidate(redis);
                true
            }
            (_, RedisFailure::Broken(error)) if error.is_io_error() => {
                self.redis.invalidate(redis);
                error.is_connection_dropped()
            }
            // The Sentinels, or the name or proxy in `--redis`, may lead to a new primary by now.
            _ if failure.is_one_of(&["READONLY", "MASTERDOWN"])
                && self.reconnected_for_writing.is_due() =>
            {
                match self.connector.connect_with(self.retry_policy).await {
                    Ok(fresh) => self.redis.replace(fresh),
                    Err(RedisFailure::NotPrimary(_)) => self.redis.invalidate(redis),
                    Err(_) => return false,
                }
                true
            }
            _ => false,
        }
    }

    /// A demoted primary takes writes until the Sentinels reach it, and those writes are lost.
    fn follow_sentinels(&self) {
        let connector = self.connector.clone();
        let retry_policy = self.retry_policy;
        let redis = self.redis.clone();
        spawn_local(async move {
            let Ok(primary) = connector.entry(retry_policy).await else { return };
            let Some(current) = redis.current() else { return };
            let Redis::Standalone(connection, address) = &*current else { return };
            if primary != *address
                && let Ok(fresh) = connector.connect_with(retry_policy).await
            {
                redis.replace(fresh);
            } else if Hello::ask(&mut connection.clone()).await.is_ok_and(|it| !it.is_primary) {
                redis.invalidate(&current);
            }
        });
    }
}
