//! Following a link and counting the visit, for `SHORTEN.VISIT` and `SHORTEN.REDIRECT`.

use shorten_core::Result;
use shorten_core::link::{Audience, Availability, CountAs, Field, LinkFields, Lot, Rule, Token};
use shorten_core::stats::{Dimension, Visit};

use super::call::Call;
use crate::links::stats::{self, VisitCounter};
use crate::links::{StoredLink, inventory};
use crate::redis;

/// What a caller gets for a link, and what that counts as.
pub type Verdict<T> = (T, Option<CountAs>);

/// Returns what `judge` makes of the link, or `None` if there is none. Without a `visit`, it only
/// reads. A limited visit is recorded together with its `token`. Only for a link with targets is
/// `audience_at` asked, and given the code.
#[inline]
pub fn follow<'v, T>(
    call: &mut Call,
    mut visit: Option<Visit>,
    token: Option<Token>,
    audience_at: impl Fn(&[u8]) -> Audience<'v>,
    judge: impl Fn(&StoredLink, Availability, Audience) -> Verdict<T>,
) -> Result<Option<T>> {
    let scope = call.keyspace.scope;
    let Some((code, key)) = call.read_link()? else { return Ok(None) };
    let Some(link) = StoredLink::of(&key) else { return Ok(None) };
    let availability = link.availability(scope);
    let expires_ms = key.expires_ms();
    let mut audience = Audience::default();
    if let Some(record) = link.record().filter(|record| record.has(Rule::Targets)) {
        audience = audience_at(code);
        if let Some(visit) = &mut visit {
            visit.names[Dimension::Target as usize] = record.target_name(audience);
        }
    }
    let mut verdict = judge(&link, availability, audience);
    drop(key);

    // Visits from before the limit was set count against it too.
    let mut earlier = 0;
    if availability.may_be_exhausted() {
        earlier = match stats::visits(&mut call.keyspace, scope, code) {
            // Nothing can be spent, so it does no harm to take a link for open.
            Err(error) if visit.is_none() && error.is_try_again() => 0,
            visits => visits?,
        };
    }
    let judge =
        |link: &StoredLink| judge(link, link.availability(scope).after_visits(earlier), audience);
    if earlier > 0 {
        let key = call.keyspace.read(call.key)?;
        let Some(link) = StoredLink::of(&key) else { return Ok(None) };
        verdict = judge(&link);
    }
    let (mut answer, counts_as) = verdict;
    let (Some(mut visit), Some(counts_as)) = (visit, counts_as) else { return Ok(Some(answer)) };

    visit.is_bot = counts_as == CountAs::Bot;
    visit.adds_to_total = counts_as == CountAs::Visit;
    let counter = VisitCounter::new(&call.keyspace, code, &visit, expires_ms);
    if counts_as == CountAs::LimitedVisit {
        // Nothing may be refused once a visit is spent.
        counter.prepare(&mut call.keyspace)?;
        match spend(call, code, token, judge) {
            Some((paid_for, Some(_))) => answer = paid_for,
            closed => return Ok(closed.map(|(answer, _)| answer)),
        }
        counter.finish(&mut call.keyspace)?;
    } else {
        counter.count(&mut call.keyspace)?;
    }
    inventory::on_visit(call.context(), scope.namespace(), code, &visit);
    let event = if visit.is_bot { c"shorten.bot" } else { c"shorten.visit" };
    call.keyspace.context.announce(event, call.key);
    Ok(Some(answer))
}

/// A visitor who cannot be told from others is drawn anew each time, so that the shares still hold.
pub fn with_lot<'v>(audience: Audience<'v>, code: &[u8], visitor: Option<&[u8]>) -> Audience<'v> {
    let at_random = || Lot::of(code, &redis::random_bytes::<8>());
    Audience { lot: Some(visitor.map_or_else(at_random, |id| Lot::of(code, id))), ..audience }
}

/// Judges a visit-limited link again and spends a visit if it has one, with no event between the
/// two.
fn spend<T>(
    call: &mut Call,
    code: &[u8],
    token: Option<Token>,
    judge: impl Fn(&StoredLink) -> Verdict<T>,
) -> Option<Verdict<T>> {
    let namespace = call.keyspace.scope.namespace();
    let mut key = call.keyspace.reopen(call.key);
    let link = StoredLink::of(&key).filter(|link| !link.is_plain())?;
    let verdict = judge(&link);
    if verdict.1.is_some() {
        let tokens = token.map(|it| it.added_to(link.field(Field::Tokens).unwrap_or_default()));
        let spent = LinkFields {
            visits: Some(link.own_visits().saturating_add(1)),
            tokens: tokens.as_deref(),
            ..LinkFields::default()
        };
        let old_size = link.size();
        key.update_string(&link.changed(&spent, |_| true));
        inventory::on_change(&key, namespace, code, old_size);
    }
    Some(verdict)
}
