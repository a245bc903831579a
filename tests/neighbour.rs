//! Beside another module, which deletes or replaces every key in the middle of a command.

use std::collections::BTreeSet;
use std::time::Duration;

use redis::Value;
use shorten_core::link::{Condition, RECORD_MARKER, Record};
use shorten_testkit::{Client, cmd, neighbour};

use crate::index_support::ask;
use crate::support::{E, keys, with_bloom, writes};

const ELSEWHERE: &str = "https://example.org/elsewhere";
const FOREIGN: &str = "RPUSH foreign";

/// Which keys have just expired, so that opening them fires an event.
#[derive(Clone, Copy, Debug)]
enum Expired {
    Nothing,
    Links,
    AllButLinks,
}

/// What ran before, and the command to disturb.
fn scenes() -> Vec<(Vec<String>, String)> {
    let writes = writes();
    let mut scenes: Vec<_> =
        (0..writes.len()).map(|index| (writes[..index].to_vec(), writes[index].clone())).collect();
    let visited = [
        format!("SHORTEN.ALIAS owned {E}/owned MAXVISITS 9 EX 900 TAG a"),
        format!("SHORTEN {E}/plain USING counter DEDUPE"),
        "SHORTEN.VISIT owned VISITOR ann".into(),
        "SHORTEN.VISIT 1 VISITOR ann".into(),
    ];
    let on_each_link = [
        "EXPAND CODE",
        "SHORTEN.VISIT CODE",
        "SHORTEN.VISIT CODE VISITOR bob",
        "SHORTEN.REDIRECT CODE CONFIRM t AGENT bob",
        "SHORTEN.REDIRECT_RO CODE",
        "SHORTEN.INFO CODE",
        "SHORTEN.STATS CODE",
        "SHORTEN.EDIT CODE FORCE EX 50 TITLE new",
        "SHORTEN.DEL CODE FORCE",
        "SHORTEN.RESTORE CODE https://example.com/again PLAIN VISITS 2",
    ];
    let lines = ["owned", "1"].map(|code| on_each_link.map(|line| line.replace("CODE", code)));
    let others = [
        format!("SHORTEN.LOOKUP {E}/plain USING counter"),
        "SHORTEN.SCAN 0 ALLNS".into(),
        "SHORTEN.LIST BY visits".into(),
        "SHORTEN.SUMSTATS".into(),
    ];
    scenes.extend(lines.into_iter().flatten().chain(others).map(|line| (visited.to_vec(), line)));
    scenes
}

fn stage(client: &mut Client, before: &[String], expired: Expired) {
    client.run("FLUSHALL");
    // Every command then keeps an index too.
    ask::<Value>(client, "SHORTEN.TOTALS");
    client.batch::<Value>(before.to_vec());
    let doomed = keys(client).into_iter().filter(|key| match expired {
        Expired::Nothing => false,
        Expired::Links => key.ends_with('}'),
        Expired::AllButLinks => !key.ends_with('}'),
    });
    if !client.batch::<u8>(doomed.map(|key| cmd!("PEXPIRE", key, 1))).is_empty() {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Every URL that the reply or a link holds must be one that somebody gave.
fn check_urls(client: &mut Client, line: &str, reply: &Value, known: &str) -> Result<(), String> {
    let is_known =
        |url: &str| ["", ELSEWHERE].contains(&url) || known.split(' ').any(|word| word == url);
    let url = match reply {
        Value::BulkString(url) if line.starts_with("EXPAND") || line.contains(".VISIT") => {
            Some(String::from_utf8_lossy(url).into_owned())
        }
        Value::Array(info) if line.contains(".INFO") => {
            redis::from_redis_value_ref(&info[3]).expect("the URL is second")
        }
        _ => None,
    };
    if url.is_some_and(|url| !is_known(&url)) {
        return Err(format!("the reply was {reply:?}"));
    }
    for key in keys(client).into_iter().filter(|key| key.ends_with('}')) {
        let Ok(value) = client.try_query::<Vec<u8>>(cmd!("GET", key)) else { continue };
        let record = Record::decode((&value).into());
        let is_whole = record.condition() == Condition::Sound
            && is_known(&String::from_utf8_lossy(record.url()));
        if value.starts_with(RECORD_MARKER) && !is_whole {
            return Err(format!("{key} was left as {}", value.escape_ascii()));
        }
    }
    Ok(())
}

fn check_untouched(client: &mut Client, foreign_keys: &[String]) -> Result<(), String> {
    let kinds: Vec<String> = client.batch(foreign_keys.iter().map(|key| cmd!("TYPE", key)));
    let expiries: Vec<i64> = client.batch(foreign_keys.iter().map(|key| cmd!("TTL", key)));
    let is_untouched = kinds.iter().all(|kind| kind == "list") && expiries.iter().all(|&t| t == -1);
    is_untouched.then_some(()).ok_or(format!("{foreign_keys:?} became {kinds:?} {expiries:?}"))
}

/// Springs the trap at each event of each scene in turn, and returns the events' names.
fn disturb_every_event(replacement: &str) -> BTreeSet<String> {
    let server =
        with_bloom(&[&format!("loadmodule \"{}\"", neighbour().display()), "shorten.audit yes"]);
    let (mut client, mut events) = (server.client(), BTreeSet::new());
    client.run("DEBUG SET-ACTIVE-EXPIRE 0");
    for (before, line) in scenes() {
        let known = format!("{} {line}", before.join(" "));
        for expired in [Expired::Nothing, Expired::Links, Expired::AllButLinks] {
            // These events fire inside the server's own SCAN, which does not survive them itself.
            if line.starts_with("SHORTEN.SCAN") && matches!(expired, Expired::Links) {
                continue;
            }
            for position in 0.. {
                stage(&mut client, &before, expired);
                client.run(format!("NEIGHBOUR.TRAP {position} {replacement}"));
                let reply = client.try_query(line.as_str()).unwrap_or_else(|refusal| {
                    let is_clear = refusal.code().is_some() && !server.log().contains("panic");
                    assert!(is_clear, "{line}, {expired:?} expired, event {position}: {refusal}");
                    Value::Nil
                });
                let sprung: Vec<String> = client.get("NEIGHBOUR.SPRUNG");
                let Some((event, changed)) = sprung.split_first() else { break };
                let foreign = if replacement == FOREIGN { changed } else { &[] };
                let verdict = check_urls(&mut client, &line, &reply, &known)
                    .and_then(|()| check_untouched(&mut client, foreign));
                if let Err(wrong) = verdict {
                    panic!("{line}, {expired:?} expired, event {position} ({event}): {wrong}");
                }
                events.insert(event.clone());
            }
        }
    }
    events
}

fn assert_survives(replacement: &str) {
    let events = disturb_every_event(replacement);
    for event in ["new", "expired", "keymiss", "set", "hset", "del", "expire", "pfadd"] {
        assert!(events.contains(event), "no trap sprang at {event}, only at {events:?}");
    }
}

#[test]
fn keys_that_vanish_during_a_command_give_no_garbage_and_no_half_link() {
    assert_survives("");
}

#[test]
fn nor_do_keys_that_become_other_links() {
    assert_survives(&format!("SET {ELSEWHERE}"));
}

#[test]
fn keys_that_become_the_neighbours_own_are_left_alone() {
    assert_survives(FOREIGN);
}
