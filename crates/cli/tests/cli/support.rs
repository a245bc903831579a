//! Runs the binary and speaks HTTP to it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

pub const BROWSER: &str =
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
pub const IPHONE: &str = "User-Agent: Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1";
pub const PREVIEW_BOT: &str =
    "User-Agent: Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)";

pub fn cli(redis: &str, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shorten-cli"));
    command.env("REDIS_URL", redis).args(args);
    command
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    /// Asserts the exit code, and that standard error has each of `parts`.
    #[track_caller]
    pub fn ends(self, code: i32, parts: &[&str]) -> Self {
        assert_eq!(self.code, code, "{self:?}");
        for part in parts {
            assert!(self.err.contains(part), "no {part:?} in:\n{}", self.err);
        }
        self
    }
}

pub fn run(redis: &str, args: &[&str]) -> Run {
    let output = cli(redis, args).stdin(Stdio::null()).output().unwrap();
    Run {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

pub fn import(redis: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    run(redis, &[&["import", file.path().to_str().unwrap()], flags].concat())
}

/// The lines of an export as JSON Lines, in a fixed order.
#[track_caller]
pub fn contents(redis: &str) -> Vec<String> {
    let export = run(redis, &["export", "--format", "jsonl"]).ends(0, &[]);
    let mut lines: Vec<String> = export.out.lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

pub struct Gateway {
    pub process: Child,
    pub address: String,
    pub metrics_address: String,
    output: BufReader<ChildStdout>,
}

impl Gateway {
    pub fn start(redis: &str, flags: &[&str]) -> Self {
        let serve = ["serve", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"];
        let mut gateway = Self::spawn(cli(redis, &serve).args(flags));
        gateway.metrics_address = gateway.next_address();
        gateway
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut gateway =
            Self { process, address: String::new(), metrics_address: String::new(), output };
        gateway.address = gateway.next_address();
        gateway
    }

    /// The next address that the gateway printed.
    pub fn next_address(&mut self) -> String {
        self.next_line().split('/').nth(2).expect("an address").to_owned()
    }

    /// The next line of its standard output, or nothing at its end.
    pub fn next_line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    pub fn get(&self, target: &str) -> Answer {
        self.send("GET", target, &[BROWSER])
    }

    pub fn send(&self, method: &str, target: &str, headers: &[&str]) -> Answer {
        Answer::read(ask(&self.address, method, target, headers))
    }

    /// Presses the button of a form that has `token`.
    pub fn submit(&self, target: &str, token: &str) -> Answer {
        self.post(target, &format!("token={token}"))
    }

    pub fn post(&self, target: &str, form: &str) -> Answer {
        let length = format!("Content-Length: {}", form.len());
        let mut stream = ask(&self.address, "POST", target, &[BROWSER, &length]);
        stream.write_all(form.as_bytes()).unwrap();
        Answer::read(stream)
    }

    #[track_caller]
    pub fn location(&self, target: &str) -> String {
        let answer = self.get(target);
        assert_eq!(answer.status, 302, "{target}: {answer:?}");
        answer.headers["location"].clone()
    }

    /// A counter of `/metrics`, named without its `shorten_gateway_`.
    pub fn metric(&self, name: &str) -> u64 {
        let text = Answer::read(ask(&self.metrics_address, "GET", "/metrics", &[])).body;
        let start = format!("shorten_gateway_{name} ");
        text.lines().find_map(|line| line.strip_prefix(&start)).expect(name).parse().unwrap()
    }

    /// Asserts an answer that gives no URL away.
    #[track_caller]
    pub fn refuses(&self, target: &str, status: u16) {
        self.get(target).is_refusal(status);
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn ask(address: &str, method: &str, target: &str, headers: &[&str]) -> TcpStream {
    let mut request = format!("{method} {target} HTTP/1.1\r\nConnection: close\r\n");
    if !headers.iter().any(|header| header.starts_with("Host:")) {
        request += "Host: s.example.com\r\n";
    }
    request.extend(headers.iter().flat_map(|header| [header, "\r\n"]));
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all((request + "\r\n").as_bytes()).unwrap();
    stream
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Answer {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        // A refusal that leaves part of the request unread is followed by a reset.
        let _ = stream.read_to_string(&mut text);
        let (head, body) = text.split_once("\r\n\r\n").expect("an HTTP answer");
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        Self {
            status: head[9..12].parse().unwrap(),
            headers: headers.map(|(name, value)| (name.to_lowercase(), value.into())).collect(),
            body: body.into(),
        }
    }

    /// That of the page's form.
    #[track_caller]
    pub fn token(&self) -> String {
        let (_, rest) = self.body.split_once(r#"name="token" value=""#).expect("a form");
        rest.split('"').next().unwrap().into()
    }

    #[track_caller]
    pub fn is_refusal(&self, status: u16) {
        assert_eq!(self.status, status, "{self:?}");
        assert!(!self.headers.contains_key("location"), "{self:?}");
        assert!(!self.body.contains("example.com"), "{self:?}");
    }
}

pub fn setting(server: &shorten_testkit::Server, name: &str) -> String {
    server.client().get::<(String, String)>(format!("CONFIG GET shorten.{name}")).1
}
