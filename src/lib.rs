//! A URL shortener that lives inside Redis. docs/design.md follows one command through the code.

mod bloom;
mod commands;
mod events;
mod host;
mod links;
mod mint;
mod redis;

use std::ffi::CStr;

use shorten_core::{Result, quote, refuse};

use commands::shared::routing;
use host::{info, server, settings, unload};
use mint::ids;
use redis::{Context, Module, ServerString};

struct Shorten;

impl Module for Shorten {
    const NAME: &CStr = c"shorten";
    const CHECK_NAME: &CStr = c"shorten-check";

    fn load(context: &mut Context) -> Result<()> {
        settings::load(context)?;
        commands::register(context)?;
        server::inspect(context);
        redis::register_reporter::<info::Report>(context);
        redis::register_rewriter::<routing::Router>(context);
        redis::listen_to_server::<events::Events>(context);
        bloom::load::<events::Events>(context);
        Ok(())
    }

    fn check(context: &Context, wanted: &[ServerString]) -> Result<()> {
        if let Some(name) = wanted.iter().find(|name| commands::named(name).is_none()) {
            refuse!(ERR, "this release has no command {}", quote(name));
        }
        settings::load(context)
    }

    fn before_unload(context: &mut Context) -> Result<()> {
        unload::make_safe(context)
    }

    fn unload() {
        bloom::unload();
        ids::forget_segments();
        info::reset();
        server::forget();
        settings::forget();
    }
}

export_module!(Shorten);
