//! The flags of the admin server, and what it needs to know of the gateway.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::connection::Connector;
use crate::http::Proxies;

#[derive(clap::Args)]
#[group(id = "admin")]
pub struct AdminArgs {
    /// Serve the HTTP API and the console here. Callers sign in as Redis users
    #[arg(id = "admin_listen", long = "admin-listen", value_name = "ADDR")]
    pub listen: Option<String>,

    /// Let callers without a password act as Redis's default user. Only on a loopback address
    #[arg(long, requires = "admin_listen")]
    admin_open: bool,
}

impl AdminArgs {
    pub fn is_open_at(&self, listener: SocketAddr) -> Result<bool> {
        ensure!(
            !self.admin_open || listener.ip().is_loopback(),
            "--admin-open needs a loopback address such as 127.0.0.1 in --admin-listen, not {}",
            listener.ip()
        );
        Ok(self.admin_open)
    }
}

pub struct AdminConfig {
    /// Its user and password are never used.
    pub connector: Connector,
    pub redis_timeout: Duration,
    pub proxies: Proxies,
    pub is_open: bool,
    pub gateway: Option<GatewayBase>,
}

/// Where the gateway itself serves one namespace. The console shows that for want of a base URL.
#[derive(Clone)]
pub struct GatewayBase {
    pub namespace: String,
    /// Its host and path prefix.
    pub site: String,
    /// Whether a flag has chosen the namespace. If not, the base URLs decide.
    pub is_fixed: bool,
}
