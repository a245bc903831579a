//! From the cells of a row to the commands that restore it.

use jiff::Timestamp;
use redis::Cmd;
use shorten_core::key::encoding::DIGITS;
use shorten_core::key::{LocalName, code};
use shorten_core::link::Rule;
use shorten_core::mint::counter::is_counter;

use super::cells::{Cells, Reason, yes_or_no};
use super::columns::Field;
use super::entry::{Counter, Link, Step, words};
use super::{Args, rules};
use crate::links::link::ShortLink;
use crate::links::namespace;
use crate::text::terminal::quoted;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    Disabled,
    Locked(&'static str),
    Retired,
}

/// All that a row says about its link, but for the code.
struct Row<'a> {
    url: &'a str,
    state: State,
    is_plain: bool,
    visits: i64,
    expires_ms: Option<i64>,
    needs_secret_code: bool,
    /// The options of SHORTEN.ALIAS that make a link an owned one.
    options: Cmd,
}

pub fn interpret(cells: &Cells, args: &Args, add: &mut impl FnMut(Step)) {
    let outcome = match cells.text(Field::Kind).to_lowercase().as_str() {
        "counter" => counter(cells, args).map(|counter| add(Step::Counter(counter))),
        "link" | "" => links(cells, args, add),
        other => Err(format!("the kind {} is neither link nor counter", quoted(other))),
    };
    if let Err(reason) = outcome {
        add(Step::Refuse(reason));
    }
}

fn counter(cells: &Cells, args: &Args) -> Result<Counter, Reason> {
    let name = cells.text(Field::Code);
    if !LocalName::parse(name).is_some_and(is_counter) {
        return Err(format!("{} is not the name of an id counter", quoted(name)));
    }
    Ok(Counter {
        namespace: namespace_of(cells, args, "")?,
        name: name.to_owned(),
        last_id: cells.count(Field::LastId)?.ok_or("the counter has no last_id")?,
    })
}

fn links(cells: &Cells, args: &Args, add: &mut impl FnMut(Step)) -> Result<(), Reason> {
    let row = Row::read(cells, args)?;
    let custom_links = cells.list(Field::CustomLinks);
    let names = names(cells, &custom_links);
    if row.expires_ms.is_some_and(|end| end <= Timestamp::now().as_millisecond()) {
        let name = names.first().map_or(row.url, |name| &name.code);
        add(Step::Expired(quoted(name)));
        return Ok(());
    }
    if names.is_empty() {
        let namespace = namespace_of(cells, args, cells.text(Field::Domain))?;
        add(Step::Link(row.under_new_code(namespace)?));
    }
    for (index, name) in names.into_iter().enumerate() {
        if !code::is_valid(name.code.as_bytes()) {
            add(Step::Refuse(format!("BADCODE {}: {}", quoted(&name.code), code::RULE)));
            continue;
        }
        if !name.folder.is_empty() {
            let (folder, code) = (quoted(name.folder), quoted(&name.code));
            add(Step::Note(format!("the folder {folder} is no part of the code {code}")));
        }
        // The row has one total. Giving it to each of its codes would multiply it.
        let visits = if index == 0 { row.visits } else { 0 };
        let namespace = namespace_of(cells, args, name.host)?;
        add(Step::Link(row.under(name.code, namespace, visits)));
    }
    Ok(())
}

/// The short links of a row, custom ones first.
fn names<'a>(cells: &Cells<'a>, custom_links: &'a [String]) -> Vec<ShortLink<'a>> {
    let mut main = ShortLink::split(cells.text(Field::ShortLink));
    match cells.text(Field::Code) {
        "" => {}
        code => (main.code, main.folder) = (code.to_owned(), ""),
    }
    match cells.text(Field::Domain) {
        "" => {}
        domain => main.host = domain,
    }
    let mut names: Vec<_> = custom_links.iter().map(|link| ShortLink::split(link)).collect();
    if !main.code.is_empty() || !cells.text(Field::ShortLink).is_empty() {
        names.push(main);
    }
    names.dedup_by(|one, other| (one.host, &one.code) == (other.host, &other.code));
    names
}

fn namespace_of(cells: &Cells, args: &Args, host: &str) -> Result<String, Reason> {
    match (args.namespaces.of(host), cells.text(Field::Namespace)) {
        (Some(chosen), _) | (None, chosen @ "") => Ok(chosen.to_owned()),
        (None, named) => namespace::parse(named),
    }
}

