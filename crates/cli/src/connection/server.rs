//! From the command line to a connection.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_read_routing::RandomReplicaStrategy;
use redis::cluster_routing::SlotAddr;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, ConnectionAddr, ConnectionInfo,
    IntoConnectionInfo, TlsCertificates, Value, cmd,
};

use super::{Direct, Redis, Reply};

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct RedisArgs {
    /// redis://[USER:PASSWORD@]HOST:PORT[/DB], rediss://… for TLS, or unix:///PATH. Any node of a cluster will do
    #[arg(long, global = true, value_name = "URL")]
    #[arg(env = "REDIS_URL", hide_env_values = true)]
    #[arg(default_value = "redis://127.0.0.1:6379")]
    redis: String,

    /// Trust this PEM certificate authority instead of the system's
    #[arg(long, global = true, value_name = "FILE")]
    cacert: Option<PathBuf>,

    /// PEM client certificate, for a server that asks for one
    #[arg(long, global = true, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,

    /// PEM private key of the client certificate
    #[arg(long, global = true, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
}

impl RedisArgs {
    pub fn server(&self) -> Result<Server> {
        let address = self.redis.as_str().into_connection_info();
        let address = address
            .context("--redis takes a URL like redis://HOST:6379")?
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let certificates = self.certificates()?;
        let client = match certificates.clone() {
            Some(certificates) => {
                let is_tls = matches!(address.addr(), ConnectionAddr::TcpTls { .. });
                ensure!(is_tls, "certificates need a rediss:// URL in --redis");
                Client::build_with_tls(address, certificates)
                    .context("cannot use the certificates")?
            }
            None => Client::open(address)?,
        };
        Ok(Server { client, certificates, reads_from_replicas: false })
    }

    fn certificates(&self) -> Result<Option<TlsCertificates>> {
        let read = |path: &Option<PathBuf>| {
            path.as_ref()
                .map(|path| {
                    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
                })
                .transpose()
        };
        let root_cert = read(&self.cacert)?;
        let pair = read(&self.cert)?.zip(read(&self.key)?);
        let client_tls =
            pair.map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
        let any = root_cert.is_some() || client_tls.is_some();
        Ok(any.then_some(TlsCertificates { client_tls, root_cert }))
    }
}

/// How long to wait for an answer, and how a cluster's MOVED, ASK and TRYAGAIN are retried.
#[derive(Clone, Copy)]
pub struct Patience {
    pub timeout: Duration,
    pub retries: u32,
    pub longest_pause_ms: u64,
}

impl Patience {
    /// Long enough to wait until a slot has moved.
    const BULK: Self =
        Self { timeout: Duration::from_secs(60), retries: 2000, longest_pause_ms: 100 };

    fn connect_timeout(self) -> Duration {
        self.timeout.min(Duration::from_secs(5))
    }
}

#[derive(Clone)]
pub struct Server {
    client: Client,
    certificates: Option<TlsCertificates>,
    pub reads_from_replicas: bool,
}

impl Server {
    /// Connects for a command that runs once.
    pub async fn connect(&self) -> Result<Redis> {
        let connected = self.connect_with(Patience::BULK).await;
        connected.with_context(|| format!("cannot use Redis at {self}"))
    }

    /// Connects to this one server, even if it is a node of a cluster.
    pub async fn connect_directly(&self) -> Result<Direct> {
        let connected = self.open(Patience::BULK).await;
        connected.map(Direct).with_context(|| format!("cannot use Redis at {self}"))
    }

    async fn open(&self, patience: Patience) -> Reply<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(patience.connect_timeout()))
            .set_response_timeout(Some(patience.timeout))
            .set_pipeline_buffer_size(1024);
        Ok(self.client.get_multiplexed_async_connection_with_config(&config).await?)
    }

    pub async fn connect_with(&self, patience: Patience) -> Reply<Redis> {
        let standalone = Redis::Standalone(self.open(patience).await?);
        match standalone.query::<Value>(cmd("CLUSTER").arg("SLOTS")).await {
            Ok(_) => {
                self.connect_to_cluster(vec![self.client.get_connection_info().clone()], patience)
                    .await
            }
            Err(failure) if failure.is_one_of(&["ERR", "NOPERM"]) => Ok(standalone),
            Err(failure) => Err(failure),
        }
    }

    /// A new connection to the cluster that `stale` leads to, by way of its present primaries.
    pub async fn rediscover(&self, stale: &Redis, patience: Patience) -> Reply<Redis> {
        let first = self.client.get_connection_info();
        let seed = |primary: (String, u16)| {
            let mut address = first.addr().clone();
            if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } =
                &mut address
            {
                (*host, *port) = primary;
            }
            first.clone().set_addr(address)
        };
        let seeds = stale.primaries().await?.into_iter().map(seed).collect();
        self.connect_to_cluster(seeds, patience).await
    }

    async fn connect_to_cluster(
        &self,
        seeds: Vec<ConnectionInfo>,
        patience: Patience,
    ) -> Reply<Redis> {
        let mut builder = ClusterClient::builder(seeds)
            .tcp_settings(self.client.get_connection_info().tcp_settings().clone())
            .connection_timeout(patience.connect_timeout())
            .response_timeout(patience.timeout)
            .overall_response_timeout(Some(patience.timeout))
            .max_connection_attempts(NonZeroUsize::MIN)
            .retries(patience.retries)
            // An even pause: the default formula overflows after some 60 retries.
            .retry_wait_formula(patience.longest_pause_ms, 1)
            .min_retry_wait(1)
            .max_retry_wait(patience.longest_pause_ms);
        if let Some(certificates) = &self.certificates {
            builder = builder.certs(certificates.clone());
        }
        let mut role = SlotAddr::Master;
        if self.reads_from_replicas {
            builder = builder.read_routing_strategy(RandomReplicaStrategy);
            role = SlotAddr::ReplicaOptional;
        }
        let cluster = builder.build()?.get_async_connection().await?;
        Ok(Redis::Cluster(cluster, role))
    }
}

/// The address alone, never the password.
impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.client.get_connection_info().addr())
    }
}
