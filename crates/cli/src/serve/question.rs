//! A request for a link as `SHORTEN.REDIRECT` takes it, and that command's reply.

use std::borrow::Cow;

use hyper::body::Bytes;
use redis::Cmd;
use shorten_core::click::ClickReply;

use super::args::Args;
use super::visitor::{Visitor, add_option};
use crate::connection::{QueryResult, RedisFailure};

pub struct Question<'a> {
    pub args: &'a Args,
    pub host: &'a str,
    /// What stood in place of a code.
    pub typed: Cow<'a, [u8]>,
    /// What follows its first segment, if that is to be forwarded.
    pub path: Option<&'a str>,
    pub query: Option<&'a str>,
    pub visitor: Visitor<'a>,
    /// With it, a visit-limited link opens, and spends one visit however often it is asked.
    pub token: Option<&'a str>,
    pub password: Option<&'a str>,
}

impl Question<'_> {
    pub fn counting(&self, code: &[u8]) -> Cmd {
        let mut command = self.command("SHORTEN.REDIRECT", code);
        self.visitor.add_counts(&mut command);
        add_option(&mut command, "CONFIRM", self.token.map(str::as_bytes));
        add_option(&mut command, "PASSWORD", self.password.map(str::as_bytes));
        command
    }

    pub fn reading(&self, code: &[u8]) -> Cmd {
        let mut command = self.command("SHORTEN.REDIRECT_RO", code);
        add_option(&mut command, "TOKEN", self.token.map(str::as_bytes));
        command
    }

    pub fn for_qr_code(&self, code: &[u8]) -> Cmd {
        self.command("SHORTEN.REDIRECT_RO", code).arg("QR").take()
    }

    fn command(&self, name: &str, code: &[u8]) -> Cmd {
        let args = self.args;
        let mut command = Cmd::with_capacity(24, 512);
        command.arg(name).arg(code);
        match args.namespaces.of(self.host) {
            Some("") => {}
            Some(namespace) => _ = command.arg("NS").arg(namespace),
            None if args.path_prefix.is_empty() => _ = command.arg("SITE").arg(self.host),
            None => _ = command.arg("SITE").arg([self.host, &args.path_prefix].concat()),
        }
        add_option(&mut command, "TYPED", Some(&*self.typed).filter(|&typed| typed != code));
        add_option(&mut command, "PATH", self.path.map(str::as_bytes));
        add_option(&mut command, "QUERY", self.query.map(str::as_bytes));
        self.visitor.add_audience(&mut command);
        for (is_on, keyword) in [
            (args.override_query, "OVERRIDE"),
            (args.lowercase_fallback, "LOWERCASE"),
            (args.base32_fallback, "BASE32"),
            (true, "PACKED"),
        ] {
            command.arg(is_on.then_some(keyword));
        }
        command
    }
}

pub type Answer = ClickReply<Bytes>;

pub fn unpack(reply: Vec<u8>) -> QueryResult<Answer> {
    let bytes = Bytes::from(reply);
    let answer = Answer::unpack(&bytes, |part| bytes.slice_ref(part));
    answer.ok_or_else(|| RedisFailure::Unreadable("it is no answer to a click".into()))
}
