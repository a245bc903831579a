//! Routing and the handler read a command's options alike, and every candidate is a valid code.

#![no_main]

use shorten_core::arguments::Keyword::{Clear, Dedupe, Encoding, Fresh, Length, Ns, Using};
use shorten_core::arguments::{Grammar, Options};
use shorten_core::key::{Scope, code, slot};
use shorten_core::link::{Rule, Rules, cleared_rules};
use shorten_core::mint::plan::Plan;
use shorten_core::mint::settings::MintSettings;
use shorten_core::mint::strategy::CodeSource;

const GRAMMAR: &Grammar =
    &Grammar::of(&[&[Ns], &[Using], &[Encoding], &[Length], &[Dedupe, Fresh], &[Clear]])
        .including(Rule::GRAMMAR);

/// A byte below the length of this list stands for that word, so that keywords are easy to find.
const WORDS: [&str; 11] = [
    "base32",
    "language:fr",
    "murmur32",
    "polynomial",
    "snowflake",
    "stride",
    "hex",
    "decimal",
    "5",
    "16",
    "253402300799",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let known: Vec<&str> =
        WORDS.into_iter().chain(GRAMMAR.keywords().map(|keyword| keyword.token())).collect();
    let words = input.split(|&byte| byte == b' ').map(|word| match word {
        &[index] if usize::from(index) < known.len() => known[usize::from(index)].as_bytes(),
        word => word,
    });
    let words: Vec<&[u8]> = words.collect();
    let url = words[0];
    let lenient = Options::parse_lenient(GRAMMAR, &words[1..]);
    let mut settings = MintSettings::BLANK;
    settings.length = 7;
    settings.tuning.polynomial_modulus = 101;
    let routed = Plan::new(url, &lenient, &settings, true, None).map(|plan| plan.route());

    let Ok(options) = Options::parse(GRAMMAR, &words[1..]) else { return };
    assert_eq!(options.get(Ns), lenient.get(Ns));
    let _ = (Rules::parse(&options, 1_800_000_000_000, || 0, Ok), cleared_rules(&options));
    let (Ok(plan), Ok(scope)) =
        (Plan::new(url, &options, &settings, true, None), Scope::new("link:", options.get(Ns)))
    else {
        return;
    };
    assert_eq!(routed.unwrap().first_candidate, plan.route().first_candidate);
    if let CodeSource::Hash(hashing) = &plan.strategy.source {
        for code in plan.candidates(hashing).take(5) {
            let name = scope.name(&code, b"");
            assert!(code::is_valid(&code) && slot::of(&name) == slot::of(url));
            assert_eq!(scope.code_of(&name), Some(&code[..]));
        }
    }
});
