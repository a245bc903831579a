//! Passes the server's events to the state that depends on them.

use crate::bloom;
use crate::host::server;
use crate::mint::ids;
use crate::redis::{Context, KeyEvent, Listener, ServerEvent};

pub struct Events;

impl Listener for Events {
    fn on_server_event(context: &Context, event: ServerEvent) {
        match event {
            ServerEvent::Tick | ServerEvent::FlushStarted => {}
            ServerEvent::ConfigChanged => server::watch_eviction_policy(context),
            // After any of these, a counter may no longer cover the segment that was leased off it.
            ServerEvent::LoadStarted
            | ServerEvent::LoadEnded
            | ServerEvent::Flushed(_)
            | ServerEvent::DatabasesSwapped(..)
            | ServerEvent::RoleChanged => ids::forget_segments(),
        }
        bloom::on_server_event::<Self>(context, event);
    }

    #[inline]
    fn on_key_event(context: &Context, key: &[u8], event: KeyEvent) {
        bloom::on_key_event(context, key, event);
    }

    fn on_turn(context: &Context) {
        bloom::on_turn(context);
    }

    fn on_panic() {
        bloom::distrust();
        ids::forget_segments();
    }
}
