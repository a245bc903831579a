//! Single values as people type them. An error is what to say beside the field.

use jiff::civil::{Date, Time};
use shorten_core::arguments::MAX_NUMBER;
use shorten_core::link::MAX_TAGS;

use crate::admin::console::zone::Zone;

/// An earlier one is a year that was typed with two digits.
const FIRST_YEAR: i16 = 1970;

/// A day without a time of day is meant whole.
pub fn time(
    day: &str,
    clock: &str,
    is_start: bool,
    zone: &Zone,
) -> Result<Option<u64>, &'static str> {
    if day.is_empty() {
        return if clock.is_empty() {
            Ok(None)
        } else {
            Err("Choose a day too, or clear the time.")
        };
    }
    let bad_day = "Check the date. Its year needs four digits, like 2030.";
    let day = day.parse::<Date>().ok().filter(|day| day.year() >= FIRST_YEAR).ok_or(bad_day)?;
    let clock = match clock {
        "" if is_start => Time::MIN,
        "" => Time::MAX,
        typed => typed.parse().map_err(|_| "Give a time of day like 18:30.")?,
    };
    Ok(Some(zone.seconds(day.to_datetime(clock))))
}

/// Thousands may be set apart in any of the usual ways.
pub fn count(typed: &str) -> Result<u64, &'static str> {
    let groups = Vec::from_iter(typed.split(|it: char| ",.'’".contains(it) || it.is_whitespace()));
    let is_grouped = groups[1..].iter().all(|group| group.len() == 3) && !groups[0].is_empty();
    let count = groups.concat().parse().ok().filter(|_| is_grouped && !typed.starts_with('0'));
    count.filter(|&count| count <= MAX_NUMBER).ok_or("Give a whole number of visits, like 500.")
}

/// Without repeats, as the module keeps them. A spreadsheet's cells are pasted with tabs.
pub fn list<'a>(typed: &str, whole: impl Iterator<Item = &'a str>) -> Vec<String> {
    const OWN_COMMA: &str = "\0";
    let protect = |text: String, item: &str| text.replace(item, &item.replace(',', OWN_COMMA));
    let typed = whole.filter(|item| item.contains(',')).take(MAX_TAGS).fold(typed.into(), protect);
    let mut items = Vec::<String>::new();
    for item in typed.split([',', '\t']).map(str::trim).filter(|item| !item.is_empty()) {
        let item = item.replace(OWN_COMMA, ",");
        // A list that is too long for the module need not be looked through.
        if !items.iter().take(MAX_TAGS).any(|known| *known == item) {
            items.push(item);
        }
    }
    items
}

/// The module takes spaces in a URL, so it would take two of them for one.
pub fn check_url(typed: &str) -> Result<(), &'static str> {
    let mut words = typed.split_whitespace().skip_while(|word| !word.contains("://"));
    match words.next().and(words.find(|word| word.contains("://"))) {
        Some(_) => Err("This looks like two addresses. Give only one here."),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_in_the_given_zone_and_a_bare_day_is_whole() {
        let zone = Zone::named("America/Los_Angeles");
        let utc = |day, clock, is_start| {
            let seconds = time(day, clock, is_start, &zone).unwrap().unwrap();
            Zone::default().time(seconds)
        };
        assert_eq!(utc("2030-01-31", "23:59", false), "1 Feb 2030, 07:59 UTC");
        assert_eq!(utc("2030-07-31", "", false), "1 Aug 2030, 06:59 UTC");
        assert_eq!(utc("2030-07-31", "", true), "31 Jul 2030, 07:00 UTC");
        assert!(utc("9999-12-31", "", false).contains("Dec 9999"));
        assert_eq!(time("", "", false, &zone), Ok(None));
        for (day, clock) in
            [("0027-01-01", ""), ("", "10:00"), ("20300-01-01", ""), ("2030-01-01", "x")]
        {
            assert!(time(day, clock, false, &zone).is_err(), "{day} {clock}");
        }
    }

    #[test]
    fn a_count_may_have_its_thousands_set_apart() {
        for typed in ["1000", "1,000", "1.000", "1 000", "1\u{202f}000", "1'000"] {
            assert_eq!(count(typed), Ok(1000), "{typed}");
        }
        for typed in ["1.5", "0", "0.500", ",500", "-1", "1e3", "many", "9223372036854775808"] {
            assert!(count(typed).is_err(), "{typed}");
        }
    }
}
