//! Namespace names, and which domain belongs to which.

use redis::Cmd;
use shorten_core::key::{self, Scope};

#[derive(clap::Args, Clone)]
pub struct Namespaces {
    /// The namespace of every link that no --domain places
    #[arg(long, value_name = "NAME", value_parser = parse)]
    ns: Option<String>,

    /// Place the short links of a domain in a namespace (repeatable; HOST= is the default one)
    #[arg(long = "domain", value_name = "HOST=NAME", value_parser = parse_domain)]
    domains: Vec<Domain>,
}

#[derive(Clone)]
struct Domain {
    host: String,
    namespace: String,
}

impl Namespaces {
    /// The namespace that the flags choose for `authority`, a host with or without a port.
    /// The default namespace has the empty name.
    pub fn of(&self, authority: &str) -> Option<&str> {
        self.of_domain(authority).or(self.ns.as_deref())
    }

    /// The same, but only if `--domain` names the host.
    pub fn of_domain(&self, authority: &str) -> Option<&str> {
        if self.domains.is_empty() {
            return None;
        }
        let host = canonical_host(authority)?;
        self.domains.iter().find(|domain| domain.host == host).map(|domain| &*domain.namespace)
    }

    /// Every namespace that the flags can choose.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        let placed = self.domains.iter().map(|domain| domain.namespace.as_str());
        [self.ns.as_deref().unwrap_or_default()].into_iter().chain(placed)
    }
}

pub fn parse(name: &str) -> Result<String, String> {
    key::check_namespace(name.as_bytes()).map_err(|error| error.message)?;
    Ok(name.to_owned())
}

/// The keys of a namespace that [`parse`] has accepted, or of the default one.
pub fn scope<'a>(prefix: &'a str, name: &'a str) -> Scope<'a> {
    let name = Some(name.as_bytes()).filter(|name| !name.is_empty());
    Scope::new(prefix, name).expect("the name has been checked")
}

/// The option that chooses a namespace. The default one needs none.
pub fn option(name: &str) -> Vec<&str> {
    if name.is_empty() { Vec::new() } else { vec!["NS", name] }
}

/// How a message names a link.
pub fn qualified(namespace: &str, code: &str) -> String {
    if namespace.is_empty() { code.into() } else { format!("{namespace}/{code}") }
}

/// Starts a module command on `subject`, a code or a URL.
pub fn command(name: &str, subject: impl AsRef<[u8]>, namespace: &str) -> Cmd {
    let subject = subject.as_ref();
    let mut command = Cmd::with_capacity(17, 160 + subject.len());
    command.arg(name).arg(subject);
    if !namespace.is_empty() {
        command.arg("NS").arg(namespace);
    }
    command
}

fn parse_domain(pair: &str) -> Result<Domain, String> {
    let usage = "write it like go.example.com=team";
    let (host, name) = pair.split_once('=').ok_or(usage)?;
    Ok(Domain {
        host: canonical_host(host).ok_or(usage)?,
        namespace: match name {
            "" => String::new(),
            name => parse(name)?,
        },
    })
}

fn canonical_host(authority: &str) -> Option<String> {
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    };
    let host = url::Host::parse(host.trim_end_matches('.')).ok()?;
    Some(host.to_string())
}
