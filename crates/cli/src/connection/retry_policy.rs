//! How long to wait for Redis, and how often to try again.

use std::iter;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::io::AsyncDNSResolver;
use redis::{AsyncConnectionConfig, Client, RedisFuture};

use super::failure::QueryResult;

/// Whether a command is sent again if the connection breaks before its reply. It may have run.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    AtLeastOnce,
    AtMostOnce,
}

#[derive(Clone, Copy)]
pub struct RetryPolicy {
    /// For one command, with all its retries.
    pub timeout: Duration,
    /// After a cluster's MOVED, ASK, TRYAGAIN and the like.
    pub retries: u32,
    /// After a cluster node's connection has failed. The command may then run twice.
    pub resends: u32,
    pub pause: Duration,
    /// A command for a cluster node that is silent this long is resent: a replica may have taken
    /// over.
    pub longest_attempt: Duration,
}

impl RetryPolicy {
    /// Long enough to wait until a slot has moved, or a replica has taken over.
    pub(super) const BULK: Self = Self {
        timeout: Duration::from_secs(60),
        retries: 2000,
        resends: 200,
        pause: Duration::from_millis(100),
        longest_attempt: Duration::from_secs(15),
    };

    /// For a question to each server, of which one may be silent.
    pub(super) const BRIEF: Self = Self { timeout: Duration::from_secs(5), ..Self::BULK };

    /// With `ip`, the client's host name serves only to check the certificate.
    pub(super) async fn connect(
        self,
        client: &Client,
        ip: Option<IpAddr>,
    ) -> QueryResult<MultiplexedConnection> {
        let mut config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(self.timeout.min(Self::BRIEF.timeout)))
            .set_response_timeout(Some(self.timeout))
            .set_pipeline_buffer_size(1024);
        if let Some(ip) = ip {
            config = config.set_dns_resolver(FixedIp(ip));
        }
        Ok(client.get_multiplexed_async_connection_with_config(&config).await?)
    }
}

struct FixedIp(IpAddr);

impl AsyncDNSResolver for FixedIp {
    fn resolve<'a, 'b: 'a>(
        &'a self,
        _host: &'b str,
        port: u16,
    ) -> RedisFuture<'a, Box<dyn Iterator<Item = SocketAddr> + Send + 'a>> {
        Box::pin(async move { Ok(Box::new(iter::once(SocketAddr::new(self.0, port))) as _) })
    }
}
