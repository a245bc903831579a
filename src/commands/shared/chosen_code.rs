//! Creating a link under a code that the caller has chosen.

use shorten_core::arguments::Keyword::{Disabled, Ex, Nx, Px, Retired};
use shorten_core::arguments::{Keyword, Options};
use shorten_core::key::code;
use shorten_core::link::{Condition, Field, LinkFields, Rule, password};
use shorten_core::{Result, quote, refuse};

use super::call::Call;
use crate::links::{self, NewValue, StoredLink};
use crate::redis::{Key, KeyType};

/// The code that the command names, if a link may have it.
pub fn accept<'a>(call: &Call<'a>) -> Result<&'a [u8]> {
    let Some(code) = call.code()? else { refuse!(BADCODE, "{}", code::RULE) };
    if call.settings.mint.is_reserved(code) {
        refuse!(BADCODE, "{} is in shorten.reserved; choose another code", quote(code));
    }
    Ok(code)
}

pub fn check_is_reachable(call: &Call, code: &[u8]) -> Result<()> {
    let Some(base) = call.settings.urls.bases.other_over(call.keyspace.scope.namespace(), code)
    else {
        return Ok(());
    };
    refuse!(BADCODE, "{} would fall under {base}, the base-url of another namespace", quote(code))
}

/// Stores `content`, which means `fields`. Returns false if the code has that link already.
pub fn create(
    call: &mut Call,
    code: &[u8],
    fields: &LinkFields,
    content: &NewValue,
) -> Result<bool> {
    let options = call.options;
    let is_repeat = |key: &Key| check_is_repeat(key, code, fields, &options);
    Ok(links::create(&mut call.keyspace, code, content, is_repeat)?.transpose()?.is_none())
}

/// Refuses what [`create`] would refuse because of the code's key.
pub fn check_is_free_or_same(call: &mut Call, code: &[u8], fields: &LinkFields) -> Result<()> {
    let options = call.options;
    let key = call.keyspace.write(call.key)?;
    if key.kind() == KeyType::Missing {
        Ok(())
    } else {
        check_is_repeat(&key, code, fields, &options)
    }
}

fn check_is_repeat(key: &Key, code: &[u8], asked: &LinkFields, options: &Options) -> Result<()> {
    let must_be_new = options.has(Nx);
    let url = asked.url.unwrap_or_default();
    let is_same =
        |link: &StoredLink| link.url() == url && link.is_retired() == options.has(Retired);
    let obstacle = match StoredLink::of(key) {
        Some(link) if is_same(&link) && !must_be_new => match asked.id {
            Some(id) if link.field(Field::Id) != Some(id) => "is in use without that id",
            // A retired code leads nowhere, whatever its rules.
            _ if link.is_retired() => return Ok(()),
            _ => match differences(&link, asked, options).join(", ") {
                names if names.is_empty() => return Ok(()),
                names => &format!(
                    "leads to that URL, but differs in {names}; choose another, or change it with SHORTEN.EDIT"
                ),
            },
        },
        Some(link) if link.condition() == Condition::Damaged => {
            "has a damaged link; choose another, or free it with SHORTEN.DEL PURGE"
        }
        Some(link) if link.is_retired() => {
            "is retired; choose another, or free it with SHORTEN.DEL PURGE"
        }
        Some(_) if must_be_new => "is in use; choose another",
        Some(link) if link.url() == url => "is in use; retire it with SHORTEN.DEL",
        Some(_) => "leads elsewhere; choose another",
        None => "names a key that is not a link; choose another",
    };
    refuse!(TAKEN, "the code {} {obstacle}", quote(code))
}

/// The keywords in which `link` is not what was asked for, title and tags aside.
fn differences(link: &StoredLink, asked: &LinkFields, options: &Options) -> Vec<&'static str> {
    let differs = |rule: Rule| match options.first_of(rule.keywords()) {
        // A retry counts from a later moment.
        Some(Ex | Px) => link.rule(rule).is_none(),
        // And has another salt.
        _ if rule == Rule::Password => !password::is_set_by(link.password_hash(), options),
        _ => link.rule(rule).as_ref() != asked.rules.get(rule),
    };
    let keyword = |rule: Rule| options.first_of(rule.keywords()).unwrap_or(rule.keywords()[0]);
    let rules = Rule::ALL.iter().copied().filter(|&rule| !rule.only_describes() && differs(rule));
    let state = (link.state() != asked.state).then_some(Disabled);
    state.into_iter().chain(rules.map(keyword)).map(Keyword::token).collect()
}
