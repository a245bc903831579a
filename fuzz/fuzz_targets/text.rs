//! The small parsers: codes, short URLs, clicks, cursors, searches, settings and stored counts.

#![no_main]

use shorten_core::click::{self, Forwarded, Spellings};
use shorten_core::host::policy::{ListName, Policy};
use shorten_core::host::settings::Settings;
use shorten_core::index::{Place, SortBy};
use shorten_core::key::{Scope, code, slot};
use shorten_core::link::Search;
use shorten_core::quote;
use shorten_core::stats::ranking::{self, TopCount};
use shorten_core::stats::totals::Totals;
use shorten_core::url::{BaseUrls, HostSet, Schemes};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let code = code::from_short_url(input).unwrap_or(input.into());
    if code::is_valid(&code) {
        assert_eq!(slot::of(&Scope::default_of("link:").name(&code, b":stats")), slot::of(&code));
    }
    assert!(!quote(input).contains(char::is_control));
    assert!(ranking::name(input).len() <= 60);

    let rest = &input[input.iter().position(|&byte| byte == b'/').unwrap_or(input.len())..];
    for (path, is_loose) in [(&[][..], true), (rest, false)] {
        let spellings =
            Spellings { typed: input, path, tries_lowercase: is_loose, tries_base32: true };
        for (next, reading) in spellings.after(input) {
            assert!(code::is_valid(next.as_bytes()));
            assert_eq!(spellings.reading_of(next.as_bytes()), reading);
        }
    }
    let _ = (click::referring_host(input), click::country(input));
    let (path, query) = input.split_at(input.len() / 2);
    for (stored, overrides) in [(input, false), (b"https://a/?b=1#c", false), (b"app:?b", true)] {
        let location = click::location(stored, Forwarded { path, query, overrides });
        assert!(location.iter().flatten().all(u8::is_ascii_graphic));
    }

    if let Ok(place) = Place::parse(SortBy::Visits, input) {
        assert_eq!(Place::parse(SortBy::Visits, &place.to_cursor()), Ok(place));
    }
    if let Ok(Some(mut search)) = Search::parse([path]) {
        assert!(search.finds(b"", b"", input));
    }

    let tally = TopCount::parse(input).plus_one();
    let mut totals = Totals::parse(input);
    totals.count_on(20_000);
    assert_eq!(TopCount::parse(&tally.to_text()), tally);
    assert_eq!(Totals::parse(&totals.to_text()), totals);

    if let Ok(text) = str::from_utf8(input) {
        let mut settings = Settings::BLANK;
        let _ = (BaseUrls::parse(text), HostSet::parse(text), Schemes::parse(text));
        let bases = BaseUrls::parse("https://s/ a=https://s/a/ b=http://t/?c=").unwrap();
        let _ = (bases.resolve(input, None), bases.namespace_at(input));
        for &name in ListName::ALL {
            let _ = settings.set_list(name, text);
            let _ = Policy::NONE.remove(name, text, settings.list(name));
            if let Ok(policy) = Policy::NONE.add(name, text) {
                assert_eq!(Policy::decode(policy.encode().unwrap().as_bytes()).unwrap(), policy);
                settings.replace_policy(policy);
            }
        }
        let _ = (
            settings.set_prefix(text),
            settings.mint.set_reserved(text),
            settings.set_bloom_error_rate(text),
        );
    }
});
