//! `SHORTEN.POLICY GET [name] | ADD name entry… | REMOVE name entry… | SET name value | DUMP |
//! RESTORE record`

use std::ffi::CStr;

use shorten_core::arguments::Grammar;
use shorten_core::host::policy::{ListName, MAX_POLICY_BYTES, Policy};
use shorten_core::host::settings::Settings;
use shorten_core::{Result, refuse};

use crate::host::{categories, policy, server, settings};
use crate::links::inventory;
use crate::redis::{self, Context, Handler, KeyAccess, Reply, ServerEvent, ServerString, Syntax};
use crate::redis::{User, log_warning};

pub const NAME: &str = "shorten.policy";

const PARENT: Syntax =
    read(NAME, c"The host lists, base URLs and caps that travel with the data.", &["subcommand"]);
const SUBCOMMANDS: &[Syntax] = &[
    read(
        "shorten.policy|get",
        c"Returns the lists of the policy and of the settings.",
        &["[name]"],
    ),
    read("shorten.policy|dump", c"Returns the policy as it is stored.", &[]),
    write("shorten.policy|add", c"Adds entries to a list.", &["name", "entry..."]),
    write("shorten.policy|remove", c"Takes entries out of a list.", &["name", "entry..."]),
    write("shorten.policy|set", c"Replaces a list.", &["name", "value"]),
    write("shorten.policy|restore", c"Replaces the policy with a later dump.", &["record"]),
];

const fn read(
    name: &'static str,
    summary: &'static CStr,
    positionals: &'static [&'static str],
) -> Syntax {
    Syntax {
        name,
        summary,
        complexity: c"O(N) where N is the size of the policy",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals,
        options: const { &Grammar::of(&[]) },
    }
}

const fn write(
    name: &'static str,
    summary: &'static CStr,
    positionals: &'static [&'static str],
) -> Syntax {
    Syntax { access: KeyAccess::Update, ..read(name, summary, positionals) }
}

pub fn register(context: &Context) -> Result<()> {
    redis::register_admin_command::<PolicyCommand>(context, &PARENT, SUBCOMMANDS)
}

struct PolicyCommand;

impl Handler for PolicyCommand {
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()> {
        let subcommand = String::from_utf8_lossy(&arguments[0]).to_lowercase();
        let is_named = |syntax: &&Syntax| syntax.name[NAME.len() + 1..] == subcommand;
        let syntax = SUBCOMMANDS.iter().find(is_named).expect("the server has found it");
        categories::check_is_admin(context, syntax, &policy::any_key_name())?;
        if arguments.iter().map(|word| word.len() + 1).sum::<usize>() > 2 * MAX_POLICY_BYTES {
            refuse!(ERR, "a policy has at most {} KiB", MAX_POLICY_BYTES / 1024);
        }
        // There the server would look for every key in that transaction's slot.
        if !server::in_cluster() || !context.in_transaction_or_script() {
            policy::refresh(context);
        } else if syntax.access != KeyAccess::Read {
            refuse!(ERR, "in a cluster the policy cannot be changed in MULTI");
        }

        let reply = match (&*subcommand, &arguments[1..]) {
            ("get", []) => describe_all(&settings::current()),
            ("get", [name]) => describe(&settings::current(), ListName::parse(name)?),
            ("dump", []) => Reply::text(settings::current().policy().encode()?),
            ("add", [name, entries @ ..]) => {
                let (name, text) = (ListName::parse(name)?, joined(entries)?);
                Reply::Number(change(context, |it| it.policy().add(name, &text))?.added)
            }
            ("remove", [name, entries @ ..]) => {
                let (name, text) = (ListName::parse(name)?, joined(entries)?);
                let remove = |it: &Settings| it.policy().remove(name, &text, it.list(name));
                Reply::Number(change(context, remove)?.removed)
            }
            ("set", [name, value @ ..]) if value.len() == 1 => {
                let (name, text) = (ListName::parse(name)?, joined(value)?);
                change(context, |it| it.policy().set(name, &text)).map(|_| Reply::Ok)?
            }
            ("restore", [record]) => {
                let copy = Policy::decode(record)?;
                change(context, |it| it.policy().check_may_become(&copy).map(|()| copy))?;
                Reply::Ok
            }
            _ => refuse!(ERR, "wrong number of arguments for '{}' command", syntax.name),
        };
        context.reply(&reply);
        Ok(())
    }
}

fn describe_all(settings: &Settings) -> Reply {
    let lists = ListName::ALL.iter().map(|&name| (name.as_str(), describe(settings, name)));
    Reply::map([("version", Reply::Number(settings.policy().version))].into_iter().chain(lists))
}

fn describe(settings: &Settings, name: ListName) -> Reply {
    let entries =
        |text: &str| Reply::Array(name.split(text).into_iter().map(Reply::text).collect());
    Reply::map([
        ("policy", entries(&settings.policy().text(name))),
        ("setting", entries(settings.list(name))),
    ])
}

fn joined(words: &[ServerString]) -> Result<String> {
    let words = Vec::from_iter(words.iter().map(|word| &**word));
    String::from_utf8(words.join(&b' ')).or_else(|_| refuse!(ERR, "an entry is not UTF-8"))
}

#[derive(Default)]
struct EntryCounts {
    added: u64,
    removed: u64,
}

fn change(
    context: &mut Context,
    new_policy: impl FnOnce(&Settings) -> Result<Policy>,
) -> Result<EntryCounts> {
    server::check_can_write()?;
    let new = new_policy(&settings::current())?;
    let old = policy::change(context, new)?;
    if policy::take_change() {
        inventory::on_server_event(context, ServerEvent::ConfigChanged);
    }
    let settings = settings::current();
    let mut counts = EntryCounts::default();
    for difference in old.differences(settings.policy()) {
        counts.added += difference.added.len() as u64;
        counts.removed += difference.removed.len() as u64;
        if settings.audits {
            let user = User::calling(context);
            log_warning(&difference.audit_line(user.name(), settings.policy().version));
        }
    }
    Ok(counts)
}
