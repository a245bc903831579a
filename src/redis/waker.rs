//! Background work between the server's turns, without a thread or a timer: either would keep
//! MODULE UNLOAD from working.

use std::ffi::{c_int, c_void};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use redis_module::raw;

use super::events::{EventListener, deliver};
use super::{Context, OK};

const WRITABLE: c_int = raw::REDISMODULE_EVENTLOOP_WRITABLE as c_int;

/// While it lives, every turn of the event loop calls [`EventListener::on_event_loop_turn`], idle
/// or not.
pub struct Waker {
    /// Nothing is ever written, so the first is always ready.
    sockets: (UnixStream, UnixStream),
}

impl Waker {
    /// `None` if the server is out of file descriptors.
    pub fn start<L: EventListener>() -> Option<Self> {
        let sockets = UnixStream::pair().ok()?;
        // SAFETY: the descriptor stays open until it is removed on drop.
        let status = unsafe {
            api!(RedisModule_EventLoopAdd)(
                sockets.0.as_raw_fd(),
                WRITABLE,
                Some(on_event_loop_turn::<L>),
                std::ptr::null_mut(),
            )
        };
        (status == OK).then(|| Self { sockets })
    }
}

impl Drop for Waker {
    fn drop(&mut self) {
        // SAFETY: the server allows this inside the callback too.
        unsafe { api!(RedisModule_EventLoopDel)(self.sockets.0.as_raw_fd(), WRITABLE) };
    }
}

unsafe extern "C" fn on_event_loop_turn<L: EventListener>(
    _descriptor: c_int,
    _data: *mut c_void,
    _mask: c_int,
) {
    deliver::<L>(|| Context::with_own(L::on_event_loop_turn));
}
