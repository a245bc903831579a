//! NOTAFTER, FALLBACK and TARGET.

use shorten_testkit::{Client, Server, cmd, wait_until};

use crate::support::{E, now_ms, scan};

fn visit(client: &mut Client, rest: &str) -> (Option<String>, Option<String>) {
    client.get(format!("SHORTEN.VISIT {rest} WITHSTATUS"))
}

fn met(path: Option<&str>, status: &str) -> (Option<String>, Option<String>) {
    (path.map(|path| format!("{E}/{path}")), Some(status.into()))
}

#[test]
fn an_ended_link_keeps_its_code_and_statistics_and_can_be_opened_again() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS sale {E}/sale NOTAFTER 4000000000"));
    assert_eq!(visit(&mut client, "sale"), met(Some("sale"), "active"));
    client.run(format!("SHORTEN.EDIT sale NOTAFTER {}", now_ms() / 1000 + 1));
    wait_until("it has ended", || client.optional_text("EXPAND sale").is_none());
    assert_eq!(visit(&mut client, "sale"), met(None, "ended"));
    assert_eq!(client.entry::<u64>("SHORTEN.STATS sale", "visits"), 1);
    client.refuses(format!("SHORTEN.ALIAS sale {E}/other"), "TAKEN", "elsewhere");
    client.run("SHORTEN.EDIT sale CLEAR NOTAFTER");
    assert_eq!(client.text("EXPAND sale"), format!("{E}/sale"));
    assert_eq!(visit(&mut client, "nothing"), (None, None));
}

#[test]
fn a_fallback_is_given_only_for_an_ended_or_exhausted_link_and_counts_nothing() {
    let server = Server::start();
    let mut client = server.client();
    for (index, (rules, status, on_expand, on_visit)) in [
        ("NOTAFTER 0", "ended", true, true),
        ("NOTAFTER 1 NOTBEFORE 4000000000 CREATED 1", "ended", true, true),
        ("NOTAFTER 1 MAXVISITS 1", "ended", true, true),
        ("MAXVISITS 1 VISITS 1", "exhausted", false, true),
        ("NOTAFTER 1 MAXVISITS 1 VISITS 1", "exhausted", false, true),
        ("NOTBEFORE 4000000000", "pending", false, false),
        ("NOTAFTER 1 DISABLED", "disabled", false, false),
        ("NOTAFTER 1 RETIRED", "deleted", false, false),
    ]
    .into_iter()
    .enumerate()
    {
        client.run(format!("SHORTEN.RESTORE {index} {E}/secret FALLBACK {E}/over TARGET device:ios {E}/secret {rules}"));
        let digest = client.text("DEBUG DIGEST");
        assert_eq!(
            client.optional_text(format!("EXPAND {index} DEVICE ios")),
            on_expand.then(|| format!("{E}/over")),
            "{rules}"
        );
        for who in ["VISITOR ann DEVICE ios", "BOT"] {
            assert_eq!(
                visit(&mut client, &format!("{index} {who}")),
                met(on_visit.then_some("over"), status),
                "{rules}"
            );
        }
        assert_eq!(client.entry::<String>(cmd!("SHORTEN.INFO", index), "status"), status);
        assert_eq!(client.text("DEBUG DIGEST"), digest);
    }
}

#[test]
fn visits_from_before_a_limit_was_set_bring_the_fallback_nearer() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS few {E}/prize FALLBACK {E}/over TARGET country:FR {E}/prix"));
    client.run("SHORTEN.VISIT few");
    client.run("SHORTEN.EDIT few MAXVISITS 2");
    assert_eq!(visit(&mut client, "few BOT COUNTRY FR"), met(None, "active"));
    assert_eq!(client.optional_text("EXPAND few COUNTRY FR"), None);
    assert_eq!(visit(&mut client, "few COUNTRY FR"), met(Some("prix"), "active"));
    assert_eq!(visit(&mut client, "few COUNTRY FR"), met(Some("over"), "exhausted"));
    client.run("SHORTEN.EDIT few NOTAFTER 1");
    assert_eq!(visit(&mut client, "few"), met(Some("over"), "exhausted"));
    assert_eq!(client.entry::<u64>("SHORTEN.INFO few", "visits"), 2);
}

#[test]
fn the_first_target_that_matches_wins() {
    let server = Server::start();
    let mut client = server.client();
    let targets = [
        ("language:pt-BR", "br"),
        ("device:ios", "a b"),
        ("LANGUAGE:fr", "fr"),
        ("country:de", "de"),
    ]
    .map(|(condition, path)| (condition.to_owned(), format!("{E}/{path}")));
    let mut alias = cmd!("SHORTEN.ALIAS", "app", format!("{E}/web"));
    for target in &targets {
        alias.arg("TARGET").arg(target);
    }
    client.run(alias);
    assert_eq!(client.entry::<Vec<(String, String)>>("SHORTEN.INFO app", "targets"), targets);
    for (audience, path) in [
        ("", "web"),
        ("DEVICE android LANGUAGE fry COUNTRY FR", "web"),
        ("LANGUAGE pt", "web"),
        ("COUNTRY DE LANGUAGE fr DEVICE iOS", "a b"),
        ("COUNTRY DE LANGUAGE fr-CA", "fr"),
        ("LANGUAGE pt_br DEVICE ios", "br"),
        ("COUNTRY DE", "de"),
    ] {
        for name in ["EXPAND", "SHORTEN.VISIT"] {
            assert_eq!(
                client.text(format!("{name} app {audience}")),
                format!("{E}/{path}"),
                "{audience}"
            );
        }
    }
    for name in ["EXPAND", "SHORTEN.VISIT"] {
        client.refuses(cmd!(name, "app", "LANGUAGE", "a".repeat(4097)), "ERR", "at most 4096");
    }
    client.run(format!("SHORTEN.EDIT app TARGET device:android {E}/play"));
    assert_eq!(client.text("EXPAND app DEVICE ios"), format!("{E}/web"));
    assert_eq!(client.text("EXPAND app DEVICE android"), format!("{E}/play"));
    client.run("CONFIG SET shorten.deny-hosts example.com");
    client.refuses("SHORTEN.EDIT app CLEAR TARGET", "DENIED", "opened further");
}

