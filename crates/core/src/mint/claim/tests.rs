//! The claim loop on a map in place of a keyspace.

use std::collections::HashMap;

use super::*;
use crate::arguments::Keyword::{Dedupe, Encoding, Fresh, Using};
use crate::arguments::{Grammar, Options};
use crate::mint::settings::MintSettings;
use crate::mint::strategy::StrategySettings;

const URL: &str = "https://example.com/p";
/// The first candidates of [`URL`], from docs/storage.md.
const CANDIDATES: [&str; 3] = ["TlvtlK8", "IWkgRTq", "bZUsffh"];

#[derive(Default)]
struct MapStore {
    /// Whether each taken code is a plain link to [`URL`].
    codes: HashMap<String, bool>,
    /// Whether a claim makes a plain link.
    is_plain: bool,
    /// A code whose key the caller may not touch.
    forbidden: Option<&'static str>,
    collisions: u32,
    last_id: u64,
    counter_writes: u32,
    segment: Option<RangeInclusive<u64>>,
    remembered: Option<Code>,
    random: u128,
}

impl MapStore {
    fn with_taken<T: ToString>(codes: impl IntoIterator<Item = T>) -> Self {
        let codes = codes.into_iter().map(|code| (code.to_string(), false)).collect();
        Self { codes, ..Self::default() }
    }

    fn shorten(&mut self, options: &str) -> Result<String> {
        with_plan(options, |plan| {
            self.is_plain = !plan.is_owned();
            shorten(plan, self).map(|code| text(&code))
        })
    }

    fn lookup(&mut self, options: &str) -> Option<String> {
        with_plan(options, |plan| lookup(plan, self)).unwrap().map(|code| text(&code))
    }
}

fn text(code: &[u8]) -> String {
    String::from_utf8(code.into()).unwrap()
}

fn with_plan<T>(options: &str, action: impl FnOnce(&Plan) -> T) -> T {
    const GRAMMAR: &Grammar = &Grammar::of(&[&[Using], &[Encoding], &[Dedupe, Fresh]]);
    let mut settings = MintSettings::BLANK;
    settings.length = 7;
    settings.tuning =
        StrategySettings { polynomial_modulus: 5, segment_size: 3, ..StrategySettings::BLANK };
    settings.set_reserved("13").unwrap();
    let words: Vec<&[u8]> = options.split_whitespace().map(str::as_bytes).collect();
    let options = Options::parse(GRAMMAR, &words).unwrap();
    action(&Plan::new(URL.as_bytes(), &options, &settings, false, None).unwrap())
}

impl Store for MapStore {
    fn peek(&mut self, code: &[u8]) -> Result<KeyContent> {
        if self.forbidden == Some(&text(code)) {
            refuse!(NOPERM, "not this key");
        }
        Ok(match self.codes.get(&text(code)) {
            None => KeyContent::Nothing,
            Some(true) => KeyContent::SameLink,
            Some(false) => KeyContent::SomethingElse,
        })
    }

    fn claim(&mut self, code: &[u8]) -> Result<KeyContent> {
        let found = self.peek(code)?;
        self.codes.entry(text(code)).or_insert(self.is_plain);
        Ok(found)
    }

    fn count_collision(&mut self) {
        self.collisions += 1;
    }

    fn last_id(&mut self, _: &[u8]) -> Result<u64> {
        Ok(self.last_id)
    }

    fn set_last_id(&mut self, id: u64) {
        (self.last_id, self.counter_writes) = (id, self.counter_writes + 1);
    }

    fn segment(&mut self) -> Option<RangeInclusive<u64>> {
        self.segment.clone()
    }

    fn set_segment(&mut self, unused: RangeInclusive<u64>) {
        self.segment = Some(unused);
    }

    fn dedupe_lookup(&mut self) -> Result<Option<Code>> {
        Ok(self.remembered.clone())
    }

    fn dedupe_insert(&mut self, code: &[u8]) {
        self.remembered = code.try_into().ok();
    }

    fn random(&mut self) -> u128 {
        self.random += 1;
        murmur3::murmur3_x64_128_of_slice(&self.random.to_le_bytes(), 0)
    }

    fn now_ms(&mut self) -> u64 {
        0
    }
}

#[test]
fn a_taken_candidate_leads_to_the_next_and_a_repeat_finds_it_again() {
    for taken in 0..CANDIDATES.len() {
        let mut store = MapStore::with_taken(&CANDIDATES[..taken]);
        assert_eq!(store.lookup(""), None);
        assert_eq!(store.shorten("").unwrap(), CANDIDATES[taken]);
        assert_eq!(store.collisions as usize, taken);
        assert_eq!(store.shorten("").unwrap(), CANDIDATES[taken]);
        assert_eq!(store.lookup("").unwrap(), CANDIDATES[taken]);
        assert_eq!(store.codes.len(), taken + 1);
    }
}

#[test]
fn after_32_candidates_the_code_is_random() {
    let mut store = MapStore::default();
    for attempt in 0..33 {
        let code = store.shorten("").unwrap();
        assert_eq!(store.random, u128::from(attempt == 32));
        store.codes.insert(code, false);
    }
}

#[test]
fn an_owned_link_never_takes_or_shares_the_urls_own_code() {
    let mut store = MapStore::default();
    let codes = ["FRESH", "FRESH", ""].map(|options| store.shorten(options).unwrap());
    assert_eq!((store.codes.len(), &*codes[2]), (3, CANDIDATES[0]));
}

#[test]
fn a_full_code_space_or_a_refused_key_is_an_error_that_writes_nothing() {
    let mut store = MapStore::with_taken(0..5);
    assert!(store.shorten("USING polynomial").unwrap_err().message.contains("is full"));
    store.forbidden = Some("5");
    assert_eq!(store.shorten("USING counter").unwrap_err().word, "NOPERM");
    assert_eq!((store.codes.len(), store.counter_writes), (5, 0));
}

#[test]
fn ids_pass_taken_and_reserved_codes_and_leap_over_a_long_run() {
    let mut store = MapStore::with_taken(1..=12);
    assert_eq!(store.shorten("USING counter ENCODING decimal").unwrap(), "14");

    let mut store = MapStore::with_taken(1..=50_000);
    let id: u64 = store.shorten("USING counter ENCODING decimal").unwrap().parse().unwrap();
    assert!(id > 50_000 && id == store.last_id && store.collisions < 300, "{id}");
}

#[test]
fn a_segment_writes_the_counter_once_and_shares_no_id_with_it() {
    let mut store = MapStore::default();
    let strategies = ["segment", "segment", "counter", "segment", "segment"];
    let ids = strategies.map(|name| store.shorten(&format!("USING {name}")).unwrap());
    assert_eq!((ids.join(" "), store.counter_writes), ("1 2 4 3 5".into(), 3));
}

#[test]
fn dedupe_reuses_a_code_only_while_it_is_the_urls_plain_link() {
    let mut store = MapStore::default();
    let options = "USING counter DEDUPE";
    assert_eq!([(); 2].map(|()| store.shorten(options).unwrap()), ["1", "1"]);
    store.codes.insert("1".into(), false);
    assert_eq!(store.lookup(options), None);
    assert_eq!(store.shorten(options).unwrap(), "2");
}

#[test]
fn ids_never_overflow() {
    let mut store = MapStore { last_id: MAX_NUMBER - 1, ..MapStore::default() };
    store.shorten("USING segment").unwrap();
    assert!(store.shorten("USING segment").unwrap_err().message.contains("overflow"));
    assert!(lease(MAX_NUMBER, 1).is_err());
}
