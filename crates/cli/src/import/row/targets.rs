//! A row's other destinations, for some devices, countries or shares of its visitors.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use shorten_core::link::Rule;

use super::rules::time;
use crate::import::entry::{ImportAction, ImportLink, Reason};
use crate::import::layout::{Cells, Field};
use crate::import::values::{self, DateParser, is_set};
use crate::links::rule_inputs::{RuleInput, Target};
use crate::links::time::now_ms;

const DEVICES: [(Field, &str); 3] = [
    (Field::Ios, "device:ios"),
    (Field::Android, "device:android"),
    (Field::Desktop, "device:desktop"),
];

#[derive(Deserialize)]
struct Split {
    url: String,
    #[serde(alias = "percentage")]
    percent: u64,
}

/// In the order in which the sources try them.
pub fn add(
    cells: &Cells,
    dates: &DateParser,
    link: &mut ImportLink,
    notes: &mut Vec<ImportAction>,
) -> Result<(), Reason> {
    let mut targets: Vec<Target> =
        json(cells, Field::Targets, "is not a list of conditions with their URLs")?;
    for (field, condition) in DEVICES {
        // A report may count the visits of each device under the same names.
        match cells
            .parse(field, |it| it.contains([':', '/']).then(|| it.to_owned()).ok_or("is no URL"))
        {
            Ok(url) => targets.extend(url.map(|url| Target { condition: condition.into(), url })),
            Err(reason) => notes.push(ImportAction::Note(format!("leaving out a cell: {reason}"))),
        }
    }
    let by_country: BTreeMap<String, String> =
        json(cells, Field::Geo, "is not a URL for each country")?;
    targets.extend(
        by_country
            .into_iter()
            .map(|(country, url)| Target { condition: format!("country:{country}"), url }),
    );

    let mut splits: Vec<Split> =
        json(cells, Field::Splits, "is not a list of URLs with their percentages")?;
    if splits.is_empty() && is_set(cells.text(Field::SplitUrl)) {
        let percent = cells.parse(Field::SplitPercent, values::count)?.unwrap_or(50);
        splits.push(Split { url: cells.text(Field::SplitUrl).into(), percent });
    }
    if cells.get(Field::SplitsEnd).is_some() && !splits.is_empty() {
        if time(cells, Field::SplitsEnd, dates)? > Some(now_ms()) {
            link.remark =
                Some("is in an A/B test, which here runs until you clear its targets".into());
        } else {
            splits.clear();
        }
    }
    let shares = splits.into_iter().filter(|split| split.percent > 0);
    targets.extend(
        shares.map(|Split { url, percent }| Target { condition: format!("share:{percent}"), url }),
    );
    link.draft.rules.set(Rule::Targets, Some(RuleInput::Targets(targets)));
    Ok(())
}

fn json<T: DeserializeOwned + Default>(
    cells: &Cells,
    field: Field,
    fault: &'static str,
) -> Result<T, Reason> {
    let read = |text: &str| {
        if is_set(text) { serde_json::from_str(text).map_err(|_| fault) } else { Ok(T::default()) }
    };
    Ok(cells.parse(field, read)?.unwrap_or_default())
}
