//! Stopping links that exist: `deny-existing`, `deny-file`, `DEL … ERASE` and `audit`.

use std::fs;
use std::path::Path;
use std::process::Command;

use redis::Value;
use shorten_testkit::{Client, Server, cmd, module, wait_until};

use crate::support::{E, keys, output_of, scan};

const BAD: &str = "https://login.bad.example/";

fn status(client: &mut Client, code: &str) -> String {
    client.entry(format!("SHORTEN.INFO {code}"), "status")
}

fn with_deny_file(content: &str) -> (Server, tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("denied.txt");
    fs::write(&path, content).unwrap();
    let setting = format!("shorten.deny-file {}", path.display());
    (Server::with(&[&setting]), folder, path)
}

fn rename_over(path: &Path, content: impl AsRef<[u8]>) {
    fs::write(path.with_extension("new"), content).unwrap();
    fs::rename(path.with_extension("new"), path).unwrap();
}

fn file_state(client: &mut Client) -> String {
    client.info("shorten", "shorten_deny_file_state")
}

#[test]
fn a_denied_host_stops_its_links_in_every_spelling_until_it_is_taken_off() {
    let server = Server::start();
    let mut client = server.client();
    let urls = [
        BAD,
        "https://BAD.example.:8443/x",
        "http://ok.example@bad.example",
        "https://bad%2Eexample/é",
    ];
    let mut codes: Vec<String> = client.batch(urls.map(|url| cmd!("SHORTEN", url)));
    codes.push(client.text(format!("SHORTEN {BAD} MAXVISITS 1")));
    let innocent = client.text("SHORTEN https://notbad.example/bad.example");

    let before = client.text("DEBUG DIGEST");
    client.run("CONFIG SET shorten.deny-hosts bad.example shorten.allow-hosts other.example");
    for code in &codes {
        for line in ["EXPAND CODE", "SHORTEN.VISIT CODE VISITOR ann", "SHORTEN.VISIT CODE BOT"] {
            assert_eq!(client.optional_text(line.replace("CODE", code)), None, "{line} {code}");
        }
        assert_eq!(status(&mut client, code), "blocked");
    }
    assert_eq!(client.text("DEBUG DIGEST"), before, "nothing is written or counted");
    assert_eq!(status(&mut client, &innocent), "active", "an allow list stops no stored link");

    client.run("CONFIG SET shorten.deny-existing no");
    assert_eq!(client.text(cmd!("EXPAND", codes[0])), BAD);
    client.run(cmd!("CONFIG", "SET", "shorten.deny-hosts", "", "shorten.deny-existing", "yes"));
    let reopened: Vec<String> = client.batch(codes.iter().map(|code| cmd!("SHORTEN.VISIT", code)));
    assert_eq!(reopened, [&urls[..], &[BAD]].concat());
}

#[test]
fn blocked_ranks_below_disabled_and_works_on_a_full_replica() {
    let (primary, replica) = (Server::start(), Server::start());
    let states = [
        ("DISABLED", "disabled"),
        ("RETIRED", "deleted"),
        ("MAXVISITS 1 VISITS 1", "blocked"),
        ("NOTBEFORE 4000000000", "blocked"),
    ];
    for (code, (options, _)) in states.iter().enumerate() {
        primary.client().run(format!("SHORTEN.RESTORE {code} {BAD} {options}"));
    }
    primary.client().run(format!("SHORTEN.ALIAS open {BAD}"));
    replica.follow(&primary);
    let mut client = replica.client();
    client.run("CONFIG SET maxmemory 1 shorten.deny-hosts bad.example");
    assert_eq!(client.optional_text("EXPAND open"), None);
    for (code, (_, expected)) in states.iter().enumerate() {
        assert_eq!(status(&mut client, &code.to_string()), *expected);
    }
}

#[test]
fn a_changed_deny_file_takes_over_whole_and_the_old_list_serves_until_then() {
    let feed = |name: &str| -> String {
        let middle: String = (0..300_000).map(|n| format!("0.0.0.0 {name}{n}.example\n")).collect();
        format!("# feed\nfirst.{name}\n{middle}not a host\nboth.example\nlast.{name}")
    };
    let (server, _folder, path) = with_deny_file(&feed("old"));
    let mut client = server.client();
    let hosts = ["first.old", "last.old", "both.example", "first.new", "last.new"];
    client.batch::<()>(hosts.map(|host| format!("SET link:{{{host}}} https://www.{host}/")));
    let blocked = |client: &mut Client| {
        let mut at_once = redis::pipe();
        hosts.iter().for_each(|host| _ = at_once.cmd("EXPAND").arg(host));
        let answers: Vec<Option<String>> = at_once.atomic().query(&mut client.connection).unwrap();
        answers.iter().map(|answer| if answer.is_none() { 'x' } else { '-' }).collect::<String>()
    };
    assert_eq!((client.stat("denied_hosts"), client.stat("deny_file_bad_lines")), (300_003, 1));
    client.refuses("SHORTEN https://old77.example/", "DENIED", "shorten.deny-file");

    let in_place = |path: &Path, content: String| fs::write(path, content).unwrap();
    for (replace, name, old, new) in [
        (rename_over as fn(&Path, String), "new", "xxx--", "--xxx"),
        (in_place, "old", "--xxx", "xxx--"),
    ] {
        let fingerprint = client.info("shorten", "shorten_policy_fingerprint");
        replace(&path, feed(name));
        wait_until("the new list serves", || {
            let now = blocked(&mut client);
            assert!(now == old || now == new, "a mixture: {now}");
            now == new
        });
        assert_ne!(client.info("shorten", "shorten_policy_fingerprint"), fingerprint);
    }
    assert!(server.log().contains("the first is line 300003"));
}

