//! The rows of the form that send some visitors elsewhere.

use isocountry::CountryCode;
use isolang::Language;
use shorten_core::link::{MAX_TARGETS, is_shadowed};

use super::{Faults, values};
use crate::admin::console::fields::Fields;
use crate::links::link::LinkInfo;
use crate::links::rule_inputs::Target;

const KIND: &str = "target-kind";
const VALUE: &str = "target-value";
const URL: &str = "target-url";
/// It is not in ISO 3166, but CDNs send it.
const KOSOVO: &str = "XK";

#[derive(Default, PartialEq)]
pub struct TargetRow {
    /// A whole condition for a device, and else what stands before the colon.
    pub kind: String,
    pub value: String,
    pub url: String,
}

pub fn show(link: &LinkInfo, fields: &mut Fields) {
    for (condition, url) in link.targets() {
        let (kind, value) = match condition.split_once(':') {
            Some((kind, value)) if !kind.eq_ignore_ascii_case("device") => (kind, value),
            _ => (&*condition, ""),
        };
        fields.add(KIND, kind.to_lowercase());
        fields.add(VALUE, value);
        fields.add(URL, url);
    }
}

/// Those that are filled in. One too many is enough for the module to refuse them.
pub fn rows(fields: &Fields) -> Vec<TargetRow> {
    let typed = fields.all(KIND).zip(fields.all(VALUE)).zip(fields.all(URL));
    typed
        .filter(|((kind, _), url)| !kind.is_empty() || !url.is_empty())
        .map(|((kind, value), url)| TargetRow {
            kind: kind.into(),
            value: value.into(),
            url: url.into(),
        })
        .take(MAX_TARGETS + 1)
        .collect()
}

/// A row's fault is under its field and place, like `target-url-0`.
pub fn checked(rows: &[TargetRow], faults: &mut Faults) -> Vec<Target> {
    let mut targets = Vec::<Target>::new();
    for (place, row) in rows.iter().enumerate() {
        let earlier = Vec::from_iter(targets.iter().map(|it| it.condition.as_bytes()));
        match row.check(&earlier) {
            Ok(condition) => targets.push(Target { condition, url: row.url.clone() }),
            Err((field, message)) => faults.add(&format!("{field}-{place}"), message),
        }
    }
    targets
}

impl TargetRow {
    /// Returns its condition, or the field at fault and what to say.
    fn check(&self, earlier: &[&[u8]]) -> Result<String, (&'static str, &'static str)> {
        let condition = match &*self.kind {
            "" => return Err((KIND, "Choose which visitors go to this address.")),
            "country" => country(&self.value).map(|code| format!("country:{code}")),
            "language" => language(&self.value).map(|tag| format!("language:{tag}")),
            "share" => percent(&self.value).map(|percent| format!("share:{percent}")),
            device => Ok(device.into()),
        };
        let condition = condition.map_err(|message| (VALUE, message))?;
        if self.url.is_empty() {
            return Err((URL, "Give the address for these visitors, or remove the target."));
        }
        values::check_url(&self.url).map_err(|message| (URL, message))?;
        if is_shadowed(condition.as_bytes(), earlier) {
            return Err((
                KIND,
                "Nobody would be sent here: the targets above take these visitors.",
            ));
        }
        Ok(condition)
    }
}

fn country(typed: &str) -> Result<String, &'static str> {
    match typed.to_uppercase() {
        code if code == KOSOVO || CountryCode::for_alpha2(&code).is_ok() => Ok(code),
        code if code == "UK" => Err("No visitor comes from UK. The United Kingdom is GB."),
        _ => Err("Give a country's two letters, like FR, US or GB."),
    }
}

/// Browsers send three letters only for a language that has no two.
fn language(typed: &str) -> Result<String, &'static str> {
    let tag = typed.replace('_', "-");
    let mut parts = tag.split('-');
    let first = parts.next().unwrap_or_default().to_lowercase();
    let is_known = Language::from_639_1(&first).is_some()
        || Language::from_639_3(&first).is_some_and(|it| it.to_639_1().is_none());
    let is_subtag = |part: &str| {
        (2..=8).contains(&part.len()) && part.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    if is_known && parts.all(is_subtag) {
        return Ok(tag);
    }
    Err("Give a language's two letters, like fr, or ja for Japanese. pt-BR is Brazil's Portuguese.")
}

fn percent(typed: &str) -> Result<u8, &'static str> {
    let percent = typed.trim_end_matches('%').trim().parse().ok();
    percent.filter(|it| (1..=100).contains(it)).ok_or("Give a percentage from 1 to 100.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_codes_that_a_visitor_can_have_are_taken() {
        assert_eq!(["gb", "XK"].map(country), ["GB", "XK"].map(|it| Ok(it.into())));
        assert_eq!(["pt_BR", "fil"].map(language), ["pt-BR", "fil"].map(|it| Ok(it.into())));
        assert_eq!(percent("30 %"), Ok(30));
        assert!(["UK", "EN", "France", ""].map(country).iter().all(Result::is_err));
        assert!(["jp", "eng", "fr-", "French"].map(language).iter().all(Result::is_err));
        assert!(["0", "101", "1.5"].map(percent).iter().all(Result::is_err));
    }
}
