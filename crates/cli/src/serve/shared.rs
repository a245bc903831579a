//! What all threads of the gateway share.

use super::args::Args;
use super::html::HtmlPages;
use super::metrics::Metrics;
use crate::connection::Connector;

pub struct SharedState {
    pub args: Args,
    pub connector: Connector,
    pub metrics: Metrics,
    pub html: HtmlPages,
}
