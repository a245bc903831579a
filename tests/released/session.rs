//! Plays the lines of a release's files on a real server, and gives the answers as JSON.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use redis::{Cmd, RedisResult};
use serde_json::{Value, json};
use shorten_testkit::{Client, Server, cmd};

pub fn read_lines(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

pub fn words(list: &Value) -> Vec<&str> {
    list.as_array().expect("a list").iter().map(|word| word.as_str().expect("text")).collect()
}

pub struct Session {
    release: PathBuf,
    is_resp3: bool,
    client: Client,
    _server: Server,
}

impl Session {
    pub fn start(release: &Path, is_resp3: bool) -> Self {
        Self::with(release, is_resp3, &[])
    }

    fn with(release: &Path, is_resp3: bool, settings: &[&str]) -> Self {
        let mut server = Server::with(settings);
        fs::copy(release.join("dump.rdb"), server.directory().join("dump.rdb")).unwrap();
        server.restart();
        let mut client = if is_resp3 { server.resp3_client() } else { server.client() };
        // So that the old keys are found through the Bloom filter.
        client.wait_for_background_work();
        Self { release: release.to_owned(), is_resp3, client, _server: server }
    }

    /// The answer to a `send` line: `reply` and `is_map`, or `error` and `detail`.
    pub fn play(&mut self, line: &Value) -> Option<Value> {
        if let Some(settings) = line.get("start") {
            *self = Self::with(&self.release, self.is_resp3, &words(settings));
            return None;
        }
        let reply = match words(&line["send"]).as_slice() {
            ["SHORTEN.SCAN", "0", options @ ..] => self.scan_to_the_end(options),
            words => self.client.try_query(Cmd::new().arg(words).clone()),
        };
        Some(match reply {
            Ok(reply) => {
                json!({"is_map": matches!(reply, redis::Value::Map(_)), "reply": flat(reply)})
            }
            Err(error) => {
                json!({"error": error.code().expect("an answer"), "detail": error.detail()})
            }
        })
    }

    /// Cursors and order depend on the server's hash table.
    fn scan_to_the_end(&mut self, options: &[&str]) -> RedisResult<redis::Value> {
        let (mut cursor, mut codes) = ("0".to_owned(), BTreeSet::new());
        loop {
            let found: Vec<Vec<u8>>;
            (cursor, found) = self.client.try_query(cmd!("SHORTEN.SCAN", cursor, options))?;
            codes.extend(found);
            if cursor == "0" {
                return Ok(redis::Value::Array(
                    codes.into_iter().map(redis::Value::BulkString).collect(),
                ));
            }
        }
    }
}

/// A reply as RESP2 has it, where a map is a list of names and values.
fn flat(reply: redis::Value) -> Value {
    use redis::Value::*;
    match reply {
        Nil => Value::Null,
        Int(number) => number.into(),
        Okay => "OK".into(),
        SimpleString(text) => text.into(),
        BulkString(bytes) => String::from_utf8(bytes).expect("text").into(),
        Array(items) => items.into_iter().map(flat).collect(),
        Map(entries) => {
            entries.into_iter().flat_map(|(name, value)| [name, value]).map(flat).collect()
        }
        other => panic!("no release has answered with {other:?}"),
    }
}
