//! A row's other destinations, for some devices or countries.

use std::collections::BTreeMap;

use serde::Deserialize;
use shorten_core::link::{MAX_TARGETS, Rule};

use crate::import::cells::{Cells, Reason};
use crate::import::columns::Field;

const DEVICES: [(Field, &str); 3] = [
    (Field::Ios, "device:ios"),
    (Field::Android, "device:android"),
    (Field::Desktop, "device:desktop"),
];

#[derive(Deserialize)]
pub struct RowTarget {
    pub condition: String,
    pub url: String,
}

/// The targets in the order in which they are tried, or why they cannot be kept.
pub fn read(cells: &Cells, warnings: &mut Vec<String>) -> Result<Vec<RowTarget>, Reason> {
    let listed = cells.parse(Rule::Targets, |text| {
        serde_json::from_str(text).map_err(|_| "is not a list of conditions with their URLs")
    });
    let mut targets: Vec<RowTarget> = listed?.unwrap_or_default();
    for (field, condition) in DEVICES {
        // A report may count the visits of each device under the same names.
        let url = cells.parse(field, |text| {
            if text.contains([':', '/']) { Ok(text.to_owned()) } else { Err("is no URL") }
        });
        match url {
            Ok(url) => {
                targets.extend(url.map(|url| RowTarget { condition: condition.into(), url }))
            }
            Err(reason) => warnings.push(format!("leaving out a cell: {reason}")),
        }
    }
    if cells.is_set(Field::Countries) && cells.text(Field::Countries) != "[]" {
        let by_country = cells.parse(Field::Countries, countries)?.unwrap_or_default();
        let target = |(country, url)| RowTarget { condition: format!("country:{country}"), url };
        targets.extend(by_country.into_iter().map(target));
    }
    match targets.len() {
        ..=MAX_TARGETS => Ok(targets),
        count => Err(format!("it has {count} targets, and a link takes {MAX_TARGETS}")),
    }
}

fn countries(text: &str) -> Result<BTreeMap<String, String>, &'static str> {
    let fits = |(country, url): (&String, &String)| {
        country.len() == 2
            && country.bytes().all(|it| it.is_ascii_alphabetic())
            && url.contains(':')
    };
    let by_country = serde_json::from_str::<BTreeMap<String, String>>(text).ok();
    by_country.filter(|all| all.iter().all(fits)).ok_or("is not a URL for each country")
}
