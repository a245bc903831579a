//! `SHORTEN.EDIT code [NS name] [URL url] [DISABLE|ENABLE] [CLEAR rule] [FORCE] [rules]`

use shorten_core::options::Keyword::*;
use shorten_core::rules::{self, EXPIRY, Rules};
use shorten_core::status::Status;
use shorten_core::{Result, refuse};

use super::{Call, Command, Route};
use crate::link::{self, Fields, Link};
use crate::redis::{self, Access, Syntax};
use crate::{dedupe, stats};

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

    fn run(call: &Call) -> Result<()> {
        call.context.reply_number(edit(call)?.into());
        Ok(())
    }
}

/// Returns whether there was such a link.
fn edit(call: &Call) -> Result<bool> {
    let options = &call.options;
    if options
        .first_of(&[Url, Disable, Enable, Clear])
        .or(options.first_of(rules::KEYWORDS))
        .is_none()
    {
        refuse!(ERR, "nothing to change; give URL, DISABLE, ENABLE, CLEAR or a rule");
    }
    let changes = Fields {
        url: options.get(Url).map(|url| call.settings.urls.accept(url)).transpose()?,
        state: options.has(Disable).then_some(Status::Disabled),
        rules: Rules::parse(options, redis::now_ms())?,
        ..Fields::default()
    };
    let mut cleared = rules::cleared(options)?;
    cleared.extend(options.has(Enable).then_some(Disable));

    let Some((code, mut key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = Link::of(&key).filter(|link| !link.is_retired()) else { return Ok(false) };
    if link.is_plain() && !options.has(Force) {
        refuse!(
            SHARED,
            "others may have been given this plain link; make your own with SHORTEN ... FRESH, or add FORCE"
        );
    }
    let kept = |rule, value: Option<u64>| value.filter(|_| !cleared.contains(&rule));
    rules::check_window(
        changes.rules.not_before.or(kept(NotBefore, link.not_before())),
        changes.rules.expires_ms.or(kept(Ex, key.expires_ms())),
    )?;
    let plain_url = link.is_plain().then(|| link.url().to_vec());
    let moves_expiry = changes.rules.expires_ms.is_some() || cleared.contains(&Ex);
    let followers = if moves_expiry { stats::open_keys(&call.keyspace, code)? } else { Vec::new() };

    if let Some(url) = &plain_url {
        dedupe::forget(&call.keyspace, code, url)?;
        let rules = Rules { expires_ms: key.expires_ms(), ..Rules::default() };
        key.delete();
        Fields { url: Some(url), rules, ..Fields::default() }.write_to(&mut key);
    }
    for rule in cleared {
        link::clear(&mut key, rule);
    }
    changes.write_to(&mut key);
    for mut follower in followers {
        follower.set_expiry(key.expires_ms());
    }
    drop(key);
    call.context.announce(c"shorten.edit", call.key);
    Ok(true)
}