#[test]
fn bad_rules_are_refused_by_name_and_the_largest_link_is_taken() {
    let server = Server::with(&[
        "shorten.base-url https://s.example.com/",
        "shorten.deny-hosts bad.example",
    ]);
    let mut client = server.client();
    let targets = |count: u8, path: &str| {
        String::from_iter(
            (0..count).map(|n| format!(" TARGET country:A{} {E}/{path}", char::from(b'A' + n))),
        )
    };
    for (rules, word, cause) in [
        ("NOTAFTER 4000000000000", "ERR", "NOTAFTER takes"),
        ("FALLBACK example.com", "BADURL", "FALLBACK: the scheme is missing"),
        ("FALLBACK https://s.example.com/x", "BADURL", "FALLBACK"),
        ("TARGET device:ios javascript:void(0)", "BADURL", "TARGET"),
        ("TARGET device:ios https://bad.example/", "DENIED", "TARGET: the host"),
        ("TARGET device:ios", "ERR", "two values"),
        (&format!("TARGET device:tv {E}"), "ERR", "'device:tv'"),
        (&format!("TARGET country:FRA {E}"), "ERR", "'country:FRA'"),
        (&format!("TARGET language: {E}"), "ERR", "'language:'"),
        (&format!("TARGET country:FR {E} TARGET country:fr {E}"), "ERR", "twice"),
        (&targets(17, ""), "ERR", "at most 16"),
        (&targets(3, &"a".repeat(30_000)), "ERR", "65536 bytes"),
    ] {
        for start in ["SHORTEN", "SHORTEN.ALIAS x", "SHORTEN.CREATE x", "SHORTEN.EDIT x URL"] {
            client.refuses(format!("{start} {E} {rules}"), word, cause);
        }
    }
    client.refuses(
        cmd!("SHORTEN", E, "TARGET", "device:ios", format!("{E}/\ndevice:android {E}")),
        "BADURL",
        "control",
    );
    assert_eq!(client.number("DBSIZE"), 0);

    let tags = String::from_iter((0..32).map(|n| format!(" TAG {n}")));
    let rest =
        format!("EX 9000 NOTBEFORE 1 NOTAFTER 4000000000 MAXVISITS 5 TITLE t FALLBACK {E} NS acme");
    client.run(format!(
        "SHORTEN.RESTORE x {E} {rest}{tags}{} CREATED 1 VISITS 1 NX ID x",
        targets(16, "last")
    ));
    assert_eq!(client.text("SHORTEN.VISIT x NS acme COUNTRY AP"), format!("{E}/last"));
}

#[test]
fn every_url_of_a_link_is_found_blocked_and_checked_when_it_is_opened() {
    for (rule, keyword) in [("FALLBACK", "FALLBACK"), ("TARGET country:FR", "TARGET")] {
        let server = Server::start();
        let mut client = server.client();
        client.run(format!("SHORTEN.ALIAS open {E}/own {rule} https://a.bad.example/x"));
        client.run(format!("SHORTEN.ALIAS over {E}/own {rule} https://a.bad.example/x NOTAFTER 1"));
        client.run(format!("SHORTEN.ALIAS other {E}/own FALLBACK {E}"));
        for criterion in ["HOST bad.example", "URL https://a.bad.example/x"] {
            assert_eq!(scan(&mut client, criterion), ["open", "over"].map(String::from).into());
        }
        client.run("CONFIG SET shorten.deny-hosts bad.example shorten.deny-existing yes");
        for code in ["open", "over"] {
            assert_eq!(
                (visit(&mut client, code), client.optional_text(cmd!("EXPAND", code))),
                (met(None, "blocked"), None)
            );
        }
        for opening in ["CLEAR NOTAFTER", &format!("NOTAFTER 4000000000 URL {E}")] {
            client.refuses(format!("SHORTEN.EDIT over {opening}"), "DENIED", "a.bad.example");
        }
        assert_eq!(
            client.try_query::<u8>("SHORTEN.EDIT open NOTAFTER 1").is_ok(),
            keyword == "TARGET"
        );
        client.run(format!("SHORTEN.EDIT over CLEAR NOTAFTER CLEAR {keyword}"));
        assert_eq!(visit(&mut client, "over"), met(Some("own"), "active"));
    }
}

#[test]
fn one_command_cannot_end_a_link_before_it_starts_but_an_edit_can_end_a_pending_one() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS sale {E} NOTBEFORE 4000000000"));
    for start in [
        format!("SHORTEN {E}"),
        format!("SHORTEN.CREATE id {E}"),
        format!("SHORTEN.ALIAS new {E}"),
        "SHORTEN.EDIT sale".into(),
    ] {
        for end in [4_000_000_000_u64, 5] {
            let line = format!("{start} NOTBEFORE 4000000000 NOTAFTER {end}");
            client.refuses(line, "ERR", "NOTBEFORE is not before NOTAFTER");
        }
    }
    client.run("SHORTEN.EDIT sale NOTAFTER 5");
    assert_eq!(visit(&mut client, "sale"), met(None, "ended"));
    assert_eq!(client.number("DBSIZE"), 1);
}
