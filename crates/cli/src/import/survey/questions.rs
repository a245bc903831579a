//! What is unclear about a file, each with the flags that would settle it.

use super::Survey;
use super::column::ColumnFacts;
use crate::import::layout::{Authority, Field, may_restrict};
use crate::import::options::FileOptions;
use crate::import::values::{DateParser, count, flag, is_set, is_url, status};
use crate::links::link::ShortLink;
use crate::text::terminal::quoted;

const IGNORE: &str = "--ignore ";
const DISABLE_IF: &str = "--disable-if ";

/// What a column may be, and the flags to choose from.
type Doubt = (&'static str, Vec<&'static str>);

impl Survey {
    pub fn questions(&self, FileOptions { flags, dates, .. }: &FileOptions) -> Vec<String> {
        let Some(source) = self.source.filter(|_| self.rows > 0) else { return Vec::new() };
        let names =
            Vec::from_iter(self.columns.iter().take(50).map(|it| quoted(&it.name))).join(", ");
        let mut questions = Vec::new();
        for absent in flags.names().filter(|name| !self.places.contains_key(*name)) {
            questions.push(format!("There is no column {}, only {names}.", quoted(absent)));
        }
        if let Some(hidden) = source.cannot_show.filter(|_| !flags.assume_open) {
            let name = source.name;
            questions.push(format!("This is {name}, which cannot show {hidden}, or add --assume-open if no link has any."));
        }
        if !self.is_export && self.column_of(Field::Url).is_none() {
            let with_urls = self.columns.iter().filter(|column| column.most(is_url));
            let choices =
                Vec::from_iter(with_urls.map(|it| with_name("--column url=", it))).join(" or ");
            let choices = if choices.is_empty() { "--column url=NAME" } else { &choices };
            let or_list = if self.places.contains_key("1") {
                ", or --list if each line is one URL"
            } else {
                ""
            };
            questions.push(format!(
                "None of {names} is known as a destination. Add {choices}{or_list}."
            ));
        }
        if let Some(column) = self.columns.iter().find(|column| column.has_ambiguous_date) {
            let (name, flags) = (quoted(&column.name), "--date-order dmy or --date-order mdy");
            questions.push(format!(
                "A date in {name} may start with the day or the month. Add {flags}."
            ));
        }
        for column in &self.columns {
            let doubt = self.about_name(column).or_else(|| self.about_unknown(column, dates));
            questions.extend(doubt.map(|(cause, choices)| ask(column, cause, &choices)));
        }
        questions
    }

    /// Of a column whose name seems clear.
    fn about_name(&self, column: &ColumnFacts) -> Option<Doubt> {
        let is_by_name = matches!(column.field, Some((_, Authority::UsualName(_))));
        let is_switch = matches!(column.field, Some((Field::Enabled, _)));
        let has_codes = is_by_name && self.codes_column().is_some_and(|it| it.name == column.name);
        let lacks_no = column.has_blanks && column.all(is_set);
        let is_status = |text: &str| matches!(text.parse(), Ok(200..=599));
        Some(if column.is_namesake {
            ("has the name of another, so remove one or say which is wrong", vec![IGNORE])
        } else if has_codes && column.all(is_status) {
            ("holds HTTP statuses, not codes", vec![IGNORE, as_codes(column)])
        } else if is_by_name && is_switch && lacks_no {
            ("has empty cells, which may mean no", vec!["--column enabled=", IGNORE])
        } else if has_codes && self.codes.repeat() {
            (
                "has one value for several URLs, so it may hold no codes",
                vec![IGNORE, as_codes(column)],
            )
        } else {
            return None;
        })
    }

    fn about_unknown(&self, column: &ColumnFacts, dates: &DateParser) -> Option<Doubt> {
        let may_be_destination = self.column_of(Field::Url).is_none() && column.most(is_url);
        Some(if !column.is_unknown {
            return None;
        } else if self.is_export {
            ("is not one of an export, and may need a newer release", vec![IGNORE])
        } else if let Some(readings) = restrictions(column, dates) {
            ("may restrict links", [readings, &[DISABLE_IF, IGNORE]].concat())
        } else if self.has_uncounted_limit && column.all(|text| count(text).is_ok()) {
            ("may say how much of each visit limit is used", vec!["--column visits=", IGNORE])
        } else if self.codes_column().is_none()
            && !may_be_destination
            && column.could_hold_codes(dates)
        {
            (
                "may hold the codes, without which each link gets a new one",
                vec![as_codes(column), IGNORE],
            )
        } else {
            return None;
        })
    }

    fn codes_column(&self) -> Option<&ColumnFacts> {
        let columns = [Field::Code, Field::Short].map(|field| self.column_of(field));
        columns.into_iter().flatten().find(|column| column.any(|_| true))
    }

    fn column_of(&self, field: Field) -> Option<&ColumnFacts> {
        self.columns.iter().find(|column| column.field.is_some_and(|(it, _)| it == field))
    }
}

/// If the column may restrict links, the fields that it could be.
fn restrictions(column: &ColumnFacts, dates: &DateParser) -> Option<&'static [&'static str]> {
    let are = |test: &dyn Fn(&str) -> bool| column.most(|text| !is_set(text) || test(text));
    let are_times = are(&|text| dates.latest(text).is_some());
    let is_suspect = column.any(is_set) && may_restrict(&column.name) || column.hides_restriction;
    Some(if column.all(|text| flag(text).is_ok()) {
        &["--column enabled="]
    } else if are_times && (is_suspect || column.has_future_time) {
        &["--column expires=", "--column notbefore="]
    } else if column.most(|text| status(text).is_ok()) {
        &["--column status="]
    } else if !is_suspect {
        return None;
    } else if are(&is_url) {
        &["--column ios=", "--column android=", "--column fallback="]
    } else if are(&|text| count(text).is_ok()) {
        &["--column maxvisits=", "--column password="]
    } else {
        &["--column password="]
    })
}

fn as_codes(column: &ColumnFacts) -> &'static str {
    let has_hosts = column.any(|text| !ShortLink::split(text).host.is_empty());
    if has_hosts { "--column short=" } else { "--column code=" }
}

fn ask(column: &ColumnFacts, cause: &str, flags: &[&str]) -> String {
    let choices = Vec::from_iter(flags.iter().map(|flag| with_name(flag, column)));
    format!("The column {} {cause}. Add {}.", quoted(&column.name), choices.join(" or "))
}

/// Ready to be pasted into a shell.
fn with_name(flag: &str, ColumnFacts { name, .. }: &ColumnFacts) -> String {
    let is_plain =
        !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "._-".contains(it));
    let word = if is_plain { name.clone() } else { format!("'{}'", name.replace('\'', r"'\''")) };
    // Otherwise it would be taken for another flag.
    let flag = if name.starts_with('-') && flag.ends_with(' ') {
        flag.replace(' ', "=")
    } else {
        flag.into()
    };
    flag + &word
}
