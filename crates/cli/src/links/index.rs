//! Asking the index of every primary, and waiting while one is built.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use indicatif::ProgressBar;
use redis::{Cmd, FromRedisValue};

use super::layout::{SlotLayout, wait_for_stable_slots};
use crate::connection::{Address, QueryResult, Redis, RedisFailure};
use crate::text::terminal;

const PAUSE: Duration = Duration::from_millis(50);
/// After this long, a wait is also mentioned where no progress is drawn.
const SILENT_WAIT: Duration = Duration::from_secs(2);

/// A reply of the form `[cursor, page]`.
pub type Paged<T> = (Option<Vec<u8>>, T);

pub struct Index {
    pub progress: ProgressBar,
    redis: Redis,
    layout: SlotLayout,
    /// How long to wait for one answer.
    patience: Duration,
    must_mention_wait: Cell<bool>,
}

impl Index {
    /// For a person, who sees why it waits.
    pub async fn open(redis: &Redis) -> QueryResult<Self> {
        let layout = wait_for_stable_slots(redis).await?;
        let progress = terminal::progress(None);
        let must_mention_wait = progress.is_hidden().into();
        let patience = Duration::MAX;
        Ok(Self { progress, redis: redis.clone(), layout, patience, must_mention_wait })
    }

    /// For a server, which passes TRYAGAIN on in the end.
    pub async fn open_quietly(redis: &Redis, patience: Duration) -> QueryResult<Self> {
        Ok(Self {
            progress: ProgressBar::hidden(),
            redis: redis.clone(),
            layout: SlotLayout::read(redis).await?,
            patience,
            must_mention_wait: false.into(),
        })
    }

    /// The answer of each primary.
    pub async fn ask_all<T: FromRedisValue>(&self, request: &Cmd) -> QueryResult<Vec<T>> {
        try_join_all(self.layout.primaries().iter().map(|node| self.ask(node, request))).await
    }

    /// Hands every page of every primary to `add`.
    pub async fn read_all<T: FromRedisValue>(
        &self,
        request: &Cmd,
        add: impl FnMut(T),
    ) -> QueryResult<()> {
        let add = RefCell::new(add);
        let read = async |node: &Address| {
            let mut next = request.clone();
            loop {
                let (cursor, page): Paged<T> = self.ask(node, &next).await?;
                add.borrow_mut()(page);
                let Some(cursor) = cursor else { return QueryResult::Ok(()) };
                next = request.clone().arg("AFTER").arg(cursor).take();
            }
        };
        try_join_all(self.layout.primaries().iter().map(read)).await.map(drop)
    }

    /// Fails if slots have moved, because the answers may then lack links or repeat them.
    pub async fn finish(&self) -> QueryResult<()> {
        self.progress.finish_and_clear();
        self.layout.confirm(&self.redis).await
    }

    async fn ask<T: FromRedisValue>(&self, node: &Address, request: &Cmd) -> QueryResult<T> {
        let start = Instant::now();
        loop {
            match self.redis.query_on(node, request).await {
                Err(RedisFailure::Refused { word, detail })
                    if word == "TRYAGAIN" && start.elapsed() < self.patience =>
                {
                    let cause = detail.split(';').next().unwrap_or_default();
                    self.progress.set_prefix(format!("{cause} "));
                    if start.elapsed() > SILENT_WAIT && self.must_mention_wait.take() {
                        terminal::report(format_args!("Waiting: {cause}."));
                    }
                    tokio::time::sleep(PAUSE).await;
                }
                reply => return reply.inspect(|_| self.progress.set_prefix("")),
            }
        }
    }
}

/// Whether a scan may work in its place: on a replica, on a full server, or with other permissions.
pub fn is_unavailable(failure: &RedisFailure) -> bool {
    failure.is_one_of(&["NOTPRIMARY", "OOM", "NOPERM"])
}
