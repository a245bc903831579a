//! Goes through the keys or the links of every primary, a page at a time.

use indicatif::ProgressBar;
use redis::{FromRedisValue, cmd};

use super::layout::{Layout, settled_layout};
use crate::connection::{Address, Redis, Reply};
use crate::text::terminal;

/// SHORTEN.SCAN limits its own time, but SCAN does not.
const KEYS_IN_A_PAGE: &str = "1000";
const LINKS_IN_A_PAGE: &str = "100000";

pub struct Pages {
    /// The caller may add a message to it.
    pub progress: ProgressBar,
    redis: Redis,
    layout: Layout,
    nodes: Vec<Address>,
    finished_nodes: usize,
    cursor: u64,
    command: &'static str,
    options: Vec<Vec<u8>>,
}

impl Pages {
    /// The names of the keys that match `glob`. This needs `+scan`.
    pub async fn of_keys(redis: &Redis, glob: &[u8]) -> Reply<Self> {
        Self::start(redis, "SCAN", &[b"MATCH", glob, b"COUNT", KEYS_IN_A_PAGE.as_bytes()]).await
    }

    /// What SHORTEN.SCAN lists with these options.
    pub async fn of_links(redis: &Redis, options: &[&str]) -> Reply<Self> {
        let words = options.iter().chain(&["COUNT", LINKS_IN_A_PAGE]).map(|word| word.as_bytes());
        Self::start(redis, "SHORTEN.SCAN", &words.collect::<Vec<_>>()).await
    }

    async fn start(redis: &Redis, command: &'static str, options: &[&[u8]]) -> Reply<Self> {
        let layout = settled_layout(redis).await?;
        Ok(Self {
            progress: terminal::progress(None),
            redis: redis.clone(),
            nodes: layout.primaries(),
            layout,
            finished_nodes: 0,
            cursor: 0,
            command,
            options: options.iter().map(|&word| word.into()).collect(),
        })
    }

    /// `None` after the last page, unless slots have moved meanwhile, which is an error.
    pub async fn next<T: FromRedisValue>(&mut self) -> Reply<Option<Vec<T>>> {
        let Some(node) = self.nodes.get(self.finished_nodes) else {
            self.progress.finish_and_clear();
            return self.layout.confirm(&self.redis).await.map(|()| None);
        };
        let question = cmd(self.command).arg(self.cursor).arg(&self.options).take();
        let page;
        (self.cursor, page) = self.redis.query_on(node, &question).await?;
        self.progress.set_prefix(self.position());
        self.finished_nodes += usize::from(self.cursor == 0);
        Ok(Some(page))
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
