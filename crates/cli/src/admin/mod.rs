//! `serve --admin-listen`: the HTTP API and the console. They share one thread.

mod access;
mod api;
mod console;
mod extract;
mod guard;
mod links;
mod problem;
mod route_pattern;
mod setup;

use std::net::IpAddr;
use std::time::Instant;

use axum::body::Body;
use axum::extract::DefaultBodyLimit;
use axum::response::Response;
use axum::{Router, middleware};
use hyper::Request;
use hyper::body::Incoming;
use tower_service::Service;

use crate::http::{HttpHandler, ListenerKind, Proxies, log};
use access::{Authenticator, ClientIp};
use problem::MAX_BODY_BYTES;
pub use setup::{AdminArgs, AdminConfig, GatewaySetup};

pub struct Admin {
    router: Router,
    proxies: Proxies,
}

impl Admin {
    /// Call it in the thread that will serve.
    pub fn new(setup: AdminConfig) -> Self {
        let access = Authenticator::new(&setup);
        let record_route = middleware::from_fn(route_pattern::record);
        let router = console::routes(access.clone(), setup.gateway)
            .nest_service("/api", api::routes(access).layer(record_route.clone()))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(setup.is_open, guard::protect))
            .layer(record_route);
        // This prepares the routes once, not for every request.
        Self { router: router.with_state(()), proxies: setup.proxies }
    }
}

impl HttpHandler for Admin {
    type Body = Body;

    async fn answer(
        &self,
        mut request: Request<Incoming>,
        peer: IpAddr,
        _: ListenerKind,
    ) -> Response {
        let client = self.proxies.client_ip(request.headers(), peer);
        request.extensions_mut().insert(ClientIp(client));
        let method = request.method().clone();
        let start = Instant::now();
        let Ok(response) = self.router.clone().call(request).await;
        let route = route_pattern::of(&response);
        log::access(client, &method, route, response.status(), start.elapsed());
        response
    }
}