#[test]
fn a_deny_file_that_goes_bad_keeps_its_last_list_and_shows_nothing_of_itself() {
    let (server, _folder, path) = with_deny_file("secret-host.example\nsecret line\n");
    let mut client = server.client();
    let make_pipe = |path: &Path| {
        fs::remove_file(path).ok();
        output_of(Command::new("mkfifo").arg(path));
    };
    let too_large = |path: &Path| {
        fs::remove_file(path).unwrap();
        fs::File::create(path).unwrap().set_len((256 << 20) + 1).unwrap();
    };
    for (damage, cause) in [
        ((|path| fs::remove_file(path).unwrap()) as fn(&Path), "not found"),
        (|path| rename_over(path, "<html>\n<h1>502 Bad Gateway</h1>"), "bad lines and no host"),
        (|path| rename_over(path, ""), "it has no host"),
        (|path| rename_over(path, "Forbidden"), "bad lines and no host"),
        (|path| rename_over(path, "a.example\napp"), "cut off"),
        (make_pipe, "not a regular file"),
        (too_large, "larger than 256 MiB"),
        (|path| rename_over(path, b"\xff\xfes\0e\0\n\0"), "UTF-16"),
    ] {
        damage(&path);
        wait_until("INFO names the cause", || {
            client.info("shorten", "shorten_deny_file_error").contains(cause)
        });
        assert!(file_state(&mut client) == "unreadable" && server.log().contains(cause));
        client.refuses("SHORTEN https://secret-host.example/", "DENIED", "deny-file");
        client.run("SHORTEN https://a.app/");
    }
    let shown = format!(
        "{} {:?}",
        client.text("INFO shorten"),
        client.get::<Value>("CONFIG GET shorten.*")
    );
    assert!(!(shown + &server.log()).contains("secret"));

    rename_over(&path, "# none today\n");
    wait_until("it is read again", || file_state(&mut client) == "ready");
    client.run("SHORTEN https://secret-host.example/");
    client.refuses("CONFIG SET shorten.deny-file /etc/hosts", "ERR", "immutable");
}

#[test]
fn a_deny_file_that_is_missing_or_no_list_of_hosts_fails_the_load_and_the_check() {
    let (server, folder) = (Server::without_module(&[]), tempfile::tempdir().unwrap());
    let urls = "https://bad.example/\n";
    let files =
        [None, Some(String::new()), Some(urls.into()), Some(urls.repeat(5000) + "a.example")];
    for (number, content) in files.iter().enumerate() {
        let file = folder.path().join(number.to_string());
        content.iter().for_each(|content| fs::write(&file, content).unwrap());
        for (name, arguments) in [("shorten", &[][..]), ("shorten-check", &["ARGS", "CHECK"])] {
            let setting = [&format!("{name}.deny-file"), file.to_str().unwrap()];
            server.client().error(cmd!(
                "MODULE",
                "LOADEX",
                module().to_str(),
                "CONFIG",
                setting,
                arguments
            ));
        }
    }
    assert_eq!(server.log().matches("deny-file cannot be read").count(), 2 * files.len());
}

#[test]
fn an_adblock_feed_denies_the_hosts_that_it_blocks() {
    let (server, _folder, _) = with_deny_file("||bad.example^\ngood.example##.banner\n");
    server.client().refuses(cmd!("SHORTEN", BAD), "DENIED", "deny-file");
    server.client().run("SHORTEN https://good.example/");
}

#[test]
fn a_stored_host_that_is_too_long_for_dns_is_still_blocked_and_found() {
    let server = Server::with(&["shorten.deny-hosts bad.example"]);
    let mut client = server.client();
    let long = String::from_iter(('\u{3300}'..='\u{3357}').cycle().take(150));
    let padded = format!("b{}ad.example", "\u{ad}".repeat(100));
    for (code, host) in [("long", format!("{long}.bad.example:8443")), ("padded", padded)] {
        client.run(format!("SET link:{{{code}}} https://{host}/"));
        assert_eq!(status(&mut client, code), "blocked");
    }
    assert_eq!(scan(&mut client, "HOST bad.example").len(), 2);
}

