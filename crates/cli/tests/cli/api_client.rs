//! Speaks to the admin server.

use std::io::Write;

use base64::Engine;
use serde_json::Value;

use crate::support::{Answer, Gateway, ask};

pub const LISTEN: [&str; 2] = ["--admin-listen", "127.0.0.1:0"];

pub struct Api {
    _gateway: Gateway,
    pub address: String,
}

/// As docs/permissions.md gives them.
pub fn documented_rules() -> &'static str {
    let mut lines = include_str!("../../../../docs/permissions.md").lines();
    lines.find_map(|line| line.strip_prefix("ACL SETUSER app on >PASSWORD ")).unwrap()
}

pub fn basic(user: &str, password: &str) -> String {
    let encoded = base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
    format!("Authorization: Basic {encoded}")
}

impl Api {
    pub fn start(redis: &str, flags: &[&str]) -> Self {
        Self::of(Gateway::start(redis, &[&LISTEN, flags].concat()))
    }

    pub fn of(mut gateway: Gateway) -> Self {
        Self { address: gateway.next_address(), _gateway: gateway }
    }

    /// `line` is a method and a target.
    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Answer {
        let (method, target) = line.split_once(' ').unwrap();
        let (length, host) =
            (format!("Content-Length: {}", body.len()), format!("Host: {}", self.address));
        let mut headers = headers.to_vec();
        for usual in [&*length, &host, "Content-Type: application/json"] {
            if !headers.iter().any(|given| given.split(':').next() == usual.split(':').next()) {
                headers.push(usual);
            }
        }
        let mut stream = ask(&self.address, method, target, &headers);
        // A refusal need not wait for the body.
        let _ = stream.write_all(body.as_bytes());
        Answer::read(stream)
    }

    /// As a user whose password is `secret`. The target is under `/api/v1`.
    pub fn call(&self, user: &str, line: &str, body: Value) -> (u16, Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let answer =
            self.send(&line.replacen(' ', " /api/v1", 1), &[&basic(user, "secret")], &body);
        (answer.status, serde_json::from_str(&answer.body).unwrap_or_default())
    }

    #[track_caller]
    pub fn expect(&self, status: u16, line: &str, body: Value) -> Value {
        let (actual, answer) = self.call("app", line, body);
        assert_eq!(actual, status, "{line}: {answer}");
        answer
    }

    /// The status and the error's word, for a link that does not exist.
    pub fn probe(&self, headers: &[&str]) -> String {
        let answer = self.send("GET /api/v1/links/nothing", headers, "");
        format!(
            "{} {}",
            answer.status,
            serde_json::from_str::<Value>(&answer.body).unwrap()["error"].as_str().unwrap()
        )
    }
}
