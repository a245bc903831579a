//! Times in the user's zone. The page's script puts the browser's zone in a cookie.

use axum_extra::extract::CookieJar;
use jiff::civil::DateTime;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ZonedDateTime};

const COOKIE: &str = "shorten_zone";

#[derive(Clone)]
pub struct Zone(TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl Zone {
    pub fn of_browser(cookies: &CookieJar) -> Self {
        cookies.get(COOKIE).map(|cookie| Self::named(cookie.value())).unwrap_or_default()
    }

    /// UTC if there is no such zone.
    pub fn named(name: &str) -> Self {
        let zone = TimeZoneDatabase::bundled().get(name).ok();
        zone.filter(|zone| zone.iana_name().is_some()).map(Self).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or_default()
    }

    /// A time beyond the last that can be written counts as that one.
    pub fn local(&self, seconds: u64) -> ZonedDateTime {
        let time = seconds.try_into().ok().and_then(|it| Timestamp::from_second(it).ok());
        time.unwrap_or(Timestamp::MAX).to_zoned_datetime(self.0.clone())
    }

    pub fn seconds(&self, local: DateTime) -> u64 {
        self.0.to_timestamp(local).unwrap_or(Timestamp::MAX).as_second().try_into().unwrap_or(0)
    }

    pub fn day(&self, seconds: u64) -> String {
        self.local(seconds).strftime("%-d %b %Y").to_string()
    }

    pub fn time(&self, seconds: u64) -> String {
        self.local(seconds).strftime("%-d %b %Y, %H:%M %Z").to_string()
    }
}
