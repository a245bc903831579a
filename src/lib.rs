//! A URL shortener that lives inside Redis. docs/design.md follows one command through the code.

mod bloom;
mod commands;
mod host;
mod links;
mod mint;
mod redis;

use std::ffi::CStr;

use shorten_core::Result;
use shorten_core::host::version::Version;

use host::background::{self, Job};
use redis::{Context, EventListener, InfoProvider, InfoSection, Module, ServerEvent, ServerString};

/// The earlier ones go first.
const JOBS: &[Job] = &[host::deny_file::JOB, links::inventory::JOB, bloom::JOB];

struct Shorten;

impl Module for Shorten {
    const NAME: &CStr = c"shorten";
    const CHECK_NAME: &CStr = c"shorten-check";
    /// In the tests, the build with faults stands for the next release.
    const VERSION: Version = Version(Version::CURRENT.0 + cfg!(feature = "faults") as i32);

    fn load(context: &mut Context) -> Result<()> {
        host::settings::load(context)?;
        host::deny_file::load()?;
        commands::register(context)?;
        host::categories::register(context)?;
        host::server::inspect(context);
        host::eviction::read_policy(context);
        host::policy::search(context);
        redis::register_info_provider::<Self>(context);
        redis::register_command_filter::<commands::Router>(context);
        redis::listen_to_server::<Self>(context);
        bloom::load(context);
        Self::on_server_event(context, ServerEvent::Tick);
        Ok(())
    }

    fn check(context: &Context, command_names: &[ServerString]) -> Result<()> {
        commands::check_all_exist(command_names)?;
        host::settings::load(context)?;
        host::deny_file::check()
    }

    fn before_unload(context: &mut Context) -> Result<()> {
        host::unload::make_safe(context, commands::exists)
    }
}

impl InfoProvider for Shorten {
    fn report(context: &Context, section: &InfoSection) {
        host::info::report(section);
        bloom::report(context, section);
        links::inventory::report(section);
    }
}

impl EventListener for Shorten {
    fn on_server_event(context: &mut Context, event: ServerEvent) {
        host::policy::on_server_event(context, event);
        host::eviction::on_server_event(context, event);
        mint::counters::on_server_event(event);
        bloom::on_server_event::<Self>(context, event);
        host::deny_file::on_server_event(event);
        links::inventory::on_server_event(context, event);
        if host::policy::take_change() {
            links::inventory::on_server_event(context, ServerEvent::ConfigChanged);
        }
        background::on_server_event::<Self>(context, event, JOBS);
    }

    #[inline]
    fn on_new_key(key: &[u8]) {
        bloom::on_new_key(key);
    }

    fn on_event_loop_turn(context: &Context) {
        background::on_event_loop_turn(context, JOBS);
    }

    fn on_panic() {
        bloom::invalidate();
        links::inventory::invalidate();
        mint::counters::forget_segments();
    }
}

export_module!(Shorten);
