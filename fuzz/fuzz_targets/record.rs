//! The decoders of stored values: a link's record, its statistics, its visitors and its id.

#![no_main]

use shorten_core::link::{
    Audience, Condition, Destination, LinkFields, RECORD_MARKER, Record, Rule, Status,
};
use shorten_core::mint::id_record::IdRecord;
use shorten_core::packed::{Marker, Packer};
use shorten_core::stats::hyperloglog::{self, Register};
use shorten_core::stats::{STATS_MARKER, Statistics, Visit, count_in_packed, is_small};

/// The fuzzer could not find a right checksum. Each line is a tag and its value.
fn framed(marker: Marker, input: &[u8]) -> Vec<u8> {
    let mut packer = Packer::new(marker, 0);
    for (tag, value) in input.split(|&byte| byte == b'\n').filter_map(<[u8]>::split_first) {
        packer.field(*tag, value);
    }
    packer.finish()
}

fn check_record(bytes: &[u8]) {
    let record = Record::decode(bytes.into());
    let status = record.availability().status(|| 0);
    assert!(record.condition() == Condition::Sound || status != Status::Active);
    let audience = Audience { language: Some(b"fr"), ..Audience::default() };
    let url = record.url_for(Destination::Own, audience);
    assert!(record.urls().any(|known| Some(known) == url));

    let copy = Record::decode(LinkFields::default().encode_over(&record, |_| true).into());
    assert_eq!((copy.condition(), copy.url()), (record.condition(), record.url()));
    assert!(Rule::ALL.iter().all(|&rule| copy.rule(rule) == record.rule(rule)));
}

fn check_statistics(bytes: &[u8]) {
    let visit = Visit { day: 20_000, adds_to_total: true, ..Visit::default() };
    let counted = count_in_packed(Some(bytes), &visit, Some(Register::of([0; 8])), 0);
    let Some(Ok(all)) = Statistics::unpack(bytes).map(|all| all.validated(visit.day)) else {
        return;
    };
    assert!(counted.is_some() || !is_small(bytes));
    assert_eq!(Statistics::unpack(&all.pack()).as_ref(), Some(&all));
    let visitors = hyperloglog::decode(&hyperloglog::encode(&all.visitors)).unwrap();
    assert_eq!(Statistics { visitors, ..Statistics::from_fields(&all.to_fields()) }, all);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check_record(input);
    check_record(&framed(RECORD_MARKER, input));
    check_statistics(input);
    check_statistics(&framed(STATS_MARKER, input));
    let _ = IdRecord::parse(input);
    if let Some(registers) = hyperloglog::decode(&[b"HYLL\x01...........", input].concat()) {
        assert_eq!(hyperloglog::decode(&hyperloglog::encode(&registers)), Some(registers));
    }
});
