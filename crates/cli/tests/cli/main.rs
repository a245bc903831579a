//! The binary, run as users run it, against real servers.

mod connecting;
mod deployment;
mod export;
mod failover;
mod gateway;
mod gateway_outages;
mod import;
mod import_spellings;
mod loading;
mod manage;
mod policy;
mod released;
mod runbooks;
mod stats_and_qr;
mod support;
mod upgrade;
