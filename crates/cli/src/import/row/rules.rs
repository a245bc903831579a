//! From the cells of a row to the options that set its rules.

use redis::{Cmd, ToRedisArgs};
use shorten_core::arguments::Keyword;
use shorten_core::link::Rule;

use super::dates::DateParser;
use super::details::Details;
use super::hints;
use super::targets::{self, RowTarget};
use crate::import::cells::{Cells, Reason, yes_or_no};
use crate::import::columns::{Column, Dialect, Field, means_no_rule};

/// The rules that decide who gets through, and where to.
pub struct RowRules<'a> {
    pub expires_ms: Option<i64>,
    not_before_ms: Option<i64>,
    not_after_ms: Option<i64>,
    pub max_visits: Option<i64>,
    fallback: Option<&'a str>,
    /// Or why they cannot be kept.
    targets: Result<Vec<RowTarget>, Reason>,
    ignores_case: bool,
    is_exact: bool,
    password_hash: Option<&'a str>,
}

impl<'a> RowRules<'a> {
    pub fn read(
        cells: &Cells<'a>,
        dates: &DateParser,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Reason> {
        let filled =
            |text: &'a str| Some(text).filter(|text| !text.is_empty() && !means_no_rule(text));
        let mut rules = Self {
            expires_ms: time_ms(cells, Rule::Expiry, dates)?,
            not_before_ms: time_ms(cells, Rule::NotBefore, dates)?,
            not_after_ms: time_ms(cells, Rule::NotAfter, dates)?,
            max_visits: max_visits(cells)?,
            fallback: filled(cells.text(Rule::Fallback)),
            targets: targets::read(cells, warnings),
            ignores_case: cells.parse(Rule::NoCase, yes_or_no)?.unwrap_or(false),
            is_exact: cells.parse(Rule::Exact, yes_or_no)?.unwrap_or(false),
            password_hash: Some(cells.text(Rule::Password)).filter(|hash| !hash.is_empty()),
        };
        if let (Err(reason), true) = (&rules.targets, cells.columns.is_own_export()) {
            return Err(reason.clone());
        }
        // A link that leads elsewhere after its time has ended, but is not gone.
        if let Some(url) = filled(cells.text(Field::AfterExpiry)) {
            rules.not_after_ms = earlier(rules.not_after_ms, rules.expires_ms.take());
            if rules.not_after_ms.or(rules.max_visits).is_some() {
                rules.fallback.get_or_insert(url);
            }
        }
        rules.expires_ms = earlier(rules.expires_ms, time_ms(cells, Field::Removal, dates)?);
        Ok(rules)
    }

    /// Why these rules would let in someone whom the source turned away.
    pub fn unenforceable_restriction(&self, cells: &Cells, visits: Option<i64>) -> Option<Reason> {
        let status = cells.text(Field::Status).to_lowercase();
        let status_follows = match status.as_str() {
            "pending" => self.not_before_ms.is_some(),
            "ended" => self.not_after_ms.is_some(),
            "exhausted" => self.max_visits.is_some_and(|limit| visits >= Some(limit)),
            _ => true,
        };
        // Short.io's list of links has their limits, but not their visits.
        let lacks_visits = visits.is_none()
            || cells.columns.dialect == Dialect::ShortIo && cells.text(Field::Visits).is_empty();
        if let Err(reason) = &self.targets {
            Some(format!("targeted in a way that cannot be kept ({reason})"))
        } else if self.max_visits.is_some() && lacks_visits {
            Some("limited in its visits, of which an unknown number is used".into())
        } else if !status_follows {
            Some(format!("{status}, for a cause that the row does not give"))
        } else if self.max_visits.is_some() && cells.text(Field::Visits).is_empty() {
            hints::uses(cells)
        } else {
            None
        }
    }

    /// The same without the fallback and the targets, if there are any.
    pub fn without_urls(&self) -> Option<Self> {
        self.have_urls().then(|| Self { fallback: None, targets: Ok(Vec::new()), ..*self })
    }

    fn have_urls(&self) -> bool {
        self.fallback.is_some() || self.targets.iter().flatten().next().is_some()
    }

    /// A row without a code gets one from these words, so their order must never change.
    pub fn add_to(&self, options: &mut Cmd, details: &Details) {
        let seconds = |time_ms: Option<i64>| time_ms.map(|millis| millis / 1000);
        match details.created_us {
            Some(exact) => add(options, Keyword::CreatedUs, Some(exact)),
            None => add(options, Keyword::Created, seconds(details.created_ms)),
        }
        add(options, Keyword::Creator, Some(details.creator).filter(|it| !it.is_empty()));
        let others = Rule::ALL.iter().copied().filter(|&rule| rule != Rule::NotBefore);
        for rule in [Rule::NotBefore].into_iter().chain(others) {
            let keyword = rule.keywords()[0];
            match rule {
                Rule::Expiry => add(options, Keyword::PxAt, self.expires_ms),
                Rule::NotBefore => add(options, keyword, seconds(self.not_before_ms)),
                Rule::MaxVisits => add(options, keyword, self.max_visits),
                Rule::Title => {
                    add(options, keyword, Some(details.title).filter(|it| !it.is_empty()))
                }
                Rule::Tags => add(options, keyword, &details.tags),
                Rule::NotAfter => add(options, keyword, seconds(self.not_after_ms)),
                Rule::Fallback => add(options, keyword, self.fallback),
                Rule::NoCase => _ = options.arg(self.ignores_case.then_some(keyword.token())),
                Rule::Exact => _ = options.arg(self.is_exact.then_some(keyword.token())),
                Rule::Password => add(options, Keyword::PasswordHash, self.password_hash),
                Rule::Targets => {
                    let targets = self.targets.iter().flatten();
                    add(options, keyword, targets.map(|target| (&target.condition, &target.url)));
                }
            }
        }
    }

    pub fn restrict(&self) -> bool {
        let numbers = [self.expires_ms, self.not_before_ms, self.not_after_ms, self.max_visits];
        numbers.iter().any(Option::is_some)
            || self.have_urls()
            || self.ignores_case
            || self.is_exact
            || self.password_hash.is_some()
    }
}

/// A `clicks_limit` of 0 is no limit. A `maxVisits` of 0 may as well allow nobody, and is refused.
fn max_visits(cells: &Cells) -> Result<Option<i64>, Reason> {
    let is_off = means_no_rule(cells.text(Rule::MaxVisits))
        && cells.columns.as_first_released().place(Rule::MaxVisits).is_none();
    if is_off { Ok(None) } else { cells.count(Rule::MaxVisits) }
}

fn time_ms(cells: &Cells, column: impl Column, dates: &DateParser) -> Result<Option<i64>, Reason> {
    cells.parse(column, |text| dates.read(text)).map(Option::flatten)
}

fn earlier(one: Option<i64>, other: Option<i64>) -> Option<i64> {
    one.into_iter().chain(other).min()
}

fn add(options: &mut Cmd, keyword: Keyword, values: impl IntoIterator<Item: ToRedisArgs>) {
    for value in values {
        options.arg(keyword.token()).arg(value);
    }
}