fn state(cells: &Cells) -> Result<State, Reason> {
    let status = cells.parse(Field::Status, |status| {
        match status.to_lowercase().as_str() {
            // An archived or hidden link still redirects; the rules make one pending or exhausted.
            "active" | "enabled" | "archived" | "hidden" | "pending" | "exhausted" => {
                Ok(State::Open)
            }
            "disabled" | "inactive" | "deactivated" | "paused" | "expired" => Ok(State::Disabled),
            "banned" | "blocked" => Ok(State::Locked("banned")),
            "deleted" | "retired" => Ok(State::Retired),
            _ => Err("is none of active, disabled, banned and deleted"),
        }
    })?;
    let is_enabled = cells.parse(Field::Enabled, yes_or_no)?.unwrap_or(true);
    Ok(match (status.unwrap_or(State::Open), cells.lock()) {
        (State::Retired, _) => State::Retired,
        (_, Some(reason)) => State::Locked(reason),
        (State::Open, _) if cells.is_set(Field::Disabled) || !is_enabled => State::Disabled,
        (state, _) => state,
    })
}

impl<'a> Row<'a> {
    fn read(cells: &Cells<'a>, args: &Args) -> Result<Self, Reason> {
        let url = cells.text(Field::Url);
        let is_erased = cells.columns.is_own_export() && state(cells) == Ok(State::Retired);
        if url.is_empty() && !is_erased {
            return Err("the row has no destination URL".into());
        }
        let state = state(cells)?;
        let expires_ms = cells.parse(Rule::Expiry, |text| args.dates.read(text))?;
        let expires_ms = expires_ms.filter(|_| state != State::Retired);
        let is_secret = |&rule: &Rule| rule.needs_secret_code() && !cells.text(rule).is_empty();

        let mut options = Cmd::with_capacity(12, 128);
        if let Some(created_ms) = cells.parse(Field::Created, |text| args.dates.read(text))? {
            options.arg("CREATED").arg(created_ms / 1000);
        }
        rules::add_all(&mut options, cells, &args.dates, expires_ms)?;
        match state {
            State::Open => {}
            State::Disabled | State::Locked(_) => _ = options.arg("DISABLED"),
            State::Retired => _ = options.arg("RETIRED"),
        }
        let is_owned = cells.parse(Field::Owned, yes_or_no)?.unwrap_or(true);
        let is_plain = !is_owned && words(&options).next().is_none();
        // In an export, which says what is owned, no creation time means that none is known.
        if !is_plain
            && !cells.text(Field::Owned).is_empty()
            && cells.text(Field::Created).is_empty()
        {
            options.arg("CREATED").arg(0);
        }
        Ok(Self {
            url,
            state,
            is_plain,
            visits: cells.count(Field::Visits)?.unwrap_or(0),
            expires_ms,
            needs_secret_code: Rule::ALL.iter().any(is_secret),
            options,
        })
    }

    fn under(&self, code: String, namespace: String, visits: i64) -> Link {
        let mut command = Cmd::with_capacity(16, 160 + self.url.len());
        command.arg("SHORTEN.ALIAS").arg(&code).arg(self.url);
        for word in words(&self.options) {
            command.arg(word);
        }
        if visits > 0 {
            command.arg("VISITS").arg(visits);
        }
        if self.is_plain {
            command.arg("PLAIN");
        }
        if !namespace.is_empty() {
            command.arg("NS").arg(&namespace);
        }
        self.link(command, Some(code), namespace)
    }

    /// A second run must arrive at the same code, or it would make a second link.
    fn under_new_code(&self, namespace: String) -> Result<Link, Reason> {
        if self.needs_secret_code {
            return Err("a link with a visit limit needs a code in the file".into());
        }
        let link = if self.visits == 0 && words(&self.options).next().is_none() {
            let mut command = namespace::command("SHORTEN", self.url, &namespace);
            command.arg("DEDUPE");
            self.link(command, None, namespace)
        } else {
            // SHORTEN would give a link with rules a random code.
            let parts: Vec<&[u8]> =
                [self.url.as_bytes()].into_iter().chain(words(&self.options)).collect();
            let content = parts.join(&0);
            self.under(derived_code(&content), namespace, self.visits)
        };
        Ok(Link { has_new_code: true, ..link })
    }

    fn link(&self, command: Cmd, code: Option<String>, namespace: String) -> Link {
        Link {
            command,
            namespace,
            code,
            url: self.url.to_owned(),
            has_new_code: false,
            is_retired: self.state == State::Retired,
            locked: match self.state {
                State::Locked(reason) => Some(reason),
                _ => None,
            },
        }
    }
}

fn derived_code(content: &[u8]) -> String {
    let hash = murmur3::murmur3_x64_128_of_slice(content, 0);
    let digit = |place| char::from(DIGITS[(hash / 62_u128.pow(place) % 62) as usize]);
    (0..10).map(digit).collect()
}
