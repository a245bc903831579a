//! A URL shortener that lives inside Redis. docs/design.md follows one command through the code.

mod commands;
mod dedupe;
mod events;
mod ids;
mod index;
mod info;
mod keyspace;
mod link;
mod redis;
mod routing;
mod server;
mod settings;
mod stats;
mod store;
mod unload;

use std::ffi::CStr;

use shorten_core::Result;

use redis::{Context, Module};

struct Shorten;

impl Module for Shorten {
    const NAME: &CStr = c"shorten";

    fn load(context: &Context) -> Result<()> {
        settings::load(context)?;
        commands::register(context)?;
        server::inspect(context);
        redis::register_reporter::<info::Report>(context);
        redis::register_rewriter::<routing::Router>(context);
        redis::listen_to_server::<events::Events>(context);
        index::load::<events::Events>(context);
        Ok(())
    }

    fn before_unload(context: &Context) -> Result<()> {
        unload::make_safe(context)
    }

    fn unload() {
        index::unload();
        ids::forget_segments();
        info::reset();
        server::forget();
        settings::forget();
    }
}

export_module!(Shorten);
