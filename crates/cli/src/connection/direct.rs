//! A connection to exactly one server, also in a cluster, on which transactions can run.

use anyhow::{Context, Result};
use redis::aio::MultiplexedConnection;
use redis::{Arg, Cmd, FromRedisValue, Value, cmd};

use super::connector::Connector;
use super::failure::{QueryResult, RedisFailure, decode};
use super::retry_policy::RetryPolicy;

pub struct NodeConnection(pub(super) MultiplexedConnection);

impl Connector {
    /// Connects to this one server, even if it is a node of a cluster.
    pub async fn connect_directly(&self) -> Result<NodeConnection> {
        let connected =
            async { self.open(&self.entry(RetryPolicy::BULK).await?, RetryPolicy::BULK).await };
        connected.await.map(NodeConnection).with_context(|| self.cannot_use())
    }
}

impl NodeConnection {
    pub async fn query<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        self.try_query(command).await.with_context(|| format!("cannot run {}", name(command)))
    }

    /// For a caller that expects some refusals.
    pub async fn try_query<T: FromRedisValue>(&mut self, command: &Cmd) -> QueryResult<T> {
        decode(self.0.send_packed_command(command).await)
    }

    /// Fails if the server would not take one of `commands` from this user. It runs none of them.
    pub async fn dry_run(&mut self, commands: &[Cmd]) -> Result<()> {
        self.queue(commands).await?;
        self.query(&cmd("DISCARD")).await
    }

    /// Runs `commands` in one step. A refusal of one does not stop those after it.
    pub async fn transact(&mut self, commands: &[Cmd]) -> Result<Vec<QueryResult<Value>>> {
        self.queue(commands).await?;
        let replies = match self.0.send_packed_command(&cmd("EXEC")).await {
            Ok(Value::Array(replies)) => Ok(replies),
            refusal => decode(refusal),
        };
        let replies = replies.context("cannot run EXEC")?;
        Ok(replies.into_iter().map(|reply| decode(Ok(reply))).collect())
    }

    /// The same, or else just one after the other: at `maxmemory`, Redis 7 queues no command.
    pub async fn transact_even_if_full(
        &mut self,
        commands: &[Cmd],
    ) -> Result<Vec<QueryResult<Value>>> {
        match self.transact(commands).await {
            Err(error)
                if error
                    .downcast_ref()
                    .is_some_and(|failure: &RedisFailure| failure.is_one_of(&["OOM"])) =>
            {
                self.query::<()>(&cmd("DISCARD")).await?;
                let mut replies = Vec::new();
                for command in commands {
                    replies.push(decode(self.0.send_packed_command(command).await));
                }
                Ok(replies)
            }
            outcome => outcome,
        }
    }

    /// One at a time: behind a refused MULTI, pipelined commands would run at once.
    async fn queue(&mut self, commands: &[Cmd]) -> Result<()> {
        self.query::<()>(&cmd("MULTI")).await?;
        for command in commands {
            self.query::<()>(command).await?;
        }
        Ok(())
    }
}

/// Takes the next reply of a transaction.
pub fn next_reply<T: FromRedisValue>(
    replies: &mut impl Iterator<Item = QueryResult<Value>>,
) -> QueryResult<T> {
    decode(Ok(replies.next().unwrap_or(Ok(Value::Nil))?))
}

/// "MODULE UNLOAD", without the arguments.
fn name(command: &Cmd) -> String {
    let words = command.args_iter().take(2).filter_map(|word| match word {
        Arg::Simple(word) => Some(String::from_utf8_lossy(word)),
        _ => None,
    });
    words.collect::<Vec<_>>().join(" ")
}
