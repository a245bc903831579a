//! The module's key prefix, asked for only once a row needs it: most need no right to run INFO.

use tokio::sync::OnceCell;

use crate::connection::{QueryResult, Redis};

#[derive(Default)]
pub struct LazyPrefix(OnceCell<String>);

impl LazyPrefix {
    pub async fn get(&self, redis: &Redis) -> QueryResult<&str> {
        self.0.get_or_try_init(|| redis.prefix()).await.map(String::as_str)
    }
}
