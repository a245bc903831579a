//! Cells that may restrict a link by what they hold, although their column's name does not say so.

use super::dates::DateParser;
use crate::import::cells::{Cells, Reason};
use crate::import::columns::{may_count_uses, may_schedule};
use crate::text::terminal::quoted;

/// A larger number is a time or an id.
const MOST_USES: f64 = 1e8;

pub fn future_time(cells: &Cells, dates: &DateParser) -> Option<Reason> {
    let (name, _) = cells.unknown().find(|(name, cell)| {
        dates.may_be_future(cell) && may_schedule(name, cell.parse::<f64>().is_ok())
    })?;
    Some(format!("perhaps restricted by the future time in {}", quoted(name)))
}

pub fn uses(cells: &Cells) -> Option<Reason> {
    let is_count = |cell: &str| {
        let digits = cell.replace([',', ' ', '\''], "");
        digits.parse().is_ok_and(|number| (1.0..MOST_USES).contains(&number))
    };
    let (name, _) = cells.unknown().find(|(name, cell)| may_count_uses(name, is_count(cell)))?;
    Some(format!("limited in its visits, and {} may say how many are used", quoted(name)))
}
