//! What earlier releases stored, which every later build must open whole.
//! tests/released/README.md describes the files.

mod record;
mod session;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use shorten_testkit::{releases, repository};

use session::{Session, read_lines};

/// Whether `actual` is `pinned`, in which a wildcard stands for what the clock or chance decides.
fn fits(pinned: &Value, actual: &Value) -> bool {
    match (pinned, actual) {
        (Value::Array(pinned), Value::Array(actual)) => {
            pinned.len() == actual.len() && pinned.iter().zip(actual).all(|(a, b)| fits(a, b))
        }
        (Value::Object(wildcard), _) => match &wildcard["any"] {
            kind if kind == "number" => actual.is_i64(),
            kind if kind == "list" => actual.is_array(),
            kind if kind == "text" => actual.as_str().is_some_and(|text| {
                wildcard.get("length").is_none_or(|length| length == text.len())
            }),
            kind => panic!("{kind} is no wildcard"),
        },
        _ => pinned == actual,
    }
}

/// A map may gain entries, but only under names that the release did not use: `title` must not
/// appear on a link that had none.
fn map_fits(pinned: &Value, actual: &Value, names: &HashSet<&String>) -> bool {
    let Some(words) = actual.as_array() else { return false };
    let entries = words.chunks_exact(2).filter_map(|pair| Some((pair[0].as_str()?, &pair[1])));
    let entries: HashMap<&str, &Value> = entries.collect();
    names.iter().all(|name| match (pinned.get(name), entries.get(name.as_str())) {
        (Some(pinned), Some(actual)) => fits(pinned, actual),
        (pinned, actual) => pinned.is_none() && actual.is_none(),
    })
}

/// Returns a complaint for each line of the release's commands.jsonl that no longer holds.
fn replay(release: &Path, lines: &[Value], is_resp3: bool) -> Vec<String> {
    let mut session = Session::start(release, is_resp3);
    let mut complaints = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(answer) = session.play(line) else { continue };
        let holds = match (line.get("map"), line.get("reply"), answer.get("reply")) {
            (Some(map), _, Some(actual)) => {
                let alike = lines.iter().filter(|other| other["send"][0] == line["send"][0]);
                let maps = alike.filter_map(|other| other["map"].as_object());
                let names = maps.flat_map(|map| map.keys()).collect();
                map_fits(map, actual, &names) && answer["is_map"] == is_resp3
            }
            (_, Some(pinned), Some(actual)) => fits(pinned, actual),
            _ => answer.get("error").is_some_and(|word| *word == line["error"]),
        };
        if !holds {
            complaints.push(format!("line {}: {line}\n  got {answer}", index + 1));
        }
    }
    complaints
}

#[test]
fn the_data_of_every_release_keeps_its_meaning() {
    for release in releases() {
        let lines = read_lines(&release.join("commands.jsonl"));
        assert!(lines.len() > 100, "{} has too few commands", release.display());
        for is_resp3 in [false, true] {
            let complaints = replay(&release, &lines, is_resp3).join("\n");
            assert!(
                complaints.is_empty(),
                "{}, RESP3 {is_resp3}:\n{complaints}",
                release.display()
            );
        }
    }
}

#[test]
fn the_replay_allows_a_new_map_entry_and_no_other_change() {
    let release = repository().join("tests/released/e387960");
    let send = ["SHORTEN.INFO", "TlvtlK8"];
    let lines = [
        json!({"send": send, "map": {"code": "TlvtlK8", "visits": {"any": "number"}}}),
        json!({"send": send, "map": {"code": "another", "visits": {"any": "number"}}}),
        json!({"send": send, "map": {"code": "TlvtlK8", "visits": {"any": "text"}}}),
        json!({"send": send, "map": {"code": "TlvtlK8"}}),
        json!({"send": ["SHORTEN.STATS", "TlvtlK8"], "map": {"dropped": 1}}),
        json!({"send": ["EXPAND", "TlvtlK8"], "reply": null}),
        json!({"send": ["EXPAND", "nothing"], "error": "ERR"}),
        json!({"send": ["SHORTEN", "no-url"], "error": "ERR"}),
        json!({"send": ["SHORTEN", "no-url"], "reply": null}),
        json!({"send": ["EXPAND", "nothing"]}),
    ];
    let complaints = replay(&release, &lines, true);
    assert!(complaints.len() == 9 && complaints[0].starts_with("line 2:"), "{complaints:#?}");
}
