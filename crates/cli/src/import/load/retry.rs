//! The links that need a second command, because only the server's first answer tells what to send.

use shorten_core::link::Rule;

use super::{Answer, Loader, refused_rule};
use crate::connection::QueryResult;
use crate::import::entry::ImportLink;
use crate::links::draft::Naming;

impl Loader {
    pub(super) async fn answer_with_retry(
        &self,
        mut links: Vec<&mut ImportLink>,
    ) -> QueryResult<Vec<Answer>> {
        let mut answers =
            self.answer(&Vec::from_iter(links.iter().map(|link| &link.draft))).await?;
        let pairs = links.iter_mut().zip(&mut answers);
        let amended = pairs
            .filter_map(|(link, answer)| amend(link, &answer.0).then_some((&link.draft, answer)));
        let (again, places): (Vec<_>, Vec<_>) = amended.unzip();
        for (place, answer) in places.into_iter().zip(self.answer(&again).await?) {
            *place = answer;
        }
        Ok(answers)
    }
}

/// Returns whether to send the link again.
fn amend(link: &mut ImportLink, reply: &QueryResult<String>) -> bool {
    let draft = &mut link.draft;
    match (reply, &mut draft.history) {
        // A link of our own export keeps its code, even if the server would not make it today.
        (Err(failure), Some(history)) if link.is_backup => {
            history.is_exempt = failure.is_one_of(&["DENIED", "BADCODE", "BADURL"]);
            if failure.is_one_of(&["DENIED", "BADCODE"]) {
                link.remark = Some(
                    "arrives, but gets no clicks: the host lists or base URLs here refuse it"
                        .into(),
                );
            }
            history.is_exempt
        }
        // Another shortener's link keeps its code, even if a target is one like myapp://x.
        (Err(failure), _)
            if matches!(refused_rule(failure), Some(Rule::Fallback | Rule::Targets)) =>
        {
            draft.rules.set(Rule::Fallback, None);
            draft.rules.set(Rule::Targets, None);
            link.close(format!("given a fallback or targets, which are left out ({failure})"));
            true
        }
        // SHORTEN takes no visits. In a dry run, the link may have no code yet.
        (Ok(code), Some(history)) if draft.naming == Naming::Deduped && !code.is_empty() => {
            history.is_plain = true;
            draft.naming = Naming::Code(code.clone());
            true
        }
        _ => false,
    }
}
