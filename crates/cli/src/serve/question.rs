//! A request for a link as `SHORTEN.REDIRECT` takes it, and that command's reply.

use std::borrow::Cow;

use hyper::StatusCode;
use redis::{Cmd, FromRedisValue, ParsingError, RedisWrite, Value};

use super::args::Args;
use super::visitor::{Visitor, add_option};

pub struct Question<'a> {
    pub args: &'a Args,
    pub host: &'a str,
    /// What stood in place of a code.
    pub typed: Cow<'a, [u8]>,
    pub path: Option<&'a str>,
    pub query: Option<&'a str>,
    pub visitor: Visitor<'a>,
    /// With it, a visit-limited link opens, and spends one visit however often it is asked.
    pub token: Option<&'a str>,
}

impl Question<'_> {
    pub fn counting(&self, code: &[u8]) -> Cmd {
        let mut command = self.command("SHORTEN.REDIRECT", code);
        self.visitor.add_counts(&mut command);
        add_option(&mut command, "CONFIRM", self.token.map(str::as_bytes));
        command
    }

    pub fn reading(&self, code: &[u8]) -> Cmd {
        let mut command = self.command("SHORTEN.REDIRECT_RO", code);
        add_option(&mut command, "TOKEN", self.token.map(str::as_bytes));
        command
    }

    fn command(&self, name: &str, code: &[u8]) -> Cmd {
        let args = self.args;
        let mut command = Cmd::with_capacity(24, 512);
        command.arg(name).arg(code);
        match args.namespaces.of(self.host) {
            Some("") => {}
            Some(namespace) => _ = command.arg("NS").arg(namespace),
            None => {
                command.arg("SITE").write_arg_fmt(format_args!("{}{}", self.host, args.path_prefix))
            }
        }
        add_option(&mut command, "TYPED", Some(&*self.typed).filter(|&typed| typed != code));
        add_option(&mut command, "PATH", self.path.map(str::as_bytes));
        add_option(&mut command, "QUERY", self.query.map(str::as_bytes));
        self.visitor.add_audience(&mut command);
        for (is_on, keyword) in [
            (args.override_query, "OVERRIDE"),
            (args.lowercase_fallback, "LOWERCASE"),
            (args.base32_fallback, "BASE32"),
            (true, "VERBOSE"),
        ] {
            command.arg(is_on.then_some(keyword));
        }
        command
    }
}

pub struct Answer {
    pub status: StatusCode,
    pub location: Option<Vec<u8>>,
    pub outcome: String,
    pub id: Option<Vec<u8>>,
    pub next_code: Option<Vec<u8>>,
    /// `None` if the site belongs to no namespace.
    pub namespace: Option<String>,
    /// Why Redis cannot count visits now.
    pub obstacle: Option<String>,
}

impl FromRedisValue for Answer {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let (status, location, outcome, id, next_code, namespace, obstacle) =
            FromRedisValue::from_redis_value(value)?;
        let status = StatusCode::from_u16(status).map_err(|error| error.to_string())?;
        Ok(Self { status, location, outcome, id, next_code, namespace, obstacle })
    }
}
