//! Goes through the keys or the links of every primary, a page at a time.

use indicatif::ProgressBar;
use redis::{FromRedisValue, cmd};

use super::cursor::Cursor;
use super::layout::{SlotLayout, wait_for_stable_slots};
use crate::connection::{Address, QueryResult, Redis};
use crate::text::terminal;

/// SHORTEN.SCAN limits its own time, but SCAN does not.
const KEYS_IN_A_PAGE: u64 = 1000;
pub const LINKS_IN_A_PAGE: u64 = 100_000;

pub struct PagedScan {
    /// The caller may add a message to it.
    pub progress: ProgressBar,
    /// The most keys to look at for the next page.
    pub count: u64,
    redis: Redis,
    layout: SlotLayout,
    nodes: Vec<Address>,
    finished_nodes: usize,
    cursor: u64,
    command: &'static str,
    options: Vec<Vec<u8>>,
}

impl PagedScan {
    /// The names of the keys that match `glob`. This needs `+scan`.
    pub async fn of_keys(redis: &Redis, glob: &[u8]) -> QueryResult<Self> {
        let layout = wait_for_stable_slots(redis).await?;
        let pages = Self::start(redis, layout, "SCAN", &[b"MATCH".as_slice(), glob]);
        Ok(Self { progress: terminal::progress(None), count: KEYS_IN_A_PAGE, ..pages })
    }

    /// What SHORTEN.SCAN lists with these options.
    pub async fn of_links(redis: &Redis, options: &[&str]) -> QueryResult<Self> {
        let pages =
            Self::start(redis, wait_for_stable_slots(redis).await?, "SHORTEN.SCAN", options);
        Ok(Self { progress: terminal::progress(None), ..pages })
    }

    /// The same for a server, which neither waits nor draws. `None` if `from` is out of date.
    pub async fn of_links_from(
        redis: &Redis,
        options: &[&str],
        from: Option<Cursor>,
    ) -> QueryResult<Option<Self>> {
        redis.check_is_in_sync().await?;
        let pages = Self::start(redis, SlotLayout::read(redis).await?, "SHORTEN.SCAN", options);
        let Some(Cursor { layout, finished_nodes, cursor }) = from else {
            return Ok(Some(pages));
        };
        let is_current = layout == pages.layout.digest() && finished_nodes < pages.nodes.len();
        Ok(is_current.then_some(Self { finished_nodes, cursor, ..pages }))
    }

    fn start(
        redis: &Redis,
        layout: SlotLayout,
        command: &'static str,
        options: &[impl AsRef<[u8]>],
    ) -> Self {
        Self {
            progress: ProgressBar::hidden(),
            count: LINKS_IN_A_PAGE,
            redis: redis.clone(),
            nodes: layout.primaries(),
            layout,
            finished_nodes: 0,
            cursor: 0,
            command,
            options: options.iter().map(|word| word.as_ref().into()).collect(),
        }
    }

    /// `None` after the last page, unless slots have moved meanwhile, which is an error.
    pub async fn next<T: FromRedisValue>(&mut self) -> QueryResult<Option<Vec<T>>> {
        let Some(node) = self.nodes.get(self.finished_nodes) else {
            self.progress.finish_and_clear();
            return self.layout.confirm(&self.redis).await.map(|()| None);
        };
        let request = cmd(self.command)
            .arg(self.cursor)
            .arg(&self.options)
            .arg("COUNT")
            .arg(self.count)
            .take();
        let page;
        (self.cursor, page) = self.redis.query_on(node, &request).await?;
        self.progress.set_prefix(self.position());
        self.finished_nodes += usize::from(self.cursor == 0);
        Ok(Some(page))
    }

    /// Where a later request can go on. There is none after the last page, unless slots have moved.
    pub async fn pause(&self) -> QueryResult<Option<Cursor>> {
        match self.next_cursor() {
            None => self.layout.confirm(&self.redis).await.map(|()| None),
            cursor => Ok(cursor),
        }
    }

    fn next_cursor(&self) -> Option<Cursor> {
        let Self { finished_nodes, cursor, .. } = *self;
        (finished_nodes < self.nodes.len()).then(|| Cursor {
            layout: self.layout.digest(),
            finished_nodes,
            cursor,
        })
    }

    fn position(&self) -> String {
        match self.redis {
            // The server counts through its table with the bits reversed.
            Redis::Standalone(..) => format!("{}% ", self.cursor.reverse_bits() / (u64::MAX / 100)),
            Redis::Cluster(_) => {
                format!("node {} of {} ", self.finished_nodes + 1, self.nodes.len())
            }
        }
    }
}
