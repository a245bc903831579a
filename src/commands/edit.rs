//! `SHORTEN.EDIT code [NS name] [URL url] [DISABLE|ENABLE] [CLEAR rule] [FORCE] [rules]`

use shorten_core::arguments::options::Keyword::{self, *};
use shorten_core::arguments::options::Options;
use shorten_core::link::rules::{self, EXPIRY, Rules};
use shorten_core::link::status::{State, Terms};
use shorten_core::{Error, Result, refuse};

use super::shared::{Call, Command, Route};
use crate::links::{self, Fields, Link, stats};
use crate::mint::dedupe;
use crate::redis::{self, Access, Key, Syntax};

pub struct Edit;

impl Command for Edit {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.edit",
        summary: c"Changes a link's URL, state or rules.",
        complexity: c"O(N) where N is the length of the URL",
        access: Access::Update,
        is_fast: true,
        positionals: &["code"],
        options: &[
            &[Ns],
            &[Url],
            &[Disable, Enable],
            &[Clear],
            &[Force],
            EXPIRY,
            &[NotBefore],
            &[MaxVisits],
            &[Title],
            &[Tag],
        ],
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &mut Call) -> Result<()> {
        let was_there = edit(call)?;
        call.context().reply_number(was_there.into());
        Ok(())
    }
}

struct Changes<'a> {
    options: Options<'a>,
    set: Fields<'a>,
    cleared: Vec<Keyword>,
}

/// Returns whether there was such a link.
fn edit(call: &mut Call) -> Result<bool> {
    let (changes, settings) = (Changes::parse(call)?, call.settings);
    let Some((code, key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = changes.check(&key)? else { return Ok(false) };
    let (is_plain, before, after) = (link.is_plain(), link.terms(), changes.terms_for(&link));
    let url = link.into_url();
    drop(key);

    if changes.set.url.is_none()
        && let Err(refusal) = settings.urls.accept(&url)
        && opens(call, code, before, after)?
    {
        let message =
            format!("{}; so this link can only be opened with another URL", refusal.message);
        return Err(Error { message, ..refusal });
    }
    let moves_expiry = changes.set.rules.expires_ms.is_some() || changes.cleared.contains(&Ex);
    if moves_expiry {
        stats::check_writable(&mut call.keyspace, code)?;
    }
    if is_plain {
        dedupe::forget(&mut call.keyspace, code, &url)?;
    }

    let mut key = call.keyspace.reopen(call.key);
    let Some(link) = changes.check(&key)? else { return Ok(false) };
    if link.is_plain() {
        let url = link.into_url();
        let rules = Rules { expires_ms: key.expires_ms(), ..Rules::default() };
        key.delete();
        Fields { url: Some(&url), rules, ..Fields::default() }.write_to(&mut key);
    }
    for &rule in &changes.cleared {
        links::clear(&mut key, rule);
    }
    changes.set.write_to(&mut key);
    let expires_ms = key.expires_ms();
    drop(key);

    if moves_expiry {
        stats::set_expiry(&mut call.keyspace, code, expires_ms);
    }
    call.keyspace.context.announce(c"shorten.edit", call.key);
    Ok(true)
}

/// Whether the edit takes away something that keeps the link closed.
fn opens(call: &mut Call, code: &[u8], before: Terms, after: Terms) -> Result<bool> {
    let is_limited = before.visits_left.or(after.visits_left).is_some();
    let visits = if is_limited { stats::visits(&mut call.keyspace, code)? } else { 0 };
    let status = |terms: Terms| terms.after_visits(visits).status(redis::now_ms);
    Ok(status(after) < status(before))
}

impl<'a> Changes<'a> {
    fn parse(call: &Call<'a>) -> Result<Self> {
        let options = call.options;
        if options
            .first_of(&[Url, Disable, Enable, Clear])
            .or(options.first_of(rules::KEYWORDS))
            .is_none()
        {
            refuse!(ERR, "nothing to change; give URL, DISABLE, ENABLE, CLEAR or a rule");
        }
        let set = Fields {
            url: options.get(Url).map(|url| call.settings.urls.accept(url)).transpose()?,
            state: options.has(Disable).then_some(State::Disabled),
            rules: Rules::parse(&options, redis::now_ms())?,
            ..Fields::default()
        };
        let mut cleared = rules::cleared(&options)?;
        cleared.extend(options.has(Enable).then_some(Disable));
        Ok(Self { options, set, cleared })
    }

    /// The link, if there is one to edit.
    fn check<'k>(&self, key: &'k Key) -> Result<Option<Link<'k>>> {
        let Some(link) = Link::of(key).filter(|link| !link.is_retired()) else { return Ok(None) };
        if link.is_plain() && !self.options.has(Force) {
            refuse!(
                SHARED,
                "others may have been given this plain link; make your own with SHORTEN ... FRESH, or add FORCE"
            );
        }
        let expires_ms = self.set.rules.expires_ms.or(self.kept(Ex, key.expires_ms()));
        rules::check_window(self.terms_for(&link).not_before, expires_ms)?;
        Ok(Some(link))
    }

    fn terms_for(&self, link: &Link) -> Terms {
        let (set, old) = (&self.set, link.terms());
        let limit = set.rules.max_visits.or(self.kept(MaxVisits, link.max_visits()));
        Terms {
            state: set.state.or(self.kept(Disable, old.state)),
            not_before: set.rules.not_before.or(self.kept(NotBefore, old.not_before)),
            visits_left: limit.map(|limit| limit.saturating_sub(link.own_visits())),
        }
    }

    fn kept<T>(&self, rule: Keyword, value: Option<T>) -> Option<T> {
        value.filter(|_| !self.cleared.contains(&rule))
    }
}
