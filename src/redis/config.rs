//! Settings under `CONFIG`. The server parses numbers and checks their range; the value it shows
//! is the one kept here.

use std::ffi::{CStr, c_char, c_int, c_void};

use redis_module::raw::{self, RedisModuleString};
use shorten_core::arguments::list;
use shorten_core::{Result, refuse};

use super::guard::guarded;
use super::{Context, FAILED, OK, ServerCell, ServerString, string};

pub struct Setting {
    pub name: &'static CStr,
    /// Whether it can only be given at load.
    pub is_immutable: bool,
    pub kind: SettingKind,
}

pub enum SettingKind {
    Text { default: &'static CStr, set: fn(&str) -> Result<()> },
    Number { default: u64, least: u64, most: u64, set: fn(u64) },
    Flag { default: bool, set: fn(bool) },
}

struct CurrentValue {
    setting: &'static Setting,
    text: ServerString,
    /// Of the text, taken as a list.
    digest: u64,
    number: i64,
}

/// A callback's private data is an index into this.
static VALUES: ServerCell<Vec<CurrentValue>> = ServerCell::new(Vec::new());

/// Registers the settings and sets each one, to what was configured or to its default.
pub fn load_settings(context: &Context, settings: &'static [Setting]) -> Result<()> {
    for (index, setting) in settings.iter().enumerate() {
        VALUES.borrow_mut().push(CurrentValue {
            setting,
            text: ServerString::new(b""),
            digest: 0,
            number: 0,
        });
        if register(context, setting, std::ptr::without_provenance_mut(index)) != OK {
            refuse!(ERR, "the setting {:?} cannot be registered", setting.name);
        }
    }
    // SAFETY: the context is the one of the load.
    if unsafe { api!(RedisModule_LoadConfigs)(context.0) } != OK {
        refuse!(ERR, "a setting is wrong; the line above names it");
    }
    Ok(())
}

/// Each setting with a number that stands for its value. The order of a list's items does not
/// count.
pub fn setting_digests() -> Vec<(&'static Setting, u64)> {
    VALUES
        .borrow()
        .iter()
        .map(|shown| (shown.setting, shown.digest ^ shown.number as u64))
        .collect()
}

fn register(context: &Context, setting: &Setting, index: *mut c_void) -> c_int {
    let context = context.0;
    let name = setting.name.as_ptr();
    let flags = if setting.is_immutable { raw::REDISMODULE_CONFIG_IMMUTABLE } else { 0 };
    // SAFETY: the name and default are static, and each callback fits its kind of setting.
    unsafe {
        match setting.kind {
            SettingKind::Text { default, .. } => api!(RedisModule_RegisterStringConfig)(
                context,
                name,
                default.as_ptr(),
                flags,
                Some(get_text),
                Some(set_text),
                None,
                index,
            ),
            SettingKind::Number { default, least, most, .. } => {
                api!(RedisModule_RegisterNumericConfig)(
                    context,
                    name,
                    default as i64,
                    flags,
                    least as i64,
                    most as i64,
                    Some(get_number),
                    Some(set_number),
                    None,
                    index,
                )
            }
            SettingKind::Flag { default, .. } => api!(RedisModule_RegisterBoolConfig)(
                context,
                name,
                default.into(),
                flags,
                Some(get_flag),
                Some(set_flag),
                None,
                index,
            ),
        }
    }
}

extern "C" fn get_text(_name: *const c_char, index: *mut c_void) -> *mut RedisModuleString {
    guarded(|| VALUES.borrow()[index.addr()].text.raw()).unwrap_or_default()
}

extern "C" fn get_number(_name: *const c_char, index: *mut c_void) -> i64 {
    guarded(|| VALUES.borrow()[index.addr()].number).unwrap_or_default()
}

extern "C" fn get_flag(name: *const c_char, index: *mut c_void) -> c_int {
    get_number(name, index) as c_int
}

unsafe extern "C" fn set_text(
    _name: *const c_char,
    value: *mut RedisModuleString,
    index: *mut c_void,
    complaint: *mut *mut RedisModuleString,
) -> c_int {
    // SAFETY: the value lives until this returns.
    let value = unsafe { string::bytes(value) };
    let outcome = guarded(|| {
        let shown = &mut VALUES.borrow_mut()[index.addr()];
        match (&shown.setting.kind, str::from_utf8(value)) {
            (SettingKind::Text { set, .. }, Ok(text)) => set(text)?,
            _ => refuse!(ERR, "the value is not UTF-8"),
        }
        shown.digest = list::digest(&String::from_utf8_lossy(value));
        shown.text = ServerString::new(value);
        Ok(())
    });
    if let Some(Err(error)) = &outcome {
        // SAFETY: the server reads the error from there, and frees it.
        unsafe { *complaint = ServerString::new(error.message.as_bytes()).into_raw() };
    }
    if outcome == Some(Ok(())) { OK } else { FAILED }
}

extern "C" fn set_number(
    _name: *const c_char,
    value: i64,
    index: *mut c_void,
    _: *mut *mut RedisModuleString,
) -> c_int {
    let outcome = guarded(|| {
        let shown = &mut VALUES.borrow_mut()[index.addr()];
        match shown.setting.kind {
            SettingKind::Number { set, .. } => set(value as u64),
            SettingKind::Flag { set, .. } => set(value != 0),
            SettingKind::Text { .. } => unreachable!("text has its own callback"),
        }
        shown.number = value;
    });
    outcome.map_or(FAILED, |()| OK)
}

extern "C" fn set_flag(
    name: *const c_char,
    value: c_int,
    index: *mut c_void,
    complaint: *mut *mut RedisModuleString,
) -> c_int {
    set_number(name, value.into(), index, complaint)
}
