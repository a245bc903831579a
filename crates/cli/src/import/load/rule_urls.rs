//! Only the server knows which URLs it takes. If it refuses a fallback or a target from another
//! shortener, the link is sent again without them, and disabled. If it refuses the host of a link
//! from our own export, that is sent again without the check.

use shorten_core::arguments::Keyword;

use super::Loader;
use crate::connection::{QueryResult, RedisFailure};
use crate::import::entry::{HostCheck, ImportLink, LinkResult};

pub async fn send_with_retry(
    loader: &Loader,
    mut links: Vec<&mut ImportLink>,
) -> QueryResult<Vec<LinkResult>> {
    let mut answers = loader.answer(links.iter().map(|link| &**link).collect()).await?;
    let mut again = Vec::new();
    for (link, answer) in links.iter_mut().zip(&mut answers) {
        let is_denied = answer.0.as_ref().is_err_and(|it| it.is_one_of(&["DENIED", "BADCODE"]));
        if is_denied && link.host_check == HostCheck::MayBeWaived {
            link.waive_host_check();
            again.push((&**link, answer));
        } else if let Err(failure) = &answer.0
            && let Some(without_rule_urls) =
                link.without_rule_urls.take_if(|_| is_about_rule_url(failure))
        {
            let lost = format!("given a fallback or targets, which are left out ({failure})");
            link.command = without_rule_urls;
            link.disabled_reason = Some(match link.disabled_reason.take() {
                Some(reason) => format!("{reason} and {lost}"),
                None => lost,
            });
            again.push((&**link, answer));
        }
    }
    if !again.is_empty() {
        let replies = loader.answer(again.iter().map(|(link, _)| *link).collect()).await?;
        for ((_, answer), reply) in again.into_iter().zip(replies) {
            *answer = reply;
        }
    }
    Ok(answers)
}

fn is_about_rule_url(failure: &RedisFailure) -> bool {
    matches!(failure.refused_option(), Some(Keyword::Fallback | Keyword::Target))
}
