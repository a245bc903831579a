//! From the cells of a row to the options that set its rules.

use redis::{Cmd, ToRedisArgs};
use shorten_core::arguments::Keyword;
use shorten_core::link::{Form, Rule};

use super::cells::{Cells, Reason};
use super::dates::Dates;

/// A row without a code gets one from these words, so their order must never change.
pub fn add_all(
    options: &mut Cmd,
    cells: &Cells,
    dates: &Dates,
    expires_ms: Option<i64>,
) -> Result<(), Reason> {
    let others = Rule::ALL.iter().copied().filter(|&rule| rule != Rule::NotBefore);
    for rule in [Rule::NotBefore].into_iter().chain(others) {
        let keyword = rule.keywords()[0];
        match rule.form() {
            Form::KeyExpiry => add(options, Keyword::PxAt, expires_ms),
            Form::Time => {
                let time_ms = cells.parse(rule, |text| dates.read(text))?;
                add(options, keyword, time_ms.map(|millis| millis / 1000));
            }
            Form::Count => add(options, keyword, cells.count(rule)?),
            Form::Text => {
                add(options, keyword, Some(cells.exact_text(rule)).filter(|text| !text.is_empty()));
            }
            Form::List => add(options, keyword, cells.list(rule)),
        }
    }
    Ok(())
}

fn add(options: &mut Cmd, keyword: Keyword, values: impl IntoIterator<Item: ToRedisArgs>) {
    for value in values {
        options.arg(keyword.token()).arg(value);
    }
}
