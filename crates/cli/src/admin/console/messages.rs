//! A [`Problem`] in words for the person at the page. The module's own are for programmers.

use shorten_core::arguments::Keyword;
use shorten_core::link::Rule;

use crate::admin::problem::Problem;

/// The error's word, a part of its message, and what to say. The first that fits is said.
#[rustfmt::skip]
const FOR_THE_USER: &[(&str, &str, &str)] = &[
    ("BADURL", "is empty", "Paste the address that the link should lead to."),
    ("BADURL", "the scheme is missing", "Start the address with https://"),
    ("BADURL", "two schemes", "The address starts twice. Remove the first https://"),
    ("BADURL", "the scheme", "Links cannot lead to this kind of address. Use one that starts with https://"),
    ("BADURL", "too long", "This address is too long."),
    ("BADURL", "make a loop", "This is one of your short links already. Use the address that it leads to."),
    ("BADURL", "", "This is not a web address. Copy it again from the browser's address bar."),
    ("DENIED", "", "Links to this site are not allowed here."),
    ("BADCODE", "reserved", "This alias is reserved. Choose another."),
    ("BADCODE", "would fall under", "Aliases that start like this belong to another namespace. Choose another."),
    ("BADCODE", "", "Use letters, digits and - _ . ~ + = without spaces, up to 64 of them. A / may stand between such parts."),
    ("TAKEN", "the first try", "Your first try did make a link, with what you had typed then. Edit that one, or send this form again for a second link."),
    ("TAKEN", "the id", "This link was made before, and has been deleted. Send the form again for a new one."),
    ("TAKEN", "retired", "A deleted link had this alias, so it cannot be used again. Choose another."),
    ("TAKEN", "", "Another link has this alias. Choose another."),
    ("SHARED", "", "Tick the box to change a shared link."),
    ("STALE", "another link", "The link that you opened is gone, and its code now belongs to another. Nothing was changed."),
    ("NOTFOUND", "no link", "There is no such link in this namespace. It may have expired or been deleted."),
    ("NOTFOUND", "", "There is no page at this address."),
    ("ERR", "in the past", "This time has passed. Choose one to come."),
    ("ERR", "before the expiry", "The link must start before it expires."),
    ("ERR", "NOCASE", "This needs an alias without capitals."),
    ("ERR", "TITLE", "This title is too long. Keep it to a line or two."),
    ("ERR", "tags for a link", "A link can have 32 tags at most."),
    ("ERR", "TAG takes", "One of the tags is too long. Keep each to a few words."),
    ("ERR", "PASSWORD", "This password is too long, or has a character that cannot be typed."),
    ("ERR", "conditions for a link", "A link can have 16 targets at most."),
    ("ERR", "shares of", "The shares add up to more than 100%."),
    ("ERR", "bytes in all", "These addresses are too long together."),
    ("ERR", "bad namespace", "A namespace's name has only letters, digits and - _ . without spaces."),
    ("NOAUTH", "session has ended", "You have been signed out, so nothing was changed. Sign in below to go on."),
    ("NOAUTH", "needs no password", "This user has no password, so it cannot sign in here. Ask your administrator to give it one."),
    ("NOAUTH", "", "The user or the password is wrong."),
    ("TOOMANY", "", "Too many sign-ins have failed. Wait a few seconds, and try again."),
    ("TOOLARGE", "", "That is too much text for one link. Go back and shorten it."),
    ("TOOSLOW", "", "There are too many links to search them all. Use the link's code or its tag."),
    ("NOPERM", "this namespace is closed", "You have no access to this namespace."),
];

/// The same for what only an administrator can cure. The page also offers the problem itself.
#[rustfmt::skip]
const FOR_AN_ADMINISTRATOR: &[(&str, &str, &str)] = &[
    ("NOPERM", "", "You are not allowed to do this here."),
    ("QUOTA", "", "This namespace is full. Ask your administrator for more room."),
    ("EVICTABLE", "", "The database is set up so that it could lose this link. Ask your administrator."),
    ("OOM", "an index", "The database has no room to list links. You can still find one by its code or its short URL."),
    ("OOM", "", "The database has no room for this. Ask your administrator."),
    ("READONLY", "", "The database takes no changes right now. Try again in a moment."),
    ("NOTPRIMARY", "", "This console uses a copy of the database, which cannot list links."),
    ("UNAVAILABLE", "", "The database is not answering. Try again in a moment."),
    ("TRYAGAIN", "", "The database is busy. Try again in a moment."),
    ("ERR", "damaged", "This link is damaged, and leads nowhere. Ask your administrator to restore it."),
];

#[derive(Default)]
pub struct Notice {
    pub text: String,
    /// Of a link that it speaks of.
    pub code: Option<String>,
    /// What an administrator needs to know.
    pub detail: Option<String>,
    /// Whether asking again will do, as when an index is being built.
    pub is_waiting: bool,
}

impl Notice {
    pub fn of(problem: &Problem) -> Self {
        if let Some(text) = look_up(FOR_THE_USER, problem) {
            return Self { text: text.into(), ..Self::default() };
        }
        Self {
            text: look_up(FOR_AN_ADMINISTRATOR, problem).unwrap_or("Something went wrong.").into(),
            detail: Some(format!("{} {}", problem.error, problem.message)),
            ..Self::default()
        }
    }

    /// In place of a list or of totals.
    pub fn of_index(problem: &Problem) -> Self {
        if problem.error != "TRYAGAIN" {
            return Self::of(problem);
        }
        let percent = problem.message.split(' ').find(|word| word.ends_with('%'));
        let progress = percent.map(|it| format!(" {it} is done.")).unwrap_or_default();
        Self {
            text: format!("The links are being counted.{progress}"),
            is_waiting: true,
            ..Self::default()
        }
    }

    /// On a form that comes back.
    pub fn of_form(problem: &Problem) -> Self {
        let mut notice = Self::of(problem);
        if problem.error == "UNAVAILABLE" {
            notice.text = "The database did not answer, so this may not have been done. \
                Send it again in a moment: nothing will happen twice."
                .into();
        }
        notice
    }
}

/// A message can quote what was typed, and that must not choose the words.
fn look_up(table: &[(&str, &str, &'static str)], problem: &Problem) -> Option<&'static str> {
    let unquoted = match (problem.message.split_once(" '"), problem.message.rsplit_once('\'')) {
        (Some((before, _)), Some((_, after))) => format!("{before}{after}"),
        _ => problem.message.clone(),
    };
    let fits =
        |(word, part, _): &&(&str, &str, _)| *word == problem.error && unquoted.contains(part);
    table.iter().find(fits).map(|(.., text)| *text)
}

/// The field of the link's form that was refused.
pub fn field_at_fault(problem: &Problem) -> Option<&'static str> {
    match (&*problem.error, Keyword::leading(&problem.message).and_then(Rule::set_by)) {
        ("TAKEN", _) if problem.message.starts_with("the id") => None,
        ("BADCODE" | "TAKEN", _) => Some("code"),
        ("SHARED", _) => Some("force"),
        ("ERR" | "BADURL" | "DENIED", Some(rule)) => Some(rule.name()),
        ("BADURL" | "DENIED", None) => Some("url"),
        _ => None,
    }
}
