//! The module's section of INFO.

use std::ffi::{CStr, c_int};
use std::fmt::Display;

use redis_module::raw;

use super::context::c_line;
use super::guard::guarded;
use super::{Context, OK};

pub trait InfoProvider {
    fn report(context: &Context, section: &InfoSection);
}

pub struct InfoSection(*mut raw::RedisModuleInfoCtx);

impl InfoSection {
    /// The server puts the module's name before `name`.
    pub fn add(&self, name: &CStr, value: impl Display) {
        let value = c_line(&value.to_string());
        // SAFETY: both are copied.
        unsafe { api!(RedisModule_InfoAddFieldCString)(self.0, name.as_ptr(), value.as_ptr()) };
    }
}

pub fn register_info_provider<R: InfoProvider>(context: &Context) {
    // SAFETY: the server forgets the function when it unloads the module.
    unsafe { api!(RedisModule_RegisterInfoFunc)(context.0, Some(on_info::<R>)) };
}

unsafe extern "C" fn on_info<R: InfoProvider>(
    info: *mut raw::RedisModuleInfoCtx,
    _is_crash_report: c_int,
) {
    guarded(|| {
        // SAFETY: an empty name gives the section the module's. It fails if that was not asked for.
        if unsafe { api!(RedisModule_InfoAddSection)(info, c"".as_ptr()) } == OK {
            Context::with_own(|context| R::report(context, &InfoSection(info)));
        }
    });
}
