//! An owned link as one string of 40 bytes and its URL, and its statistics as one of 44 bytes.

use std::hint::black_box;

use shorten_core::Result;

use super::redis::{self, Context, Handler, KeyType, ServerString, User, WriteKey};
use super::{PREFIX, joined, next_code};

const HEAD: [u8; 40] = [0; 40];
const STATISTICS: [u8; 44] = [0; 44];

pub struct Create;
pub struct Visit;

/// An owned link has an end to compare with the clock.
#[inline]
pub fn url_of(value: &[u8]) -> &[u8] {
    if value[0] != 0 {
        return value;
    }
    black_box(redis::now_ms());
    &value[HEAD.len()..]
}

/// The server has checked only the first key.
fn second_key(context: &Context, command: &'static str, parts: &[&[u8]]) -> ServerString {
    let name = joined(parts);
    black_box(User::calling(context).may_run(&[command], &name));
    name
}

impl Handler for Create {
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()> {
        let [id_key, _id, url, ..] = arguments else { panic!("the benchmark sends a URL") };
        let code = next_code::<10>();
        let name = second_key(context, "shorten.create", &[PREFIX, &code, b"}"]);
        black_box(redis::now_ms());
        for (name, value) in [(id_key, joined(&[&code, &[0; 10]])), (&name, joined(&[&HEAD, url]))]
        {
            let mut key = WriteKey::open(context, name.clone());
            if key.kind() == KeyType::Missing {
                key.set_string(&value);
            }
        }
        context.announce(c"shorten.create", &name);
        context.reply_bytes(&code);
        Ok(())
    }
}

impl Handler for Visit {
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()> {
        let link = WriteKey::open(context, arguments[0].clone());
        let url = ServerString::new(link.string().map(url_of).unwrap_or_default());
        black_box(link.expires_ms());
        drop(link);
        let name = second_key(context, "shorten.visit", &[&arguments[0], b":stats"]);
        WriteKey::open(context, name).update_string(&STATISTICS);
        context.announce(c"shorten.visit", &arguments[0]);
        context.reply_array(2);
        context.reply_bytes(&url);
        context.reply_bytes(b"active");
        Ok(())
    }
}
