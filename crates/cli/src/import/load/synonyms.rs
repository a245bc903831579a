//! Rows whose destination is another of our short links. The server takes no such loop, so they lead
//! where that link does. They come last, because it may be further down in the file.

use anyhow::{Context, Result};
use shorten_core::key::code;
use shorten_core::link::{Rule, Status};

use super::{Loader, report_link, stopped_at};
use crate::connection::QueryResult;
use crate::import::entry::{ImportLink, Origin};
use crate::import::report::Report;
use crate::links::draft::LinkDraft;
use crate::links::link::{LinkInfo, ShortLink};
use crate::links::namespace;
use crate::links::rule_inputs::RuleInputs;
use crate::text::terminal::quoted;

/// No more wait in memory.
pub const MOST_SYNONYMS: usize = 50_000;
/// A synonym may name another.
const LONGEST_CHAIN: usize = 5;

pub struct Synonym {
    pub origin: Origin,
    pub link: Box<ImportLink>,
    /// The base URL that its destination is under.
    pub base: String,
}

impl Loader {
    pub(super) async fn load_synonyms(
        &self,
        mut waiting: Vec<Synonym>,
        report: &mut Report,
    ) -> Result<()> {
        for _ in 0..LONGEST_CHAIN {
            let before = waiting.len();
            for mut synonym in std::mem::take(&mut waiting) {
                let Synonym { origin, link, base } = &mut synonym;
                let (draft, codes) = (&link.draft, spellings(&link.draft.url, base));
                let original =
                    self.original(draft, base, &codes).await.with_context(|| stopped_at(origin))?;
                let claims = self
                    .claims
                    .as_ref()
                    .filter(|it| codes.iter().any(|code| it.has(&draft.namespace, code)));
                let answers = match (original, claims) {
                    (Some(original), _) => {
                        lead_like(link, &original);
                        self.answer(&[&link.draft]).await.with_context(|| stopped_at(origin))?
                    }
                    // A dry run has not written the original.
                    (None, Some(claims)) => {
                        vec![(claims.claim(draft).map(|()| String::new()), None)]
                    }
                    (None, None) => {
                        waiting.push(synonym);
                        continue;
                    }
                };
                answers.into_iter().try_for_each(|it| report_link(report, origin, link, it))?;
            }
            if waiting.len() == before {
                break;
            }
        }
        for Synonym { origin, link, .. } in waiting {
            let reason =
                "its destination is a short URL of ours, of no link that it could copy yet";
            report.refused(&origin, link.draft.code(), reason);
        }
        Ok(())
    }

    /// The base URL may be another namespace's.
    async fn original(
        &self,
        draft: &LinkDraft,
        base: &str,
        codes: &[String],
    ) -> QueryResult<Option<LinkInfo>> {
        for (code, is_respelled) in codes.iter().zip([false, true]) {
            let mut request = namespace::command("SHORTEN.INFO", code, &draft.namespace);
            let found: Option<LinkInfo> =
                self.redis.query(request.arg(&["FULL", "WITHHASH"])).await?;
            if let Some(found) =
                found.filter(|it| !is_respelled || it.rules.get(Rule::NoCase).is_some())
            {
                let is_there = found.short_url == Some(format!("{base}{code}"));
                return Ok(Some(found).filter(|it| is_there && it.status != Status::Deleted));
            }
        }
        Ok(None)
    }
}

/// The code in `url`, and the same in lower case. A URL with a query is no synonym.
fn spellings(url: &str, base: &str) -> Vec<String> {
    let (path, prefix) = (ShortLink::split(url).path(), ShortLink::split(base).path());
    let code = path.strip_prefix(&prefix).unwrap_or_default().trim_start_matches('/');
    let is_code = code::is_valid(code.as_bytes()) && !url.contains(['?', '#']);
    if is_code { vec![code.into(), code.to_lowercase()] } else { Vec::new() }
}

/// It must let nobody through whom `original` turns away.
fn lead_like(link: &mut ImportLink, original: &LinkInfo) {
    let name = quoted(&original.code);
    link.draft.url = String::from_utf8_lossy(&original.url).into();
    link.remark = Some(format!("leads where {name} does"));
    let mut is_alike = original.status_without_blocking() != Status::Disabled;
    for (rule, input) in
        RuleInputs::of(&original.rules).deciding().filter(|(rule, _)| *rule != Rule::NoCase)
    {
        // Two links cannot share one visit limit.
        is_alike &=
            rule != Rule::MaxVisits && link.draft.rules.get(rule).is_none_or(|own| own == input);
        link.draft.rules.set(rule, Some(input.clone()));
    }
    if !is_alike {
        link.close(format!("another name for {name}, which is disabled or restricted"));
    }
}
