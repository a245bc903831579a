//! `--click-stream`. Entries wait in a bounded queue, and go out over a connection of their own,
//! so that no redirect waits for the stream.

use std::sync::Arc;

use redis::{Cmd, cmd};
use shorten_core::click;
use shorten_core::link::device_family;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::task::{JoinHandle, spawn_local};

use super::question::Answer;
use super::shared::SharedState;
use super::visitor::Visitor;
use crate::connection::{QueryResult, Throttle, Upstream};

const MOST_WAITING: usize = 10_000;
const MOST_IN_A_BATCH: usize = 256;

pub struct ClickStream {
    shared: Arc<SharedState>,
    queue: Sender<Cmd>,
    /// XADD, up to the fields.
    start: Cmd,
    writer: JoinHandle<()>,
}

impl ClickStream {
    pub fn start(shared: &Arc<SharedState>) -> Option<Self> {
        let key = shared.args.click_stream.as_ref()?;
        let length = shared.args.click_stream_length;
        let start = cmd("XADD").arg(key).arg(&["MAXLEN", "~"]).arg(length).arg("*").take();
        let (queue, waiting) = channel(MOST_WAITING);
        let writer = spawn_local(write_all(shared.clone(), waiting));
        Some(Self { shared: shared.clone(), queue, start, writer })
    }

    /// Returns once the queue is empty.
    pub async fn finish(self) {
        drop(self.queue);
        let _ = self.writer.await;
    }

    pub fn add(&self, code: &[u8], answer: &Answer, visitor: &Visitor) {
        let referrer = visitor.referer.and_then(click::referring_host).unwrap_or_default();
        let country = visitor.country.and_then(click::country).unwrap_or_default();
        let mut entry = self.start.clone();
        entry.arg(&[
            ("namespace", answer.namespace.as_deref().unwrap_or_default()),
            ("code", code),
            ("referrer", &referrer.to_ascii_lowercase()),
            ("browser", visitor.browser.as_bytes()),
            ("country", &country.to_ascii_uppercase()),
            ("device", device_family(visitor.device.unwrap_or_default()).as_bytes()),
            ("id", answer.id.as_deref().unwrap_or_default()),
        ]);
        if self.queue.try_send(entry).is_err() {
            self.shared.metrics.clicks_lost.inc();
        }
    }
}

async fn write_all(shared: Arc<SharedState>, mut waiting: Receiver<Cmd>) {
    let upstream = Upstream::new(&shared.connector, shared.args.redis_timeout);
    let log_throttle = Throttle::for_log();
    let mut batch = Vec::new();
    while waiting.recv_many(&mut batch, MOST_IN_A_BATCH).await > 0 {
        let writes = batch.iter().map(|entry| upstream.query::<redis::Value>(entry));
        let replies: Vec<QueryResult<_>> = futures_util::future::join_all(writes).await;
        for reply in replies {
            let Err(failure) = reply else {
                shared.metrics.clicks_written.inc();
                continue;
            };
            shared.metrics.clicks_lost.inc();
            if log_throttle.is_due() {
                tracing::error!("Losing clicks: Redis at {}: {failure}", shared.connector);
            }
        }
        batch.clear();
    }
}
