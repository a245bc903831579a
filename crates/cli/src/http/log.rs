//! The log of `serve`: warnings and errors on standard error, and requests on standard output.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use hyper::{Method, StatusCode};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::MakeWriterExt;
use tracing_subscriber::prelude::*;

use crate::text::terminal::printable;

const ACCESS: &str = "access";

pub fn init(logs_access: bool) {
    // Libraries stay silent, because their events could name a request's path.
    let targets = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), LevelFilter::WARN)
        .with_target(ACCESS, if logs_access { LevelFilter::INFO } else { LevelFilter::OFF });
    let fields = tracing_subscriber::fmt::format::debug_fn(|line, field, value| {
        let value = printable(&format!("{value:?}"));
        match field.name() {
            "message" => line.write_str(&value),
            name => write!(line, "{name}={value}"),
        }
    });
    let lines = tracing_subscriber::fmt::layer()
        .fmt_fields(fields.delimited(" "))
        .with_target(false)
        .with_writer(io::stdout.with_filter(|event| event.target() == ACCESS).or_else(io::stderr))
        // Reporting a closed pipe would panic.
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(targets).init();
}

pub fn logs_access() -> bool {
    tracing::enabled!(target: ACCESS, tracing::Level::INFO)
}

/// Any code may be a secret, so `route` is a pattern such as `/{code}`, never the request's path.
pub fn access(client: IpAddr, method: &Method, route: &str, status: StatusCode, took: Duration) {
    let status = status.as_u16();
    let us = took.as_micros();
    tracing::info!(target: ACCESS, %client, %method, %route, status, us);
}
