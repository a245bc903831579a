//! One server process.

use std::ffi::OsString;
use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use redis::Value;
use tempfile::TempDir;

use crate::{Client, cmd, module, server_binary, wait_until};

/// A free port below the ephemeral range, so that no outgoing connection takes it during a
/// restart. The port 10,000 above it, the cluster bus, is free too.
pub fn free_port() -> u16 {
    let is_free = |port: u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut ports = std::iter::repeat_with(|| fastrand::u16(12_000..22_000)).take(1000);
    ports.find(|&port| is_free(port) && is_free(port + 10_000)).expect("a port is free")
}

pub struct Server {
    pub port: u16,
    process: Child,
    directory: TempDir,
    settings: Vec<String>,
    module: Option<PathBuf>,
}

impl Server {
    /// A server with the module loaded.
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// The same, with lines of redis.conf.
    pub fn with(settings: &[&str]) -> Self {
        Self::custom(Some(module()), settings)
    }

    pub fn without_module(settings: &[&str]) -> Self {
        Self::custom(None, settings)
    }

    pub fn custom(module: Option<&Path>, settings: &[&str]) -> Self {
        // Another test may take the same free port first.
        let retry = |log: String| {
            if log.contains("already in use") {
                Self::try_custom(module, settings)
            } else {
                Err(log)
            }
        };
        Self::try_custom(module, settings)
            .or_else(retry)
            .unwrap_or_else(|log| panic!("no start:\n{log}"))
    }

    /// Returns the log if the server exits instead of serving.
    pub fn try_custom(module: Option<&Path>, settings: &[&str]) -> Result<Self, String> {
        let directory = TempDir::with_prefix("shorten-").expect("a scratch directory");
        let settings: Vec<String> = settings.iter().map(|&line| line.to_owned()).collect();
        let port = free_port();
        let process = spawn(directory.path(), port, module, &settings);
        let module = module.map(Path::to_owned);
        let mut server = Self { port, process, directory, settings, module };
        server.wait_until_serving().map(|()| server)
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.url()).expect("the server accepts a client")
    }

    pub fn resp3_client(&self) -> Client {
        Client::connect(&format!("{}/?protocol=resp3", self.url())).expect("RESP3 is accepted")
    }

    /// Creates a user with the given ACL rules and connects as it.
    pub fn user(&self, name: &str, rules: &str) -> Client {
        let mut client = self.client();
        client.run(format!("ACL SETUSER {name} on >secret {rules}"));
        client.run(format!("AUTH {name} secret"));
        client
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> String {
        let log = fs::read(self.directory().join("server.log")).unwrap_or_default();
        String::from_utf8_lossy(&log).into_owned()
    }

    pub fn is_valkey(&self) -> bool {
        self.client().info("server", "server_name") == "valkey"
    }

    /// By the Redis version, which for Valkey is 7.2.
    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        let version = self.client().info("server", "redis_version");
        let parts: Vec<u32> = version.split('.').filter_map(|part| part.parse().ok()).collect();
        parts >= vec![major, minor]
    }

    /// A subcommand is written like `cluster|slots`.
    pub fn has_command(&self, name: &str) -> bool {
        self.client().get::<Vec<Value>>(cmd!("COMMAND", "INFO", name)) != [Value::Nil]
    }

    /// Stops the process without closing its connections, or lets it go on.
    pub fn set_frozen(&self, is_frozen: bool) {
        let signal = if is_frozen { "-STOP" } else { "-CONT" };
        let sent =
            Command::new("sh").args(["-c", &format!("kill {signal} {}", self.pid())]).status();
        assert!(sent.is_ok_and(|status| status.success()));
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        // Both fail only if the process has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// `kill -9`, then a start on the same port and files.
    pub fn restart(&mut self) {
        self.kill();
        self.process = spawn(self.directory(), self.port, self.module.as_deref(), &self.settings);
        self.wait_until_serving().unwrap_or_else(|log| panic!("no restart:\n{log}"));
    }

    pub fn restart_without_module(&mut self) {
        self.module = None;
        self.restart();
    }

    /// Makes this server a replica and waits until it has caught up.
    pub fn follow(&self, primary: &Server) {
        self.client().run(format!("REPLICAOF 127.0.0.1 {}", primary.port));
        self.catch_up(primary);
    }

    pub fn catch_up(&self, primary: &Server) {
        let mut replica = self.client();
        let mut primary = primary.client();
        wait_until("the replica has caught up", || {
            let same =
                |field| replica.info("replication", field) == primary.info("replication", field);
            ["master_replid", "master_repl_offset"].into_iter().all(same)
                && replica.info("replication", "master_link_status") == "up"
        });
    }

    fn wait_until_serving(&mut self) -> Result<(), String> {
        let mut exited = false;
        wait_until("the server serves", || {
            exited = self.process.try_wait().expect("a child process").is_some();
            exited || self.is_serving()
        });
        if exited { Err(self.log()) } else { Ok(()) }
    }

    fn is_serving(&self) -> bool {
        // Our own log proves that the answer comes from this process, not from a stranger's.
        let listens = self.log().lines().any(|line| {
            line.starts_with(&format!("{}:", self.pid()))
                && ["eady to accept", "Sentinel ID is"].iter().any(|sign| line.contains(sign))
        });
        listens && Client::connect(&self.url()).is_ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            let crash = lines.iter().position(|line| line.contains("BUG REPORT START"));
            let shown = &lines[crash.unwrap_or(lines.len().saturating_sub(8))..];
            eprintln!("log of port {}:\n{}", self.port, shown[..shown.len().min(50)].join("\n"));
        }
        self.kill();
    }
}

fn spawn(directory: &Path, port: u16, module: Option<&Path>, settings: &[String]) -> Child {
    let is_sentinel = settings.first().is_some_and(|line| line.starts_with("sentinel "));
    let mut config = format!("port {port}\nbind 127.0.0.1\n");
    if !is_sentinel {
        config += "save \"\"\nenable-debug-command yes\nenable-module-command yes\n\
                   repl-diskless-sync-delay 0\n";
    }
    if let Some(module) = module {
        config += &format!("loadmodule \"{}\"\n", module.display());
    }
    config += &std::env::var("SHORTEN_SETTINGS").unwrap_or_default();
    config.extend(settings.iter().flat_map(|line| ["\n", line]));
    let config_path = directory.join("redis.conf");
    fs::write(&config_path, config).expect("the directory is writable");

    let log = File::options().create(true).append(true).open(directory.join("server.log"));
    let log = log.expect("the directory is writable");
    // SHORTEN_WRAPPER runs each server under a tool such as valgrind.
    let wrapper = std::env::var("SHORTEN_WRAPPER").unwrap_or_default();
    let mut words: Vec<OsString> = wrapper.split_whitespace().map(OsString::from).collect();
    words.extend([server_binary().into(), config_path.into()]);
    Command::new(&words[0])
        .args(&words[1..])
        .args(is_sentinel.then_some("--sentinel"))
        .current_dir(directory)
        .stdin(Stdio::null())
        .stderr(log.try_clone().expect("a second handle"))
        .stdout(log)
        .spawn()
        .expect("the server starts; scripts/test installs one")
}
