//! A thread's connection to Redis, made on demand and made again when it breaks.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use redis::{Cmd, FromRedisValue, Value};
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_local};

use crate::connection::{Patience, Redis, RedisFailure, Reply, Server};
use crate::links::namespace;

/// Requests fail at once for this long after a failed attempt to connect.
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);
const REDISCOVERY_PAUSE: Duration = Duration::from_secs(1);

pub struct Upstream {
    server: Server,
    patience: Patience,
    current: Rc<RefCell<Option<Rc<Redis>>>>,
    rediscovery: RefCell<Option<JoinHandle<()>>>,
    /// Locked while connecting, so that waiting requests share one attempt.
    last_failure: Mutex<Option<(Instant, RedisFailure)>>,
}

impl Upstream {
    pub fn new(server: &Server, timeout: Duration) -> Self {
        Self {
            server: server.clone(),
            // Enough for MOVED and then ASK. A visitor does not wait out a TRYAGAIN.
            patience: Patience { timeout, retries: 3, longest_pause_ms: 2 },
            current: Rc::default(),
            rediscovery: RefCell::default(),
            last_failure: Mutex::default(),
        }
    }

    /// Whether a link could be looked up now.
    pub async fn check(&self) -> Reply<()> {
        let probe = namespace::command("EXPAND", "healthz", "");
        match self.query::<Value>(&probe).await {
            // A user may be limited to the keys of one namespace.
            Err(failure) if failure.is_forbidden_key() => Ok(()),
            reply => reply.map(drop),
        }
    }

    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Reply<T> {
        let mut may_retry = true;
        loop {
            let redis = self.connection().await?;
            let reply = redis.query(command).await;
            match (&reply, &*redis) {
                (Err(RedisFailure::Broken(_)), Redis::Cluster(..)) => self.rediscover(redis),
                (Err(RedisFailure::Broken(error)), Redis::Standalone(_)) if error.is_io_error() => {
                    self.current.borrow_mut().take_if(|current| Rc::ptr_eq(current, &redis));
                    // Redis closes idle connections, which shows only on their next use.
                    if error.is_connection_dropped() && std::mem::take(&mut may_retry) {
                        continue;
                    }
                }
                _ => {}
            }
            return reply;
        }
    }

    /// The cluster client never learns that a primary which fell silent has been replaced.
    /// The other nodes' links are served over the old connection until the new one is ready.
    fn rediscover(&self, stale: Rc<Redis>) {
        let mut task = self.rediscovery.borrow_mut();
        if task.as_ref().is_some_and(|task| !task.is_finished()) {
            return;
        }
        let (server, patience, current) =
            (self.server.clone(), self.patience, self.current.clone());
        *task = Some(spawn_local(async move {
            if let Ok(fresh) = server.rediscover(&stale, patience).await {
                current.replace(Some(Rc::new(fresh)));
            }
            tokio::time::sleep(REDISCOVERY_PAUSE).await;
        }));
    }

    pub async fn connection(&self) -> Reply<Rc<Redis>> {
        let current = self.current.borrow().clone();
        match current {
            Some(redis) => Ok(redis),
            None => Box::pin(self.reconnect()).await,
        }
    }

    async fn reconnect(&self) -> Reply<Rc<Redis>> {
        let mut last_failure = self.last_failure.lock().await;
        if let Some(redis) = self.current.borrow().clone() {
            return Ok(redis);
        }
        if let Some((when, failure)) = &*last_failure
            && when.elapsed() < RECONNECT_PAUSE
        {
            return Err(failure.clone());
        }
        let connected = self.server.connect_with(self.patience).await.map(Rc::new);
        match &connected {
            Ok(redis) => *self.current.borrow_mut() = Some(redis.clone()),
            Err(failure) => *last_failure = Some((Instant::now(), failure.clone())),
        }
        connected
    }
}
