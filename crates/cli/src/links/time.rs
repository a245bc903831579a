//! The time now, and a time as people type it.

use jiff::Timestamp;

/// A smaller number is more likely a year or a date, and would end a link at once.
const EARLIEST_UNIX_TIME: i64 = 1_000_000_000;

pub fn now_ms() -> u64 {
    Timestamp::now().as_millisecond().unsigned_abs()
}

/// Returns Unix seconds. Without an offset, neither a time nor a date says which moment is meant.
pub fn parse(text: &str) -> Result<u64, String> {
    let seconds = match text.parse::<i64>() {
        Ok(seconds) => Some(seconds).filter(|&seconds| seconds >= EARLIEST_UNIX_TIME),
        Err(_) if text.eq_ignore_ascii_case("now") => Some(Timestamp::now().as_second()),
        Err(_) => text.parse::<Timestamp>().ok().map(Timestamp::as_second),
    };
    seconds.and_then(|seconds| seconds.try_into().ok()).ok_or_else(|| {
        "write now, Unix seconds, or a time with its offset from UTC, like 2030-01-31T18:00Z or \
         2030-01-31T18:00-08:00"
            .into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_must_name_one_moment() {
        for text in ["1896112800", "2030-01-31T18:00Z", "2030-01-31 10:00:00-08:00"] {
            assert_eq!(parse(text), Ok(1_896_112_800), "{text}");
        }
        for text in ["2030", "20300131", "2030-01-31", "2030-01-31T18:00", "1960-01-01T00:00Z", ""]
        {
            assert!(parse(text).is_err(), "{text}");
        }
        assert!(parse("now").unwrap().abs_diff(Timestamp::now().as_second() as u64) < 60);
    }
}