#[test]
fn erase_keeps_only_a_mark_which_can_be_restored() {
    let server = Server::start();
    let mut client = server.client();
    let mark = b"\0L3\0U\0S\x07deleted";
    client.batch::<Value>([
        format!("SHORTEN {E}/person USING counter DEDUPE"),
        format!("SHORTEN.ALIAS 2 {E}/person TITLE Ann TAG vip EX 900"),
        format!("SHORTEN.RESTORE 3 {E}/person RETIRED TITLE Ann VISITS 3"),
        "SHORTEN.VISIT 1 VISITOR ann".into(),
        "SHORTEN.VISIT 2 REFERRER ann.example".into(),
    ]);
    assert_eq!(
        client.batch::<u8>((1..=4).map(|code| cmd!("SHORTEN.DEL", code, "ERASE", "FORCE"))),
        [1, 1, 1, 0]
    );
    client.run(cmd!("SHORTEN.RESTORE", 4, "", "RETIRED"));
    assert_eq!(
        keys(&mut client),
        ["link:{1}", "link:{2}", "link:{3}", "link:{4}", "link:{ids}:counter"]
    );
    for code in 1..=4 {
        assert_eq!(client.get::<Vec<u8>>(format!("GETRANGE link:{{{code}}} 0 -5")), mark);
        assert_eq!(client.number(format!("TTL link:{{{code}}}")) > 0, code == 2);
        assert_eq!(client.number(cmd!("SHORTEN.DEL", code, "ERASE")), 0);
        client.refuses(format!("SHORTEN.RESTORE {code} {E}/person RETIRED"), "TAKEN", "retired");
    }
    client.refuses(cmd!("SHORTEN.ALIAS", 5, ""), "BADURL", "empty");
    client.refuses("SHORTEN.DEL 1 ERASE PURGE", "ERR", "choose one");
}

#[test]
fn the_audit_has_one_line_for_each_change_which_no_text_can_forge() {
    let server = Server::start();
    let mut client = server.user("ann", "~* +@all");
    client.batch::<Value>([
        format!("SHORTEN.ALIAS docs {E}/old NS acme"),
        "SHORTEN.EDIT docs NS acme TAG unseen".into(),
    ]);
    client.run("CONFIG SET shorten.audit yes");
    let forgery = "x\" url=none\r\n1:M 01 Jan 2030 # <module> shorten: audit: %s%n\u{2028}";
    client.batch::<Value>([
        cmd!(
            "SHORTEN.EDIT",
            "docs",
            "NS",
            "acme",
            "URL",
            format!("{E}/new"),
            "DISABLE",
            "MAXVISITS",
            5
        ),
        cmd!("SHORTEN.EDIT", "docs", "NS", "acme", "DISABLE"),
        cmd!("SHORTEN.EDIT", "missing", "DISABLE"),
        cmd!("SHORTEN.EDIT", "docs", "NS", "acme", "TITLE", forgery),
        cmd!("SHORTEN.DEL", "docs", "NS", "acme", "ERASE"),
        cmd!("SHORTEN.RESTORE", "old", E, "PLAIN"),
        cmd!("SHORTEN", format!("{E}/p")),
        cmd!("SHORTEN", format!("{E}/p")),
        cmd!("SHORTEN.DEL", "old", "FORCE"),
        cmd!("SHORTEN.DEL", "old"),
        cmd!("SHORTEN.DEL", "old", "PURGE"),
    ]);
    let log = server.log();
    let lines: Vec<&str> =
        log.lines().filter_map(|line| Some(line.split_once("shorten: audit: ")?.1)).collect();
    assert_eq!(
        lines,
        [
            r#"SHORTEN.EDIT user="ann" namespace="acme" code="docs" state="enabled"->"disabled" url="https://example.com/old"->"https://example.com/new" maxvisits=none->"5""#,
            r#"SHORTEN.EDIT user="ann" namespace="acme" code="docs" title=none->"x\" url=none\r\n1:M 01 Jan 2030 # <module> shorten: audit: %s%n\u{2028}""#,
            r#"SHORTEN.DEL user="ann" namespace="acme" code="docs" state="disabled"->"erased""#,
            r#"SHORTEN.RESTORE user="ann" namespace="" code="old" state=none->"plain" url=none->"https://example.com" host=none->"example.com""#,
            r#"SHORTEN user="ann" namespace="" code="TlvtlK8" state=none->"plain" url=none->"https://example.com/p" host=none->"example.com""#,
            r#"SHORTEN.DEL user="ann" namespace="" code="old" state="plain"->"deleted" url="https://example.com"->none host="example.com"->none"#,
            r#"SHORTEN.DEL user="ann" namespace="" code="old" state="deleted"->"purged" url="https://example.com"->none host="example.com"->none"#,
        ]
    );
}
