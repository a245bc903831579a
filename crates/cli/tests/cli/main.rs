//! The binary, run as users run it, against real servers.

mod connecting;
mod export;
mod gateway;
mod gateway_outages;
mod import;
mod import_spellings;
mod loading;
mod released;
mod stats_and_qr;
mod support;
mod upgrade;
