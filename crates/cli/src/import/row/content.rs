//! All that a row says about its link, but for the code.

use redis::Cmd;
use shorten_core::key::encoding::DIGITS;

use super::dates::DateParser;
use super::details::Details;
use super::hints;
use super::rules::RowRules;
use super::state::RowState;
use crate::import::cells::{Cells, Reason, yes_or_no};
use crate::import::columns::{Dialect, Field};
use crate::import::entry::{self, HostCheck, ImportLink, words};
use crate::links::namespace;

pub struct RowContent<'a> {
    pub url: &'a str,
    pub state: RowState,
    pub visits: i64,
    pub rules: RowRules<'a>,
    pub warnings: Vec<String>,
    is_owned: bool,
    is_backup: bool,
    statistics: Option<Vec<u8>>,
    lacks_known_creation: bool,
    /// The options of SHORTEN.RESTORE that make a link an owned one, but for its state.
    options: Cmd,
    /// The same for [`ImportLink::without_rule_urls`].
    options_without_rule_urls: Option<Cmd>,
}

impl<'a> RowContent<'a> {
    /// A column that the first release ignored may close the link, but never costs it.
    pub fn read(cells: &Cells<'a>, dates: &DateParser) -> Result<Self, Reason> {
        Self::read_strictly(cells, dates).or_else(|fault| {
            match Self::as_first_released(cells, dates) {
                Ok(released) if !cells.columns.is_own_export() => {
                    let reason = format!("restricted in a way that cannot be read ({fault})");
                    Ok(Self { state: released.state.or_locked(Some(reason)), ..released })
                }
                _ => Err(fault),
            }
        })
    }

    pub fn as_first_released(cells: &Cells<'a>, dates: &DateParser) -> Result<Self, Reason> {
        Self::read_strictly(&Cells { columns: cells.columns.as_first_released(), ..*cells }, dates)
    }

    fn read_strictly(cells: &Cells<'a>, dates: &DateParser) -> Result<Self, Reason> {
        let url = cells.text(Field::Url);
        let state = RowState::read(cells);
        let is_erased = cells.columns.is_own_export() && state == Ok(RowState::Retired);
        if url.is_empty() && !is_erased {
            return Err("the row has no destination URL".into());
        }
        if cells.columns.dialect == Dialect::Golink && url.contains("{{") {
            return Err("the destination is a template, which only golink can fill in".into());
        }
        let mut state = state?;
        let mut warnings = Vec::new();
        let mut rules = RowRules::read(cells, dates, &mut warnings)?;
        let is_backup = cells.columns.is_own_export();
        rules.expires_ms.take_if(|_| state == RowState::Retired && !is_backup);
        let details = Details::read(cells, dates, &mut warnings);
        if !cells.columns.is_of_first_release {
            let unenforceable_restriction = rules.unenforceable_restriction(cells, details.visits);
            state = state
                .or_locked(unenforceable_restriction.or_else(|| hints::future_time(cells, dates)));
        }

        let mut options = Cmd::with_capacity(12, 128);
        rules.add_to(&mut options, &details);
        let spare_rules = rules.without_urls().filter(|_| !cells.columns.is_own_export());
        let options_without_rule_urls = spare_rules.map(|rules| {
            let mut options = Cmd::new();
            rules.add_to(&mut options, &details);
            options.arg(if state == RowState::Retired { "RETIRED" } else { "DISABLED" }).take()
        });
        let hex_id =
            cells.parse(Field::HexId, |text| hex::decode(text).map_err(|_| "is not hex"))?;
        let id = hex_id.unwrap_or_else(|| cells.exact_text(Field::Id).into());
        if !id.is_empty() {
            options.arg("ID").arg(id);
        }
        let is_owned = cells.parse(Field::Owned, yes_or_no)?;
        let is_shared = cells.parse(Field::Shared, yes_or_no)?.unwrap_or(false);
        let is_retired = state == RowState::Retired;
        options.arg((is_shared && is_owned == Some(true) && !is_retired).then_some("SHARED"));
        Ok(Self {
            url,
            state,
            is_backup,
            statistics: details.statistics.filter(|_| !is_retired),
            visits: details.visits.unwrap_or(0),
            rules,
            warnings,
            is_owned: is_owned.unwrap_or(true),
            // In an export, which says what is owned, no creation time means that none is known.
            lacks_known_creation: is_owned.is_some() && details.created_ms.is_none(),
            options,
            options_without_rule_urls,
        })
    }

