//! A connection that fails the test on anything unexpected.

use std::collections::HashMap;
use std::time::Duration;

use redis::{Cmd, Connection, FromRedisValue, RedisResult, Value};

use crate::wait_until;

/// A command: a [`Cmd`], or a line that is split at its spaces.
pub trait IntoCommand {
    fn into_command(self) -> Cmd;
}

impl IntoCommand for Cmd {
    fn into_command(self) -> Cmd {
        self
    }
}

impl IntoCommand for &str {
    fn into_command(self) -> Cmd {
        let mut command = Cmd::new();
        for word in self.split_whitespace() {
            command.arg(word);
        }
        command
    }
}

impl IntoCommand for String {
    fn into_command(self) -> Cmd {
        self.as_str().into_command()
    }
}

pub struct Client {
    pub connection: Connection,
}

impl Client {
    pub fn connect(url: &str) -> RedisResult<Self> {
        let connection = redis::Client::open(url)?.get_connection()?;
        connection.set_read_timeout(Some(Duration::from_secs(120)))?;
        Ok(Self { connection })
    }

    pub fn try_query<T: FromRedisValue>(&mut self, command: impl IntoCommand) -> RedisResult<T> {
        command.into_command().query(&mut self.connection)
    }

    #[track_caller]
    pub fn get<T: FromRedisValue>(&mut self, command: impl IntoCommand) -> T {
        let command = command.into_command();
        match command.query(&mut self.connection) {
            Ok(reply) => reply,
            Err(error) => panic!("{} failed: {error}", describe(&command)),
        }
    }

    #[track_caller]
    pub fn run(&mut self, command: impl IntoCommand) {
        self.get::<Value>(command);
    }

    #[track_caller]
    pub fn text(&mut self, command: impl IntoCommand) -> String {
        self.get(command)
    }

    #[track_caller]
    pub fn optional_text(&mut self, command: impl IntoCommand) -> Option<String> {
        self.get(command)
    }

    #[track_caller]
    pub fn number(&mut self, command: impl IntoCommand) -> i64 {
        self.get(command)
    }

    /// One entry of a map reply.
    #[track_caller]
    pub fn entry<T: FromRedisValue>(&mut self, command: impl IntoCommand, name: &str) -> T {
        let mut map: HashMap<String, Value> = self.get(command);
        T::from_redis_value(map.remove(name).unwrap_or(Value::Nil)).expect(name)
    }

    /// The error that `command` must get, as the server sent it.
    #[track_caller]
    pub fn error(&mut self, command: impl IntoCommand) -> String {
        let command = command.into_command();
        match command.query::<Value>(&mut self.connection) {
            Ok(reply) => panic!("{} was not refused: {reply:?}", describe(&command)),
            Err(error) => match error.code() {
                Some(word) => format!("{word} {}", error.detail().unwrap_or_default()),
                None => panic!("{} broke the connection: {error}", describe(&command)),
            },
        }
    }

    /// Asserts an error that starts with `word` and names `cause`.
    #[track_caller]
    pub fn refuses(&mut self, command: impl IntoCommand, word: &str, cause: &str) {
        let error = self.error(command);
        let expected = error.starts_with(&format!("{word} ")) && error.contains(cause);
        assert!(expected, "wanted {word} naming {cause:?}, got: {error}");
    }

    /// Pipelines `commands` and returns their replies in order.
    #[track_caller]
    pub fn batch<T: FromRedisValue>(
        &mut self,
        commands: impl IntoIterator<Item: IntoCommand>,
    ) -> Vec<T> {
        let mut commands = commands.into_iter().peekable();
        let mut replies = Vec::new();
        while commands.peek().is_some() {
            let mut pipeline = redis::pipe();
            for command in commands.by_ref().take(1000) {
                pipeline.add_command(command.into_command());
            }
            let chunk: Vec<T> = pipeline.query(&mut self.connection).expect("the batch runs");
            replies.extend(chunk);
        }
        replies
    }

    /// A field of `INFO`, or the empty string.
    #[track_caller]
    pub fn info(&mut self, section: &str, field: &str) -> String {
        let text = self.text(format!("INFO {section}"));
        let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_default().to_owned()
    }

    /// A counter of `INFO shorten`, named without its `shorten_`.
    #[track_caller]
    pub fn stat(&mut self, name: &str) -> u64 {
        self.info("shorten", &format!("shorten_{name}")).parse().expect(name)
    }

    /// Waits until the Bloom filter is off, or in use with no rebuild running or due.
    #[track_caller]
    pub fn wait_for_background_work(&mut self) {
        wait_until("the filter has settled", || self.stat("bloom_work_pending") == 0);
    }
}

fn describe(command: &Cmd) -> String {
    let packed = command.get_packed_command();
    let text = String::from_utf8_lossy(&packed[..packed.len().min(400)]);
    text.lines().skip(2).step_by(2).collect::<Vec<_>>().join(" ")
}
