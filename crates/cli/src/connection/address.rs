//! Where one server listens.

use std::fmt;
use std::path::PathBuf;

use redis::ConnectionAddr;

#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Address {
    Tcp(String, u16),
    Socket(PathBuf),
}

impl Address {
    pub(super) fn of(address: &ConnectionAddr) -> Self {
        match address {
            ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } => {
                Self::Tcp(host.clone(), *port)
            }
            other => Self::Socket(other.to_string().into()),
        }
    }

    /// An address that this server has named. If it gives no host, it means its own.
    pub(super) fn neighbour(&self, host: &str, port: u16) -> Self {
        let host = match (host, self) {
            ("" | "?", Self::Tcp(own, _)) => own,
            ("" | "?", Self::Socket(_)) => "127.0.0.1",
            _ => host,
        };
        Self::Tcp(host.into(), port)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tcp(host, port) if host.contains(':') => write!(formatter, "[{host}]:{port}"),
            Self::Tcp(host, port) => write!(formatter, "{host}:{port}"),
            Self::Socket(path) => write!(formatter, "{}", path.display()),
        }
    }
}
