//! The flags of the admin server, and what it needs to know of the gateway.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::connection::Connector;
use crate::http::Proxies;
use crate::links::namespace::Namespaces;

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
    pub gateway: GatewaySetup,
}

/// How the gateway of this process finds links.
#[derive(Clone)]
pub struct GatewaySetup {
    /// Its host and port, unless it listens on every address.
    pub address: Option<String>,
    pub path_prefix: String,
    pub namespaces: Namespaces,
    pub forwards_path: bool,
    pub tries_lowercase: bool,
    pub tries_base32: bool,
}
