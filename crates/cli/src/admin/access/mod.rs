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

use super::problem::{AdminResult, Problem};
use super::setup::AdminConfig;
use crate::connection::{QueryResult, Redis};
use login::UserConnection;
pub use login::{Credentials, secret};
use pool::ConnectionPool;

#[derive(Clone, Copy)]
pub struct ClientIp(pub IpAddr);

#[derive(Clone)]
pub struct Authenticator(SendWrapper<Rc<ConnectionPool>>);

impl Authenticator {
    pub fn new(setup: &AdminConfig) -> Self {
        Self(SendWrapper::new(ConnectionPool::start(setup)))
    }

    /// Failures count against `peer`. Give none for credentials that were right before.
    pub fn authenticate(
        &self,
        credentials: Option<&Credentials>,
        peer: Option<ClientIp>,
    ) -> impl Future<Output = AdminResult<Caller>> + Send {
        SendWrapper::new(async move {
            let login = self.0.authenticate(credentials, peer.map(|peer| peer.0)).await?;
            Ok(Caller(SendWrapper::new(login)))
        })
    }
}

#[derive(Clone)]
pub struct Caller(SendWrapper<Rc<UserConnection>>);

impl Caller {
    pub fn name(&self) -> &str {
        &self.0.credentials.user
    }

    pub fn query<T: FromRedisValue>(
        &self,
        command: &Cmd,
    ) -> impl Future<Output = AdminResult<T>> + Send {
        SendWrapper::new(async move { self.check_reply(self.0.upstream.query(command).await) })
    }

    pub fn write<T: FromRedisValue>(
        &self,
        command: &Cmd,
    ) -> impl Future<Output = AdminResult<T>> + Send {
        SendWrapper::new(async move {
            self.check_reply(self.0.upstream.query_at_most_once(command).await)
        })
    }

    /// For work of several commands.
    pub fn with_redis<T>(
        &self,
        work: impl AsyncFnOnce(&Redis) -> QueryResult<T>,
    ) -> impl Future<Output = AdminResult<T>> + Send {
        SendWrapper::new(async move { self.check_reply(self.0.upstream.run(work).await) })
    }

    fn check_reply<T>(&self, reply: QueryResult<T>) -> AdminResult<T> {
        self.0.note(&reply);
        reply.map_err(Problem::from)
    }
}