    pub fn bytes(&self) -> usize {
        let texts = self.words().chain([self.url.as_bytes()]).chain(self.statistics.as_deref());
        texts.map(<[u8]>::len).sum()
    }

    fn is_plain(&self) -> bool {
        !self.is_owned && self.state == RowState::Open && words(&self.options).next().is_none()
    }

    fn words(&self) -> impl Iterator<Item = &[u8]> {
        let state = match self.state {
            RowState::Open => None,
            RowState::Disabled | RowState::Locked(_) => Some("DISABLED"),
            RowState::Retired => Some("RETIRED"),
        };
        let created = (self.lacks_known_creation && !self.is_plain()).then_some(["CREATED", "0"]);
        let last = state.into_iter().chain(created.into_iter().flatten());
        words(&self.options).chain(last.map(str::as_bytes))
    }

    pub fn under(&self, code: String, namespace: String, visits: i64) -> ImportLink {
        let alias = |options: &mut dyn Iterator<Item = &[u8]>| {
            let mut words = Cmd::with_capacity(16, 160);
            options.for_each(|word| _ = words.arg(word));
            words.arg((visits > 0).then_some(("VISITS", visits)));
            words.arg(self.statistics.as_ref().map(|dump| ("STATS", dump)));
            words.arg(self.is_plain().then_some("PLAIN")).arg(namespace::option(&namespace));
            entry::command(&code, self.url, &words, self.is_backup)
        };
        let command = alias(&mut self.words());
        let without_rule_urls =
            self.options_without_rule_urls.as_ref().map(|options| alias(&mut words(options)));
        ImportLink { without_rule_urls, ..self.link(command, Some(code), namespace) }
    }

    /// Every run must arrive at the same code, or it would make a second link. So the code comes
    /// from `released`, which is what the first release read in the same row.
    pub fn under_new_code(
        &mut self,
        released: &Self,
        namespace: String,
    ) -> Result<ImportLink, Reason> {
        if released.rules.max_visits.is_some() {
            return Err("a link with a visit limit needs a code in the file".into());
        }
        // Anyone could compute the code, and use up the visits.
        let limited =
            self.rules.max_visits.map(|_| "limited in its visits, but has no code".into());
        self.state = self.state.clone().or_locked(limited);
        let was_bare = released.visits == 0 && released.words().next().is_none();
        let link = if was_bare && self.state == RowState::Open && !self.rules.restrict() {
            let mut command = namespace::command("SHORTEN", self.url, &namespace);
            command.arg("DEDUPE");
            self.link(command, None, namespace)
        } else {
            // SHORTEN would give a link with rules a random code.
            let source = if was_bare { &*self } else { released };
            self.under(source.derived_code(), namespace, self.visits)
        };
        Ok(ImportLink {
            has_new_code: true,
            may_have_open_copy: was_bare && link.code.is_some(),
            ..link
        })
    }

    fn derived_code(&self) -> String {
        let parts: Vec<&[u8]> = [self.url.as_bytes()].into_iter().chain(self.words()).collect();
        let hash = murmur3::murmur3_x64_128_of_slice(&parts.join(&0), 0);
        let digit = |place| char::from(DIGITS[(hash / 62_u128.pow(place) % 62) as usize]);
        (0..10).map(digit).collect()
    }

    fn link(&self, command: Cmd, code: Option<String>, namespace: String) -> ImportLink {
        let has_code = code.is_some();
        ImportLink {
            command,
            namespace,
            code,
            url: self.url.to_owned(),
            without_rule_urls: None,
            has_new_code: false,
            may_have_open_copy: false,
            is_retired: self.state == RowState::Retired,
            host_check: if self.is_backup && has_code {
                HostCheck::MayBeWaived
            } else {
                HostCheck::Strict
            },
            disabled_reason: match &self.state {
                RowState::Locked(reason) => Some(reason.clone()),
                _ => None,
            },
        }
    }
}
