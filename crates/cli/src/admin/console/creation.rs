//! Making one link of a form, however often it is sent.

use shorten_core::link::{Rule, Status};

use super::form::{ID_PREFIX, LinkForm};
use crate::admin::links::{LinkService, NewLink};
use crate::admin::problem::AdminResult;
use crate::links::draft::Naming;
use crate::links::link::LinkInfo;
use crate::links::rule_inputs::RuleInputs;

/// How far Redis's clock may be behind ours.
const CLOCK_SLACK_SECONDS: u64 = 2;
/// The id or the alias of a try whose outcome is not known.
const TRIED: &str = "tried";

pub enum Creation {
    Done(String),
    /// A try that got no answer has made this link, and the form has been changed since.
    Earlier(String),
}

/// It leaves in `form` what the next try needs to know.
pub async fn create_once(
    links: &LinkService,
    link: &NewLink,
    form: &mut LinkForm,
) -> AdminResult<Creation> {
    let mut draft = link.draft(&links.namespace)?;
    let name = draft.code().or(link.id.as_deref()).unwrap_or_default().to_owned();
    let tried = form.fields.get(TRIED).to_owned();
    if !tried.is_empty() && tried != name {
        let earlier = made_by_form(links, &tried, form).await?;
        form.fields.set(TRIED, "");
        if let Some(earlier) = earlier {
            return Ok(Creation::Earlier(earlier.code));
        }
    }
    let outcome = match links.create(&draft).await {
        Err(refusal) if refusal.error == "TAKEN" && link.code.is_some() => {
            let is_same = |found: &LinkInfo| {
                let stored = RuleInputs::of(&found.rules);
                [Rule::Title, Rule::Tags].iter().all(|&it| stored.get(it) == draft.rules.get(it))
            };
            match made_by_form(links, &name, form).await? {
                // The module compares the rest.
                Some(found) if is_same(&found) => {
                    draft.naming = Naming::Code(name.clone());
                    links.create(&draft).await
                }
                Some(found) if tried == name => {
                    form.fields.set(TRIED, "");
                    return Ok(Creation::Earlier(found.code));
                }
                _ => Err(refusal),
            }
        }
        outcome => outcome,
    };
    match outcome.as_ref().map_err(|problem| &*problem.error) {
        Err("UNAVAILABLE") => form.fields.set(TRIED, name),
        Err("TAKEN") => form.renew_token(),
        _ => {}
    }
    outcome.map(Creation::Done)
}

/// The link of that id or alias, if this user has made it since the form was first shown.
async fn made_by_form(
    links: &LinkService,
    name: &str,
    form: &LinkForm,
) -> AdminResult<Option<LinkInfo>> {
    let has_id = name.starts_with(ID_PREFIX);
    let found = async {
        let code = if has_id { links.find(name).await? } else { name.into() };
        links.describe::<LinkInfo>(&code).await
    };
    let link = match found.await {
        Err(problem) if problem.status().is_server_error() => return Err(problem),
        found => found.ok(),
    };
    let shown = form.fields.get("shown").parse().unwrap_or(u64::MAX);
    let is_fresh = |link: &LinkInfo| {
        link.creator.as_deref().unwrap_or("default") == links.caller.name()
            && link.created.is_some_and(|created| created + CLOCK_SLACK_SECONDS >= shown)
    };
    let may_open = |link: &LinkInfo| matches!(link.status, Status::Active | Status::Pending);
    Ok(link.filter(|link| may_open(link) && (has_id || is_fresh(link))))
}
