//! `import --from-keys` and `--from-hash`.

use redis::ConnectionLike;
use shorten_testkit::{Cluster, SentinelGroup, Server, cmd, skip};

use crate::import::info;
use crate::support::run;

const E: &str = "https://example.com/";
const EXPIRY_MS: i64 = 4_000_000_000_123;

/// The permissions that docs/permissions.md gives.
const ACL: &str = "~link:* %R~old* +info +shorten.restore +shorten.info +pexpiretime";
const IN_CLUSTER: &str = "+cluster|slots +cluster|nodes +asking";

fn add_mover(server: &Server, more: &str) -> String {
    let of_fields = if server.has_command("hpexpiretime") { "+hpexpiretime" } else { "" };
    server.user("mover", &format!("{ACL} +scan +strlen +get +hscan {of_fields} {more}"));
    format!("redis://mover:secret@127.0.0.1:{}", server.port)
}

fn assert_adopts(url: &str, flags: &[&str], redis: &mut dyn ConnectionLike) {
    let codes = Vec::from_iter((0..40).map(|n| format!("a+{n}==")));
    for code in &codes {
        let (key, url) = (format!("old[*]:{code}"), format!("{E}{code}"));
        cmd!("SET", key, url, "PXAT", EXPIRY_MS).exec(redis).unwrap();
        cmd!("HSET", "olds", code, url).exec(redis).unwrap();
    }
    cmd!("PEXPIREAT", "olds", EXPIRY_MS).exec(redis).unwrap();
    // The prefix would match this if it were taken for a pattern.
    cmd!("SET", "old*:other", E).exec(redis).unwrap();
    for (flag, source, namespace) in [("--from-keys", "old[*]:", "k"), ("--from-hash", "olds", "h")]
    {
        let args = [&["import", flag, source, "--ns", namespace], flags].concat();
        let key = |code: &String| format!("link:{namespace}:{{{code}}}");
        run(url, &[&args[..], &["--dry-run"]].concat()).ends(0, &["Would import 40 links."]);
        assert_eq!(cmd!("EXISTS", key(&codes[0])).query(redis), Ok(0));
        for _ in 0..2 {
            assert_eq!(run(url, &args).ends(0, &[]).err, "Imported 40 links.\n");
        }
        for code in &codes {
            assert_eq!(
                cmd!("EXPAND", code, "NS", namespace).query(redis),
                Ok(format!("{E}{code}"))
            );
            assert_eq!(cmd!("PEXPIRETIME", key(code)).query(redis), Ok(EXPIRY_MS));
            assert_eq!(cmd!("PEXPIRETIME", format!("old[*]:{code}")).query(redis), Ok(EXPIRY_MS));
        }
    }
    assert_eq!(cmd!("HLEN", "olds").query(redis), Ok(40));
}

#[test]
fn keys_and_hashes_are_adopted_with_the_documented_permissions() {
    let server = Server::start();
    assert_adopts(&add_mover(&server, ""), &[], &mut server.client().connection);
}

#[test]
fn keys_and_hashes_are_adopted_on_a_cluster() {
    let cluster = Cluster::start(3);
    let urls = Vec::from_iter(cluster.nodes.iter().map(|node| add_mover(node, IN_CLUSTER)));
    assert_adopts(&urls[0], &[], &mut cluster.connect());
}

#[test]
fn keys_and_hashes_are_adopted_behind_sentinel() {
    let group = SentinelGroup::start(&[]);
    let flags = group.flags();
    let flags = flags.each_ref().map(String::as_str);
    assert_adopts(&group.sentinel.url(), &flags, &mut group.nodes[0].client().connection);
}

#[test]
fn what_is_no_link_is_named_and_the_modules_own_keys_are_left_alone() {
    let server = Server::start();
    let mut client = server.client();
    for line in [
        "SHORTEN E USING counter NS team",
        "SHORTEN.CREATE order E",
        "SHORTEN.ALIAS held E",
        "SHORTEN.VISIT held",
        "SET link:docs E",
        "SET link:held E2",
        "SET link:a:b E",
        "SET link:text hello",
        "SET link:next_id 41",
        "RPUSH link:queue E",
        "SETRANGE link:huge 2000000 x",
    ] {
        client.run(line.replace(" E", &format!(" {E}")));
    }
    client.run(cmd!("SET", "link:binary", b"\xff"));
    let said = [
        "key \"link:held\": refused \"held\": TAKEN",
        "key \"link:a:b\": refused: BADCODE",
        "key \"link:text\": refused \"text\": BADURL",
        "key \"link:next_id\": skipped",
        "key \"link:queue\": refused: WRONGTYPE",
        "key \"link:huge\": refused: BADURL the value is over 1 MiB",
        "key \"link:binary\": refused: BADURL",
        " 1 link; 1 number skipped; 6 rows refused.",
    ];
    for flags in [&["--dry-run"][..], &[], &[]] {
        run(&server.url(), &[&["import", "--from-keys", "link:"], flags].concat()).ends(1, &said);
    }
    assert_eq!(client.text("EXPAND docs"), E);
    assert_eq!(info::<Option<u64>>(&server, "docs", "expires"), None);

    client.run("EXPIRE link:docs 1000");
    run(&server.url(), &["import", "--from-keys", "link:"])
        .ends(1, &["leads to that URL, but differs in"]);
    run(&server.url(), &["import", "--from-keys", "typo:"]).ends(0, &["No key"]);
    for (args, cause) in [
        (&["--from-hash", "typo"][..], "there is no hash"),
        (&["--from-hash", "link:docs"], "is not a hash"),
        (&["--from-hash", "link:{held}"], "the module's own"),
        (&["--from-hash", "a", "links.csv"], "cannot be used with"),
        (&[], "required"),
    ] {
        run(&server.url(), &[&["import"], args].concat()).ends(2, &[cause]);
    }
}

#[test]
fn a_large_hash_is_read_in_small_pages() {
    let server = Server::start();
    let mut client = server.client();
    client.batch::<()>((0..10_000).map(|n| format!("HSET old c{n} {E}{n}")));
    run(&server.url(), &["import", "--from-hash", "old"]).ends(0, &["Imported 10,000 links."]);
    let calls = client.info("commandstats", "cmdstat_hscan");
    let calls: u32 = calls.split(['=', ',']).nth(1).unwrap().parse().unwrap();
    assert!(calls >= 15, "{calls} pages");
    assert_eq!(client.text("EXPAND c9999"), format!("{E}9999"));
}

#[test]
fn a_field_keeps_an_expiry_of_its_own() {
    let server = Server::start();
    if !server.has_command("hpexpiretime") {
        return skip("this server has no expiry for fields");
    }
    let mut client = server.client();
    client.run(format!("HSET old soon {E} late {E}"));
    client.run(format!("HPEXPIREAT old {EXPIRY_MS} FIELDS 1 soon"));
    let args = ["import", "--from-hash", "old"];
    run(&add_mover(&server, "-hpexpiretime"), &args).ends(3, &["NOPERM"]);
    assert_eq!(client.number("DBSIZE"), 1);
    run(&add_mover(&server, ""), &args).ends(0, &["Imported 2 links."]);
    assert_eq!(client.number("PEXPIRETIME link:{soon}"), EXPIRY_MS);
    assert_eq!(client.number("PEXPIRETIME link:{late}"), -1);
}
