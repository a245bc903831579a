//! Who is calling. Redis is the only judge of that: a caller is a connection as some ACL user.
//!
//! The connections belong to one thread, but axum asks for `Send`. The wrappers here give it that,
//! which holds because the router never leaves that thread.

mod attempts;
mod login;
mod pool;

use std::net::IpAddr;
use std::rc::Rc;

use redis::{Cmd, FromRedisValue};
use send_wrapper::SendWrapper;

use super::problem::{Outcome, Problem};
use super::setup::Setup;
use crate::connection::{Redis, Reply};
use login::Login;
pub use login::{Credentials, secret};
use pool::Pool;

#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

#[derive(Clone)]
pub struct Access(SendWrapper<Rc<Pool>>);

impl Access {
    pub fn new(setup: &Setup) -> Self {
        Self(SendWrapper::new(Pool::start(setup)))
    }

    /// Failures count against `peer`. Give none for credentials that were right before.
    pub fn admit(
        &self,
        credentials: Option<&Credentials>,
        peer: Option<Peer>,
    ) -> impl Future<Output = Outcome<Caller>> + Send {
        SendWrapper::new(async move {
            let login = self.0.admit(credentials, peer.map(|peer| peer.0)).await?;
            Ok(Caller(SendWrapper::new(login)))
        })
    }
}

#[derive(Clone)]
pub struct Caller(SendWrapper<Rc<Login>>);

impl Caller {
    pub fn name(&self) -> &str {
        &self.0.credentials.user
    }

    pub fn query<T: FromRedisValue>(
        &self,
        command: &Cmd,
    ) -> impl Future<Output = Outcome<T>> + Send {
        SendWrapper::new(async move { self.judge(self.0.upstream.query(command).await) })
    }

    pub fn write<T: FromRedisValue>(
        &self,
        command: &Cmd,
    ) -> impl Future<Output = Outcome<T>> + Send {
        SendWrapper::new(
            async move { self.judge(self.0.upstream.query_at_most_once(command).await) },
        )
    }

    /// For work of several commands.
    pub fn with_redis<T>(
        &self,
        work: impl AsyncFnOnce(&Redis) -> Reply<T>,
    ) -> impl Future<Output = Outcome<T>> + Send {
        SendWrapper::new(async move { self.judge(self.0.upstream.run(work).await) })
    }

    fn judge<T>(&self, reply: Reply<T>) -> Outcome<T> {
        self.0.note(&reply);
        reply.map_err(Problem::from)
    }
}
