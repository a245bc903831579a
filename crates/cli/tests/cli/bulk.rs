//! `edit` and `delete`.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use shorten_testkit::{Server, python};

use crate::deployment::Deployment;
use crate::listing::{campaign, codes, newest};
use crate::support::{contents, run};

const E: &str = "https://example.com";

#[test]
fn a_campaign_is_repointed_ended_and_purged_by_its_tag() {
    Deployment::each(&[], |site| {
        site.fill(campaign());
        let rule = site.run("namespaces add acme --max-bytes 1mb").ends(0, &[]).out;
        site.add_user("acme", rule.trim());
        let tagged = |line: &str| site.run_as("acme", &format!("{line} --ns acme --tag sms"));
        let leads = || {
            let links = ["c0 NS acme", "c298 NS acme", "c1 NS acme", "c0 NS other"];
            site.send::<Option<String>>(links.map(|link| format!("EXPAND {link}")))
        };
        let before = leads();
        let after =
            |url: Option<&str>| [&[url, url].map(|it| it.map(String::from)), &before[2..]].concat();

        tagged(&format!("edit --url {E}/new")).ends(2, &["change 150 links", "--yes"]);
        tagged("delete").ends(2, &["delete 150 links", "--yes"]);
        tagged("delete --purge").ends(2, &["purge 151 links", "--yes"]);
        assert_eq!(leads(), before);
        for _ in 0..2 {
            tagged(&format!("edit --url {E}/new --yes")).ends(0, &["Changed 150 links"]);
            assert_eq!(leads(), after(Some(&format!("{E}/new"))));
        }
        tagged("edit --notafter now --yes").ends(0, &[]);
        assert_eq!(leads(), after(None));
        tagged(&format!("edit --clear notafter --old-url {E}/new --yes")).ends(0, &["150 links"]);
        assert_eq!(leads(), after(Some(&format!("{E}/new"))));

        tagged("delete --unvisited --yes").ends(0, &["Deleted 102 links"]);
        assert_eq!(codes(tagged("list --sort visits --json")).len(), 48);
        tagged("delete --purge --yes").ends(0, &["Purged 151 links"]);
        tagged("delete --purge").ends(0, &["No link matches"]);
        assert_eq!(codes(site.run("list --ns acme --sort created --json")), newest(|n| n % 2 == 1));
        site.wait_for_keys("link:acme:*", 150);
    });
}

#[test]
fn each_flag_of_edit_sets_its_rule() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS a {E} TAG sms"));
    let edit = |flags: &str| {
        let line = format!("edit --tag sms --yes {flags}");
        run(&server.url(), &Vec::from_iter(line.split(' '))).ends(0, &["Changed 1 link."]);
    };
    edit(&format!(
        "--notbefore 2030-01-31T10:00-08:00 --notafter 1900000000 --expires 2090-01-01T00:00Z --maxvisits 3 --fallback {E}/over --title NS --disable"
    ));
    for (name, value) in [
        ("notbefore", "1896112800"),
        ("notafter", "1900000000"),
        ("expires", "3786912000"),
        ("maxvisits", "3"),
        ("fallback", &format!("{E}/over")),
        ("title", "NS"),
        ("status", "disabled"),
    ] {
        assert_eq!(client.entry::<String>("SHORTEN.INFO a", name), value);
    }
    edit("--enable --clear notbefore --clear expires");
    assert_eq!(client.entry::<String>("SHORTEN.INFO a", "status"), "active");
    assert_eq!(client.number("TTL link:{a}"), -1);
}

#[test]
fn a_bad_command_changes_nothing() {
    let server = Server::with(&["shorten.deny-hosts bad.example"]);
    server.client().batch::<redis::Value>(campaign());
    let before = contents(&server.url());
    for (line, cause) in [
        ("edit --ns acme --url example", "BADURL"),
        ("edit --ns acme --url https://bad.example/", "DENIED"),
        ("edit --ns acme --maxvisits 0", "MAXVISITS"),
        ("edit --ns acme --notafter 2030-01-31", "offset from UTC"),
        ("edit --ns acme --clear limit", "maxvisits"),
        ("edit --ns acme", "--disable"),
        ("delete", "--tag"),
        ("delete --all-ns", "--tag"),
        ("delete --ns acme --search=", "empty"),
        ("delete --ns acme --tag=", "empty"),
        ("delete --ns acme --purge --url=", "empty"),
    ] {
        run(&server.url(), &Vec::from_iter(line.split(' ').chain(["--yes"]))).ends(2, &[cause]);
    }
    assert_eq!(contents(&server.url()), before);
}

