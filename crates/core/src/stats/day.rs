//! UTC days, numbered from 1970-01-01.

pub fn of(unix_ms: u64) -> u64 {
    unix_ms / 86_400_000
}

/// `YYYY-MM-DD`.
pub fn date(day: u64) -> String {
    const DAYS_IN_400_YEARS: u64 = 146_097;
    let is_leap = |year: u64| {
        year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
    };
    let (mut year, mut rest) = (1970 + day / DAYS_IN_400_YEARS * 400, day % DAYS_IN_400_YEARS);
    while let Some(later) = rest.checked_sub(365 + u64::from(is_leap(year))) {
        (year, rest) = (year + 1, later);
    }
    let lengths = [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let mut month = 0;
    while let Some(later) = rest.checked_sub(lengths[month]) {
        (month, rest) = (month + 1, later);
    }
    format!("{year}-{:02}-{:02}", month + 1, rest + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_match_the_calendar() {
        assert_eq!(date(0), "1970-01-01");
        assert_eq!(date(of(951_782_400_000)), "2000-02-29");
        assert_eq!(date(of(1_735_689_599_999)), "2024-12-31");
        assert_eq!(date(of(1_735_689_600_000)), "2025-01-01");
        assert_eq!(date(of(4_107_542_400_000)), "2100-03-01");
    }
}
