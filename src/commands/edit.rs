//! `SHORTEN.EDIT code [NS name] [URL url] [DISABLE|ENABLE] [CLEAR rule] [FORCE] [rules]`

use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Clear, Disable, Enable, Force, Ns, Url};
use shorten_core::link::{Rule, Rules, State, Terms, check_window, cleared_rules};
use shorten_core::{Error, Result, refuse};

use super::shared::{Call, Command, Route, audit};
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
        options: &Grammar::of(&[&[Ns], &[Url], &[Disable, Enable], &[Clear], &[Force]])
            .including(Rule::GRAMMAR),
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &mut Call) -> Result<()> {
        let was_there = edit(call)?;
        call.context().reply_number(was_there.into());
        Ok(())
    }
}

struct Changes<'a> {
    set: Fields<'a>,
    cleared: Vec<Rule>,
    enables: bool,
    is_forced: bool,
}

/// Returns whether there was such a link.
fn edit(call: &mut Call) -> Result<bool> {
    let (changes, scope, audits) =
        (Changes::parse(call)?, call.keyspace.scope, call.settings.audits);
    let Some((code, key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = changes.check(&key)? else { return Ok(false) };
    let (is_plain, before, after) =
        (link.is_plain(), link.terms(scope), changes.terms_after(&link));
    let url = link.into_url();
    drop(key);

    if changes.set.url.is_none()
        && after.is_looser_than(before, redis::now_ms())
        && let Err(refusal) = call.accept_url(&url)
    {
        let message = format!(
            "{}; so this link can only be opened further with another URL",
            refusal.message
        );
        return Err(Error { message, ..refusal });
    }
    let moves_expiry = changes.touches(Rule::Expiry);
    if moves_expiry {
        stats::check_writable(&mut call.keyspace, code)?;
    }
    if is_plain {
        dedupe::forget(&mut call.keyspace, code, &url)?;
    }

    let mut key = call.keyspace.reopen(call.key);
    let Some(link) = changes.check(&key)? else { return Ok(false) };
    let was = audits.then(|| audit::snapshot(&link));
    if link.is_plain() {
        let (expires_ms, url) = (key.expires_ms(), link.into_url());
        key.delete();
        Fields { url: Some(&url), ..Fields::default() }.write_to(&mut key);
        key.set_expiry(expires_ms);
    }
    for &rule in &changes.cleared {
        links::clear_rule(&mut key, rule);
    }
    if changes.enables {
        links::clear_state(&mut key);
    }
    changes.set.write_to(&mut key);
    let expires_ms = key.expires_ms();
    let change = was.and_then(|was| Some((was, audit::snapshot(&Link::of(&key)?))));
    drop(key);
    if let Some((was, is)) = change {
        audit::log(call, "SHORTEN.EDIT", code, was, is);
    }

    if moves_expiry {
        stats::set_expiry(&mut call.keyspace, code, expires_ms);
    }
    call.keyspace.context.announce(c"shorten.edit", call.key);
    Ok(true)
}

impl<'a> Changes<'a> {
    fn parse(call: &Call<'a>) -> Result<Self> {
        let options = call.options;
        if options.first_of(&[Url, Disable, Enable, Clear]).is_none()
            && !options.has_any(Rule::GRAMMAR)
        {
            refuse!(ERR, "nothing to change; give URL, DISABLE, ENABLE, CLEAR or a rule");
        }
        let set = Fields {
            url: options.get(Url).map(|url| call.accept_url(url)).transpose()?,
            state: options.has(Disable).then_some(State::Disabled),
            rules: Rules::parse(&options, redis::now_ms())?,
            ..Fields::default()
        };
        let cleared = cleared_rules(&options)?;
        Ok(Self { set, cleared, enables: options.has(Enable), is_forced: options.has(Force) })
    }

    /// The link, if there is one to edit.
    fn check<'k>(&self, key: &'k Key) -> Result<Option<Link<'k>>> {
        let Some(link) = Link::of(key).filter(|link| !link.is_retired()) else { return Ok(None) };
        if link.is_plain() && !self.is_forced {
            refuse!(
                SHARED,
                "others may have been given this plain link; make a link of your own with SHORTEN ... FRESH, or add FORCE to change it for everyone"
            );
        }
        check_window(|rule| self.number_after(&link, rule))?;
        Ok(Some(link))
    }

    fn touches(&self, rule: Rule) -> bool {
        self.set.rules.get(rule).is_some() || self.cleared.contains(&rule)
    }

    fn terms_after(&self, link: &Link) -> Terms {
        let state = self.set.state.or(link.state().filter(|_| !self.enables));
        Terms::new(state, |rule| self.number_after(link, rule), || link.own_visits())
    }

    fn number_after(&self, link: &Link, rule: Rule) -> Option<u64> {
        if self.touches(rule) { self.set.rules.number(rule) } else { link.number(rule) }
    }
}