#[test]
fn a_shared_link_is_named_and_stays_unless_forced() {
    let server = Server::start();
    let mut client = server.client();
    let shared = client.text(format!("SHORTEN {E}/p"));
    client.run(format!("SHORTEN.ALIAS own {E}/p"));
    let disable = ["edit", "--host", "example.com", "--disable", "--yes", "--force"];
    run(&server.url(), &disable[..5])
        .ends(1, &[&format!("{shared} stays"), "--force", "Changed 1 link", "Refused 1 link"]);
    assert_eq!(client.optional_text("EXPAND own"), None);
    assert!(client.optional_text(format!("EXPAND {shared}")).is_some());
    run(&server.url(), &disable).ends(0, &["Changed 2 links"]);
    assert_eq!(client.optional_text(format!("EXPAND {shared}")), None);
}

#[test]
fn repointing_leaves_a_link_of_which_only_a_fallback_or_target_matches() {
    let server = Server::start();
    let mut client = server.client();
    let old = "https://old.example/p";
    client.run(format!("SHORTEN.ALIAS other {E} FALLBACK {old} TARGET device:ios {old}"));
    for filter in [["--old-url", old], ["--host", "OLD.example"]] {
        client.run("SHORTEN.DEL own PURGE");
        client.run(format!("SHORTEN.ALIAS own {old}"));
        run(
            &server.url(),
            &[&["edit", "--yes", "--url", "https://new.example/"][..], &filter].concat(),
        )
        .ends(0, &["other is left out", "Changed 1 link"]);
        assert_eq!(
            ["own", "other"].map(|it| client.text(format!("EXPAND {it}"))),
            ["https://new.example/", E]
        );
    }
}

#[test]
fn a_link_whose_visits_are_not_known_is_not_unvisited() {
    let server = Server::start();
    let mut client = server.client();
    for (flags, left) in [(&[][..], 4), (&["--purge"], 3)] {
        client.run("FLUSHALL");
        client.batch::<redis::Value>([
            format!("SHORTEN.RESTORE retired {E} RETIRED"),
            format!("SHORTEN.ALIAS idle {E}"),
            format!("SHORTEN.ALIAS damaged {E}"),
            "SET link:{damaged}:stats junk".into(),
        ]);
        run(&server.url(), &[&["delete", "--unvisited", "--yes"], flags].concat())
            .ends(0, &["d 1 link."]);
        assert_eq!((client.number("DBSIZE"), client.text("EXPAND damaged")), (left, E.into()));
    }
}

#[test]
fn an_edit_waits_until_the_links_are_counted_for_a_cap() {
    let server = Server::with(&["shorten.max-bytes =1mb"]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS a {E}"));
    client.batch::<redis::Value>(["DEBUG POPULATE 300000", "DEBUG RELOAD"]);
    run(&server.url(), &["edit", "--host", "example.com", "--title", "Longer", "--yes"])
        .ends(0, &["Changed 1 link"]);
}

#[test]
fn a_full_server_can_be_purged() {
    let server = Server::start();
    let mut client = server.client();
    client.batch::<redis::Value>(campaign());
    client.run("CONFIG SET maxmemory 1");
    let sms = |words: &[&str]| {
        run(&server.url(), &[words, &["--ns", "acme", "--tag", "sms", "--yes"]].concat())
    };
    sms(&["edit", "--disable"]).ends(3, &["OOM"]);
    sms(&["delete"]).ends(0, &["Deleted 150 links"]);
    sms(&["delete", "--purge"]).ends(0, &["Purged 151 links"]);
    assert_eq!(client.number("DBSIZE"), 151);
}

#[test]
fn on_a_terminal_it_asks_first_and_changes_only_what_it_asked_about() {
    const ON_A_TERMINAL: &str = "
import os, pty, sys
child, terminal = pty.fork()
if not child:
    os.execv(sys.argv[1], sys.argv[1:])
shown = b''
while not shown.endswith(b'This will delete 150 links. Go on? [y/N] '):
    shown += os.read(terminal, 4096)
print(flush=True)
os.write(terminal, input().encode() + b'\\n')
try:
    while os.read(terminal, 4096): pass
except OSError: pass
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))";
    let server = Server::start();
    let mut client = server.client();
    client.batch::<redis::Value>(campaign());
    for (answer, code, status) in [("", 2, "active"), ("no", 2, "active"), ("y", 0, "deleted")] {
        let mut command = Command::new(python());
        command.args(["-c", ON_A_TERMINAL, env!("CARGO_BIN_EXE_shorten-cli"), "delete"]);
        command.args(["--ns", "acme", "--tag", "sms", "--redis", &server.url()]);
        let mut asking = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        asking.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        client.run(format!("SHORTEN.ALIAS late {E} NS acme TAG sms"));
        writeln!(asking.stdin.take().unwrap(), "{answer}").unwrap();
        assert_eq!(asking.wait().unwrap().code(), Some(code));
        assert_eq!(client.text("EXPAND late NS acme"), E);
        client.run("SHORTEN.DEL late NS acme PURGE");
        assert_eq!(client.entry::<String>("SHORTEN.INFO c0 NS acme", "status"), status);
    }
}
