//! The flags that say where Redis is.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use redis::io::tcp::TcpSettings;
use redis::{Client, ClientTlsConfig, ConnectionAddr, IntoConnectionInfo, TlsCertificates};

use super::connector::Connector;
use super::sentinel::Sentinels;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct RedisArgs {
    /// redis://[USER:PASSWORD@]HOST:PORT[/DB], rediss://… for TLS, or unix:///PATH. Any node of a
    /// cluster will do
    #[arg(long, global = true, value_name = "URL")]
    #[arg(env = "REDIS_URL", hide_env_values = true)]
    #[arg(default_value = "redis://127.0.0.1:6379")]
    redis: String,

    /// Ask this Sentinel for the primary's address (repeatable, or separated by spaces). --redis
    /// still gives the user, password, database and TLS
    #[arg(long = "sentinel", global = true, value_name = "URL")]
    #[arg(env = "SHORTEN_SENTINELS", hide_env_values = true)]
    sentinels: Vec<String>,

    /// The name that the Sentinels know the primary by
    #[arg(long, global = true, value_name = "NAME")]
    sentinel_name: Option<String>,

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
    pub fn connector(&self) -> Result<Connector> {
        let urls = Vec::from_iter(self.sentinels.iter().flat_map(|urls| urls.split_whitespace()));
        // clap would check this before it has read the flags that follow a command.
        ensure!(
            urls.is_empty() == self.sentinel_name.is_none(),
            "--sentinel-name and the Sentinels, in --sentinel or SHORTEN_SENTINELS, go together"
        );
        let certificates = self.certificates()?;
        let template = client("--redis", &self.redis, &certificates)?.get_connection_info().clone();
        let clients = urls.iter().map(|url| client("--sentinel", url, &certificates));
        let clients = clients.collect::<Result<_>>()?;
        let sentinels = self.sentinel_name.clone().map(|name| Sentinels { name, clients });
        let server =
            Connector { template, sentinels, reads_from_replicas: false, takes_any_version: false };
        ensure!(
            certificates.is_none() || server.uses_tls(),
            "certificates need a rediss:// URL in --redis"
        );
        Ok(server)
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

fn client(flag: &str, url: &str, certificates: &Option<TlsCertificates>) -> Result<Client> {
    let address = url
        .into_connection_info()
        .with_context(|| format!("{flag} takes a URL like redis://HOST:PORT"))?
        .set_tcp_settings(TcpSettings::default().set_nodelay(true));
    match (address.addr(), certificates.clone()) {
        (ConnectionAddr::TcpTls { .. }, Some(certificates)) => {
            Client::build_with_tls(address, certificates).context("cannot use the certificates")
        }
        _ => Ok(Client::open(address)?),
    }
}
