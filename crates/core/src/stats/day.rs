//! UTC days, numbered from 1970-01-01.

use jiff::SignedDuration;
use jiff::civil::Date;

const FIRST: Date = jiff::civil::date(1970, 1, 1);

pub fn of(unix_ms: u64) -> u64 {
    unix_ms / 86_400_000
}

/// `YYYY-MM-DD`. A number past the year 9999, which only a damaged key has, gives that year's last
/// day.
pub fn date(day: u64) -> String {
    let hours = i64::from(u32::try_from(day).unwrap_or(u32::MAX)) * 24;
    FIRST.saturating_add(SignedDuration::from_hours(hours)).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_match_the_calendar() {
        assert_eq!(date(0), "1970-01-01");
        assert_eq!(date(of(1_735_689_599_999)), "2024-12-31");
        assert_eq!(date(of(1_735_689_600_000)), "2025-01-01");
        assert_eq!(date(u64::MAX), "9999-12-31");
    }
}
