//! A connection that is made on demand, and made again once it has been forgotten.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::failure::{QueryResult, RedisFailure};

/// Callers fail at once for this long after a failed attempt to connect.
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);

pub struct Reconnecting<T> {
    current: RefCell<Option<Rc<T>>>,
    /// Locked while connecting, so that waiting callers share one attempt.
    last_failure: Mutex<Option<(Instant, RedisFailure)>>,
}

impl<T> Default for Reconnecting<T> {
    fn default() -> Self {
        Self { current: RefCell::default(), last_failure: Mutex::default() }
    }
}

impl<T> Reconnecting<T> {
    pub fn current(&self) -> Option<Rc<T>> {
        self.current.borrow().clone()
    }

    pub async fn get(&self, connect: impl AsyncFnOnce() -> QueryResult<T>) -> QueryResult<Rc<T>> {
        match self.current() {
            Some(connection) => Ok(connection),
            // Boxed, so that the rarer and larger future is not copied with every request.
            None => Box::pin(self.reconnect(connect)).await,
        }
    }

    pub fn replace(&self, connection: T) {
        self.current.replace(Some(Rc::new(connection)));
    }

    /// Does nothing if another caller has replaced `broken` already.
    pub fn invalidate(&self, broken: &Rc<T>) {
        self.current.borrow_mut().take_if(|current| Rc::ptr_eq(current, broken));
    }

    async fn reconnect(&self, connect: impl AsyncFnOnce() -> QueryResult<T>) -> QueryResult<Rc<T>> {
        let mut last_failure = self.last_failure.lock().await;
        if let Some(connection) = self.current() {
            return Ok(connection);
        }
        if let Some((when, failure)) = &*last_failure
            && when.elapsed() < RECONNECT_PAUSE
        {
            return Err(failure.clone());
        }
        let connected = connect().await.map(Rc::new);
        match &connected {
            Ok(connection) => *self.current.borrow_mut() = Some(connection.clone()),
            Err(failure) => *last_failure = Some((Instant::now(), failure.clone())),
        }
        connected
    }
}
