//! The optional companion of the `shorten` module. It talks RESP only.

mod admin;
mod connection;
mod export;
mod http;
mod import;
mod lifecycle;
mod links;
mod manage;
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
use lifecycle::{LifecycleError, unload, upgrade};
use links::named::NoSuchLink;
use manage::{check, config, delete, edit, erase, list, namespaces};
use text::{output, terminal};

const INCOMPLETE: u8 = 1;
const BAD_INPUT: u8 = 2;
const REDIS_FAILED: u8 = 3;

const EXIT_CODES: &str = "\
Exit codes:
  0  done
  1  some rows or links were refused, a server was missed, check has findings, or there is no such link
  2  a bad argument, or a file or address that cannot be used
  3  Redis cannot be reached, or it refused the work";

/// Serves, moves and manages the links that the shorten module keeps in Redis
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
    /// Load links from another shortener, an export, a list of URLs or keys in this Redis
    Import(import::Args),
    /// Write every link and id counter as CSV or JSON Lines
    Export(export::Args),
    /// Draw the visits of a link, a tag or a namespace
    Stats(stats::Args),
    /// Draw the QR code of a short link
    Qr(qr::Args),
    /// List or search links: all, the newest or the most visited
    List(list::Args),
    /// End, disable, repoint or otherwise change many links, such as those with a tag
    Edit(edit::Args),
    /// Delete many links, such as those with a tag
    Delete(delete::Args),
    /// Show the links, bytes and visits of each namespace, or add or drop one
    Namespaces(namespaces::Args),
    /// Erase every link to a URL, in all namespaces and databases
    Erase(erase::Args),
    /// Show or change the policy and the module's settings, on every server
    Config(config::Args),
    /// Look for servers that differ and for damaged keys, changing nothing
    Check,
    /// Replace the module on one running server, which closes its client connections once
    Upgrade(upgrade::Args),
    /// Remove the module from one running server, which closes its client connections once
    Unload(unload::Args),
}

fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        terminal::report(format_args!("error: {error:#}"));
        ExitCode::from(if error.is::<RedisFailure>() || error.is::<LifecycleError>() {
            REDIS_FAILED
        } else if error.is::<NoSuchLink>() {
            INCOMPLETE
        } else {
            BAD_INPUT
        })
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    let connector = cli.redis.connector()?;
    LocalSet::new().block_on(&runtime()?, async {
        let refused = match cli.command {
            Command::Serve(args) => serve::run(args, connector).await.map(|()| 0),
            Command::Import(args) => {
                connector.while_primary_stays(import::run(args, &connector)).await
            }
            Command::Export(args) => export::run(args, &connector).await,
            Command::Stats(args) => stats::run(args, &connector).await.map(|()| 0),
            Command::Qr(args) => qr::run(args, &connector).await.map(|()| 0),
            Command::List(args) => list::run(args, &connector).await,
            Command::Edit(args) => connector.while_primary_stays(edit::run(args, &connector)).await,
            Command::Delete(args) => {
                connector.while_primary_stays(delete::run(args, &connector)).await
            }
            Command::Namespaces(args) => {
                connector.while_primary_stays(namespaces::run(args, &connector)).await
            }
            Command::Erase(args) => {
                connector.while_primary_stays(erase::run(args, &connector)).await
            }
            Command::Config(args) => config::run(args, &connector).await,
            Command::Check => check::run(&connector).await,
            Command::Upgrade(args) => upgrade::run(args, &connector).await.map(|()| 0),
            Command::Unload(args) => unload::run(args, &connector).await.map(|()| 0),
        };
        match refused {
            Ok(0) => Ok(ExitCode::SUCCESS),
            Ok(_) => Ok(ExitCode::from(INCOMPLETE)),
            Err(error) if error.is::<output::BrokenPipe>() => Ok(ExitCode::SUCCESS),
            Err(error) => Err(error),
        }
    })
}

fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
