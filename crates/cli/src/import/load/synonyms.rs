//! Rows whose destination is another of our short links. The server takes no such loop, so they lead
//! where that link does. They come last, because it may be further down in the file.

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;
use shorten_core::key::code;
use shorten_core::link::{Rule, Status};

use super::{Loader, report_link, stopped_at};
use crate::connection::{QueryResult, RedisFailure};
use crate::import::entry::{ImportLink, Origin};
use crate::import::report::Report;
use crate::links::draft::LinkDraft;
use crate::links::link::{LinkInfo, ShortLink};
use crate::links::namespace;
use crate::links::rule_inputs::RuleInputs;
use crate::text::terminal::quoted;

/// No more wait in memory.
pub const MOST_SYNONYMS: usize = 10_000;
/// A synonym may name another.
const LONGEST_CHAIN: usize = 5;
const MOST_BASE_SEGMENTS: usize = 8;

pub struct Synonym {
    pub origin: Origin,
    pub link: Box<ImportLink>,
    pub refusal: RedisFailure,
}

impl Loader {
    pub(super) async fn load_synonyms(
        &self,
        mut waiting: Vec<Synonym>,
        report: &mut Report,
    ) -> Result<()> {
        for _ in 0..LONGEST_CHAIN {
            for mut synonym in std::mem::take(&mut waiting) {
                let Synonym { origin, link, .. } = &mut synonym;
                let (draft, codes) = (&link.draft, possible_codes(&link.draft.url));
                let original =
                    self.original(draft, &codes).await.with_context(|| stopped_at(origin))?;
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
        }
        for Synonym { origin, link, refusal } in waiting {
            report.refused(&origin, link.draft.code(), &refusal.to_string());
        }
        Ok(())
    }

    /// The link of the same namespace that has the destination as its short URL.
    async fn original(&self, draft: &LinkDraft, codes: &[String]) -> QueryResult<Option<LinkInfo>> {
        let place = |url: &str| {
            url.split_once("://").map(|(_, rest)| rest.trim_end_matches('/').to_lowercase())
        };
        for code in codes {
            let mut request = namespace::command("SHORTEN.INFO", code, &draft.namespace);
            let found: Option<LinkInfo> =
                self.redis.query(request.arg(&["FULL", "WITHHASH"])).await?;
            let is_original = |it: &LinkInfo| {
                it.short_url.as_deref().and_then(place)
                    == place(&percent_decode_str(&draft.url).decode_utf8_lossy())
                    && (ShortLink::split(&draft.url).path().ends_with(code)
                        || it.rules.get(Rule::NoCase).is_some())
            };
            if found.as_ref().is_some_and(is_original) {
                return Ok(found.filter(|it| it.status != Status::Deleted));
            }
        }
        Ok(None)
    }
}

/// The base URL may have a path. A URL with a query is no synonym.
fn possible_codes(url: &str) -> Vec<String> {
    let path = if url.contains(['?', '#']) { String::new() } else { ShortLink::split(url).path() };
    let starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    let spellings = starts
        .take(MOST_BASE_SEGMENTS)
        .flat_map(|at| [path[at..].into(), path[at..].to_lowercase()]);
    spellings.filter(|code: &String| code::is_valid(code.as_bytes())).collect()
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
