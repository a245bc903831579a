//! The optional companion of the `shorten` module. It talks RESP only.

mod connection;
mod export;
mod import;
mod lifecycle;
mod links;
mod qr;
mod serve;
mod stats;
mod text;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tokio::task::LocalSet;

use connection::{RedisArgs, RedisFailure};
use lifecycle::{Obstacle, unload, upgrade};
use links::link::NoSuchLink;
use text::{output, terminal};

const INCOMPLETE: u8 = 1;
const BAD_INPUT: u8 = 2;
const REDIS_FAILED: u8 = 3;

const EXIT_CODES: &str = "\
Exit codes:
  0  done
  1  some rows or links were refused, or there is no such link
  2  a bad argument, or a file or address that cannot be used
  3  Redis cannot be reached, or it refused the work";

/// Redirects, import, export, statistics, QR codes and upgrades for links kept in Redis by the shorten module
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    redis: RedisArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Answer short links with HTTP redirects and count the visits
    Serve(serve::Args),
    /// Load links from Bitly, Dub, Kutt, Shlink, YOURLS, an export or a list of URLs
    Import(import::Args),
    /// Write every link and id counter as CSV or JSON Lines
    Export(export::Args),
    /// Draw the visits of a link
    Stats(stats::Args),
    /// Draw the QR code of a short link
    Qr(qr::Args),
    /// Replace the module on one running server, which closes its client connections once
    Upgrade(upgrade::Args),
    /// Remove the module from one running server, which closes its client connections once
    Unload(unload::Args),
}

fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        terminal::report(format_args!("error: {error:#}"));
        ExitCode::from(if error.is::<RedisFailure>() || error.is::<Obstacle>() {
            REDIS_FAILED
        } else if error.is::<NoSuchLink>() {
            INCOMPLETE
        } else {
            BAD_INPUT
        })
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    let server = cli.redis.server()?;
    LocalSet::new().block_on(&runtime()?, async {
        let refused = match cli.command {
            Command::Serve(args) => serve::run(args, server).await.map(|()| 0),
            Command::Import(args) => import::run(args, &server).await,
            Command::Export(args) => export::run(args, &server).await,
            Command::Stats(args) => stats::run(args, &server).await.map(|()| 0),
            Command::Qr(args) => qr::run(args, &server).await.map(|()| 0),
            Command::Upgrade(args) => upgrade::run(args, &server).await.map(|()| 0),
            Command::Unload(args) => unload::run(args, &server).await.map(|()| 0),
        };
        match refused {
            Ok(0) => Ok(ExitCode::SUCCESS),
            Ok(_) => Ok(ExitCode::from(INCOMPLETE)),
            Err(error) if error.is::<output::ReaderLeft>() => Ok(ExitCode::SUCCESS),
            Err(error) => Err(error),
        }
    })
}

fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
