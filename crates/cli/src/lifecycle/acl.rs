//! The command rules of ACL users. A module cannot be unloaded while one names a command of it.

use redis::Cmd;

use super::command;

/// Not text: a key pattern may hold any byte but white space and NUL.
type AclRule = Vec<u8>;

/// One line of `ACL LIST`.
#[derive(Clone, PartialEq)]
pub struct AclUser {
    name: Vec<u8>,
    rules: Vec<AclRule>,
    selectors: Vec<Vec<AclRule>>,
}

impl AclUser {
    pub fn parse(line: &[u8]) -> Self {
        let mut words = line.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
        let name = words.nth(1).unwrap_or_default().to_vec();
        let mut rules = Vec::new();
        let mut selectors = Vec::<Vec<AclRule>>::new();
        // A pattern may end in a parenthesis, but only a selector starts with one.
        for word in words {
            match word.strip_prefix(b"(") {
                Some(first) => selectors.push(vec![first.to_vec()]),
                None => selectors.last_mut().unwrap_or(&mut rules).push(word.to_vec()),
            }
        }
        for last in selectors.iter_mut().filter_map(|selector| selector.last_mut()) {
            last.pop();
        }
        Self { name, rules, selectors }
    }

    pub fn name(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }

    /// The rules that name one of `commands`.
    pub fn rules_naming(&self, commands: &[String]) -> Vec<String> {
        let found = self.all_rules().filter(|rule| names_one_of(rule, commands));
        found.map(|rule| String::from_utf8_lossy(rule).into_owned()).collect()
    }

    pub fn names(&self, command: &str) -> bool {
        self.all_rules().any(|rule| names(rule, command))
    }

    /// Every other command stays allowed or denied, so this may be the user who does the work.
    pub fn without(&self, commands: &[String]) -> Self {
        let mut user = self.clone();
        for rules in user.selectors.iter_mut().chain([&mut user.rules]) {
            rules.retain(|rule| !names_one_of(rule, commands));
        }
        user
    }

    /// Gives the server's user these command rules and selectors, and leaves the rest of it alone.
    pub fn apply(&self) -> Cmd {
        command(self.words_to_apply())
    }

    /// [`Self::apply`] as it is typed into redis-cli.
    pub fn typed(&self) -> String {
        self.words_to_apply().iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }

    /// Redis 7.0 lists command rules in an order that changes when commands come and go.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let sorted = |user: &Self| {
            let mut user = user.clone();
            user.selectors.iter_mut().chain([&mut user.rules]).for_each(|rules| rules.sort());
            user
        };
        self.name == other.name && sorted(self) == sorted(other)
    }

    fn all_rules(&self) -> impl Iterator<Item = &AclRule> {
        self.rules.iter().chain(self.selectors.iter().flatten())
    }

    fn words_to_apply(&self) -> Vec<Vec<u8>> {
        let mut words = vec!["ACL".into(), "SETUSER".into(), self.name.clone()];
        // The first of these is +@all or -@all, which drops the command rules that were there.
        words.extend(self.rules.iter().filter(|rule| subject(rule).is_some()).cloned());
        words.push("clearselectors".into());
        words.extend(self.selectors.iter().map(|rules| {
            let rules: Vec<String> = rules.iter().map(|rule| quoted(rule)).collect();
            format!("({})", rules.join(" ")).into_bytes()
        }));
        words
    }
}

/// The command or category that a rule allows or denies.
fn subject(rule: &[u8]) -> Option<&[u8]> {
    let name = rule.strip_prefix(b"+").or(rule.strip_prefix(b"-"))?;
    name.split(|&byte| byte == b'|').next()
}

fn names(rule: &[u8], command: &str) -> bool {
    subject(rule).is_some_and(|name| name.eq_ignore_ascii_case(command.as_bytes()))
}

fn names_one_of(rule: &[u8], commands: &[String]) -> bool {
    commands.iter().any(|command| names(rule, command))
}

/// The server splits a selector as redis-cli splits a line, but lists it without the quotes.
fn quoted(word: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'\\".contains(byte);
    let spelled = |byte: &u8| {
        if is_plain(byte) || *byte == b' ' {
            char::from(*byte).to_string()
        } else {
            format!("\\x{byte:02x}")
        }
    };
    let text: String = word.iter().map(spelled).collect();
    if word.iter().all(is_plain) { text } else { format!("\"{text}\"") }
}
