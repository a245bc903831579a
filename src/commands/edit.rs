//! `SHORTEN.EDIT code [NS name] [URL url] [DISABLE|ENABLE] [CLEAR rule] [FORCE] [rules]`

use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Clear, Disable, Enable, Force, Ns, Url};
use shorten_core::key::Scope;
use shorten_core::link::{
    Availability, Condition, Field, LinkFields, Measure, Rule, RuleValue, StoredState,
    check_window, cleared_rules,
};
use shorten_core::{Error, Result, refuse};

use super::shared::{self, Call, Command, Route};
use crate::host::eviction;
use crate::links::inventory::{self, quota};
use crate::links::{StoredLink, audit, stats};
use crate::mint::dedupe;
use crate::mint::id_key::IdKey;
use crate::redis::{self, Key, KeyAccess, Syntax};

pub struct Edit;

impl Command for Edit {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.edit",
        summary: c"Changes a link's URL, state or rules.",
        complexity: c"O(N) where N is the length of the URL",
        since: c"0.1.0",
        access: KeyAccess::Update,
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
    set: LinkFields<'a>,
    cleared: Vec<Rule>,
    enables: bool,
    is_forced: bool,
}

/// Returns whether there was such a link.
fn edit(call: &mut Call) -> Result<bool> {
    let changes = Changes::parse(call)?;
    let scope = call.keyspace.scope;
    let audits = call.settings.audits;
    let Some((code, key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = changes.check(&key)? else { return Ok(false) };
    changes.check_has_room(&link, scope)?;
    let moves_expiry = changes.touches(Rule::Expiry);
    let kept_urls = changes.urls_opened_further(&link, scope);
    let is_plain = link.is_plain();
    let id = link.field(Field::Id).map(Vec::from);
    let url = link.url().to_vec();
    drop(key);

    if let Some(refusal) = kept_urls.iter().find_map(|url| call.accept_url(url).err()) {
        let message = format!(
            "{}; so this link can only be opened further with another URL",
            refusal.message
        );
        return Err(Error { message, ..refusal });
    }
    let mut id_key = None;
    if moves_expiry {
        stats::check_writable(&mut call.keyspace, code)?;
        id_key = IdKey::of_link(&mut call.keyspace, code, id.as_deref())?;
    }
    if is_plain {
        dedupe::remove(&mut call.keyspace, code, &url)?;
    }

    let mut key = call.keyspace.reopen(call.key);
    let Some(link) = changes.check(&key)? else { return Ok(false) };
    let was = audits.then(|| audit::snapshot(&link));
    let record = link.changed(&changes.set, |tag| changes.keeps(tag));
    let expires_ms = changes.number_after(&link, Rule::Expiry);
    let old_size = link.size();
    key.update_string(&record);
    key.set_expiry(expires_ms);
    inventory::on_change(&key, scope.namespace(), code, old_size);
    let change = was.and_then(|was| Some((was, audit::snapshot(&StoredLink::of(&key)?))));
    drop(key);
    if let Some((was, is)) = change {
        audit::log(&call.keyspace, code, was, is);
    }

    if moves_expiry {
        stats::set_expiry(&mut call.keyspace, code, expires_ms);
    }
    if let Some(mut key) = id_key.and_then(|id_key| id_key.leading_to(&mut call.keyspace, code)) {
        key.set_expiry(expires_ms);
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
        let set = LinkFields {
            url: options.get(Url).map(|url| call.accept_url(url)).transpose()?,
            state: options.has(Disable).then_some(StoredState::Disabled),
            rules: call
                .rules(Some(call.code()?.unwrap_or_default()), |url| call.accept_url(url))?,
            ..LinkFields::default()
        };
        let cleared = cleared_rules(&options)?;
        Ok(Self { set, cleared, enables: options.has(Enable), is_forced: options.has(Force) })
    }

    /// The link, if there is one to edit.
    fn check<'k>(&self, key: &'k Key) -> Result<Option<StoredLink<'k>>> {
        let Some(link) = StoredLink::of(key).filter(|link| !link.is_retired()) else {
            return Ok(None);
        };
        link.check_is_whole()?;
        if link.condition() == Condition::FromNewerRelease {
            refuse!(
                ERR,
                "the link has a rule of a newer release, so it is closed; upgrade the module"
            );
        }
        shared::check_may_change(&link, self.is_forced)?;
        // An edit is refused only if it is what exposes the link.
        if !eviction::could_evict(key.expires_ms().is_some()) {
            eviction::check(self.set.rules.get(Rule::Expiry).is_some())?;
        }
        check_window(|rule| self.number_after(&link, rule))?;
        Ok(Some(link))
    }

    /// A state, a flag, a time or a limit takes only a few bytes, and a full namespace must still be able to
    /// close its links.
    fn check_has_room(&self, link: &StoredLink, scope: Scope) -> Result<()> {
        let is_small = |(_, value): (Rule, &RuleValue)| {
            matches!(value, RuleValue::Number(_) | RuleValue::Flag)
        };
        if self.set.url.is_none() && self.set.rules.iter().all(is_small) {
            return Ok(());
        }
        let size = link.changed(&self.set, |tag| self.keeps(tag)).len() as u64;
        quota::check(scope.namespace(), Measure::Bytes, size.saturating_sub(link.size()))
    }

    /// Whether the field with this tag stays, unless it is set.
    fn keeps(&self, tag: u8) -> bool {
        let is_cleared = self.cleared.iter().any(|rule| rule.tag() == tag);
        !(is_cleared || (self.enables && tag == Field::State as u8))
    }

    fn touches(&self, rule: Rule) -> bool {
        self.set.rules.get(rule).is_some() || self.cleared.contains(&rule)
    }

    /// The link's URLs that stay as they are, and to which more visitors could be sent.
    fn urls_opened_further(&self, link: &StoredLink, scope: Scope) -> Vec<Vec<u8>> {
        let after = self.availability_after(link);
        let loosens = after.is_looser_than(link.availability(scope), redis::now_ms());
        let gains_by = |rules: &[Rule]| {
            loosens || (after.state.is_none() && rules.iter().any(|&rule| self.touches(rule)))
        };
        let keeps_own = self.set.url.is_none() && gains_by(&[Rule::Targets]);
        let mut urls = Vec::from_iter(keeps_own.then(|| link.url().to_vec()));
        let others = [
            (Rule::Targets, loosens),
            (Rule::Fallback, gains_by(&[Rule::NotAfter, Rule::MaxVisits])),
        ];
        for (rule, _) in others.into_iter().filter(|&(rule, gains)| gains && !self.touches(rule)) {
            if let Some(value) = link.rule(rule) {
                urls.extend(rule.urls_in(&value).into_iter().map(Vec::from));
            }
        }
        urls
    }

    fn availability_after(&self, link: &StoredLink) -> Availability {
        let state = self.set.state.or(link.state().filter(|_| !self.enables));
        let has =
            |rule| self.set.rules.get(rule).is_some() || (link.has(rule) && !self.touches(rule));
        Availability::new(state, has, |rule| self.number_after(link, rule), || link.own_visits())
    }

    fn number_after(&self, link: &StoredLink, rule: Rule) -> Option<u64> {
        if self.touches(rule) { self.set.rules.number(rule) } else { link.number(rule) }
    }
}
