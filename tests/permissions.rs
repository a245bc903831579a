//! ACLs hold for every key that a command touches.

use redis::Value;
use shorten_testkit::{Server, cmd, faulty_module};

use crate::index_support::{QUESTIONS, ask, listed, namespaces, try_ask};
use crate::support::{E, WRITTEN_CODES, block_candidates, keys, scan, writes};

#[test]
fn a_key_pattern_confines_a_tenant() {
    let server = Server::start();
    let (mut admin, mut tenant) = (server.client(), server.user("acme", "+@all ~link:acme:*"));
    admin.batch::<Value>(writes());
    let digest = admin.text("DEBUG DIGEST");
    let reads = [
        "EXPAND docs",
        "SHORTEN.REDIRECT_RO docs",
        "SHORTEN.INFO docs",
        "SHORTEN.STATS docs",
        &format!("SHORTEN.LOOKUP {E}"),
    ]
    .map(String::from);
    for line in writes().iter().chain(&reads) {
        for elsewhere in ["", "NS other", "NS acme2"] {
            assert!(
                tenant.error(format!("{line} {elsewhere}")).starts_with("NOPERM"),
                "{line} {elsewhere}"
            );
        }
    }
    assert_eq!(scan(&mut tenant, "").len(), 0);
    assert_eq!(admin.text("DEBUG DIGEST"), digest);

    admin.run("FLUSHALL");
    tenant.batch::<Value>(writes().iter().chain(&reads).map(|line| format!("{line} NS acme")));
    assert!(keys(&mut admin).iter().all(|key| key.starts_with("link:acme:{")));
    assert_eq!(scan(&mut tenant, "NS acme").len(), WRITTEN_CODES);
    tenant.refuses("SHORTEN example.com NS acme", "BADURL", "scheme");
    tenant.refuses(format!("SHORTEN {E} NS acme LENGTH 99"), "ERR", "LENGTH");
    tenant.refuses(format!("SHORTEN.ALIAS a?b {E} NS acme"), "BADCODE", "letters");
}

#[test]
fn the_index_answers_only_those_who_may_read_the_whole_namespace() {
    let server = Server::start();
    let mut admin = server.client();
    for name in ["acme", "rival"] {
        admin.run(format!("SHORTEN.ALIAS {name}-secret {E} TAG secret NS {name}"));
        admin.run(format!("SHORTEN.VISIT {name}-secret NS {name}"));
    }
    let own = "~link:acme:* +shorten.list +shorten.totals +shorten.sumstats +shorten.tags \
               +shorten.namespaces";
    let mut rules = vec![
        own.to_owned(),
        "+@all %R~link:acme:*".into(),
        format!("{own} (+expand ~link:*)"),
        format!("{own} %W~link:*"),
        format!("{own} ~link:rival:{{a*"),
        format!("{own} ~link:rival:{{*}}"),
    ];
    if admin.try_query::<()>("ACL SETUSER probe db=1").is_ok() {
        rules.insert(0, format!("{own} db=0 (db=1 +@all ~link:*)"));
    }
    for (number, rules) in rules.iter().enumerate() {
        let mut tenant = server.user(&format!("u{number}"), rules);
        for question in QUESTIONS {
            ask::<Value>(&mut tenant, format!("{question} NS acme"));
            for elsewhere in ["", "NS rival", "NS unused"] {
                let error = tenant.error(format!("{question} {elsewhere}"));
                assert!(
                    error.starts_with("NOPERM") && !error.contains("secret"),
                    "{rules}: {error}"
                );
            }
        }
        assert_eq!(listed(&mut tenant, "NS acme"), "acme-secret");
        assert_eq!(namespaces(&mut tenant), ["acme"], "{rules}");
    }
    assert_eq!(admin.stat("index_namespaces"), 1, "a refused question builds nothing");

    let mut writer = server.user("writer", "+@all -@read ~*");
    for question in QUESTIONS {
        writer.refuses(format!("{question} NS acme"), "NOPERM", "");
    }
    assert!(
        try_ask::<(Value, Vec<String>)>(&mut writer, "SHORTEN.NAMESPACES")
            .map_or(true, |it| it.1.is_empty())
    );

    // These patterns cover the namespace's empty code, and not all of its links.
    let mut odd = server.user("odd", "+@all ~link:rival:{[^r]*");
    for line in ["SHORTEN.LIST", "SHORTEN.LIST SEARCH none", "SHORTEN.SUMSTATS"] {
        let error = try_ask::<Value>(&mut odd, format!("{line} NS rival")).unwrap_err();
        assert!(error.code() == Some("NOPERM") && !error.to_string().contains("secret"), "{error}");
    }
}

#[test]
fn a_key_of_one_namespace_does_not_open_another() {
    let server = Server::start();
    let mut tenant = server.user("acme", "+shorten ~link:acme:* (+expand ~link:*)");
    tenant.refuses(format!("SHORTEN link:acme:{{x}} {E} NS victim"), "ERR", "must be the URL");
    let mut tenant = server.user("creator", "+shorten.create ~link:acme:* (+expand ~link:*)");
    let foreign = format!("SHORTEN.CREATE link:acme:{{x}}:id:1 1 {E} NS victim");
    assert!(tenant.error(foreign).starts_with("NOPERM"));
    assert_eq!(server.client().number("DBSIZE"), 0);
}

#[test]
fn a_read_only_user_can_expand_but_not_write() {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS docs {E}"));
    let users = [
        server.user("keys", "+@all %R~link:*"),
        server.user("named", "+expand ~*"),
        server.user("nonwriter", "+@all -@write ~*"),
        server.user("queuer", "+@all -@write +@list ~*"),
        server.user("mapper", "+@all -@write +geoadd ~*"),
        server.user("elsewhere", "+@all -@write ~* (+@all ~tmp:*)"),
    ];
    let reader = server.is_at_least(7, 2).then(|| server.user("reader", "+@read ~*"));
    for mut user in users.into_iter().chain(reader) {
        assert_eq!(user.text("EXPAND docs"), E);
        for line in writes() {
            assert!(user.error(line.as_str()).starts_with("NOPERM"), "{line}");
        }
    }
}

#[test]
fn a_category_that_is_taken_away_holds_from_the_next_command_and_no_narrower_rule_does() {
    let server = Server::start();
    let (mut admin, mut user) = (server.client(), server.user("app", "+@all ~*"));
    for rule in ["-@slow", "-@list -@geo", "-@geo -@string -@hash -@keyspace", "-@dangerous"] {
        admin.run(format!("ACL SETUSER app +@all {rule}"));
        user.batch::<Value>([format!("SHORTEN.ALIAS docs {E}"), "EXPAND docs".into()]);
    }
    admin.run("ACL SETUSER app -@write");
    user.refuses("SHORTEN.DEL docs PURGE", "NOPERM", "shorten.del");
    assert!(
        user.try_query::<Value>(cmd!("EVAL", "return redis.call('SHORTEN.DEL', 'docs')", 0))
            .is_err()
    );
    assert_eq!(user.text("EXPAND docs"), E);
    admin.run("ACL SETUSER app -@read");
    user.refuses("SHORTEN.INFO docs", "NOPERM", "shorten.info");
    let listed = user.try_query::<(u64, Vec<Value>)>("SHORTEN.SCAN 0 ALLNS");
    assert!(listed.unwrap_or_default().1.is_empty());

    // Passing the check for some keys must not open the others to the next command.
    for (pattern, own) in [("link:mine:*", "x NS mine"), ("link:{mine*", "mine")] {
        admin.run(format!("ACL SETUSER app +@all -@write clearselectors (+@all ~{pattern})"));
        user.run(format!("SHORTEN.DEL {own}"));
        user.refuses("SHORTEN.DEL docs PURGE", "NOPERM", "");
    }
    assert_eq!(admin.text("EXPAND docs"), E);
}

#[test]
fn a_selector_lends_its_keys_to_no_other_command_or_database() {
    let server = Server::start();
    let mut admin = server.client();
    for name in ["acme", "beta"] {
        admin.run(format!("SHORTEN.ALIAS {name}-secret {E} MAXVISITS 1 NS {name}"));
    }
    let own = "~link:acme:* +shorten.scan +shorten.lease";
    let mut rules = vec![format!("{own} (+expand ~link:*)")];
    if admin.try_query::<()>("ACL SETUSER probe db=1").is_ok() {
        rules.push(format!("{own} db=0 (db=1 +shorten.scan +shorten.lease ~link:*)"));
    }
    for (number, rules) in rules.iter().enumerate() {
        let mut tenant = server.user(&format!("u{number}"), rules);
        assert_eq!(scan(&mut tenant, "NS beta").len(), 0, "{rules}");
        let all = format!("{:?}", tenant.get::<Value>("SHORTEN.SCAN 0 ALLNS"));
        assert!(!all.contains("beta"), "{rules}: {all}");
        tenant.refuses("SHORTEN.LEASE 9 NS beta", "NOPERM", "link:beta:");
        assert_eq!(scan(&mut tenant, "NS acme").len(), 1);
        tenant.run("SHORTEN.LEASE 9 NS acme");
    }
    let mut visitor = server.user("visitor", "+shorten.visit ~link:acme:{*} (+set +get ~*)");
    visitor.refuses("SHORTEN.VISIT acme-secret NS acme", "NOPERM", ":stats");
    assert_eq!(admin.get::<Vec<String>>("KEYS link:beta:*"), ["link:beta:{beta-secret}"]);
}

#[test]
fn keys_beyond_the_declared_one_are_checked_too() {
    let server = Server::start();
    let mut admin = server.client();
    let first = block_candidates(&mut admin, &format!("SHORTEN {E}"), 1).remove(0);
    admin.run(format!("SHORTEN.ALIAS docs {E}"));
    admin.run(format!("SHORTEN.RESTORE made {E} ID {{made}}"));
    let mut ids_only = server.user("ids", "+@all ~*:id:*");
    let mut no_ids = server.user("noids", "+@all ~link:{*} ~*:stats ~*:visitors");
    let mut narrow = server.user("narrow", &format!("+@all ~link:{{{first}}} ~link:{{docs}}"));
    let mut links_only = server.user("links", "+@all ~link:{*}");
    let mut no_visitors = server.user("counts", "+@all ~link:{*} ~*:stats");
    let digest = admin.text("DEBUG DIGEST");

    narrow.refuses(format!("SHORTEN {E}"), "NOPERM", "link:{");
    narrow.refuses(format!("SHORTEN.LOOKUP {E}"), "NOPERM", "link:{");
    narrow.refuses(format!("SHORTEN link:{{docs}} {E}/other"), "NOPERM", "link:{");
    links_only.refuses(format!("SHORTEN {E} USING counter"), "NOPERM", ":counter");
    links_only.refuses(format!("SHORTEN {E} USING snowflake DEDUPE"), "NOPERM", ":url:");
    for line in
        ["SHORTEN.VISIT docs", "SHORTEN.STATS docs", "SHORTEN.DEL docs", "SHORTEN.EDIT docs EX 100"]
    {
        links_only.refuses(line, "NOPERM", ":stats");
    }
    for id in ["new", "{made}"] {
        ids_only.refuses(format!("SHORTEN.CREATE {id} {E}"), "NOPERM", "link:{");
    }
    for line in
        ["SHORTEN.DEL made", "SHORTEN.EDIT made EX 100", &format!("SHORTEN.RESTORE x {E} ID x")]
    {
        no_ids.refuses(line, "NOPERM", ":id:");
    }
    no_visitors.refuses("SHORTEN.DEL docs", "NOPERM", ":visitors");
    let in_script = links_only.error(cmd!("EVAL", "return redis.call('SHORTEN.VISIT', 'docs')", 0));
    assert!(
        in_script.contains("no permissions to access the 'link:{docs}:stats' key"),
        "{in_script}"
    );
    assert_eq!(admin.text("DEBUG DIGEST"), digest);
}

#[test]
fn a_user_needs_none_of_the_native_commands() {
    let server = Server::start();
    let rules = "+shorten +shorten.create +shorten.alias +shorten.restore +shorten.edit +shorten.del +shorten.visit +shorten.redirect +shorten.lease +shorten.stats +shorten.scan ~link:*";
    let mut user = server.user("app", rules);
    user.batch::<Value>(writes());
    assert_eq!(user.entry::<u64>("SHORTEN.STATS docs", "visitors"), 1);
    assert_eq!(scan(&mut user, "").len(), WRITTEN_CODES);
}

#[test]
fn another_module_can_call_without_a_user() {
    let server = Server::custom(Some(faulty_module()), &[]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    client.run("SHORTEN.FAULT VISIT-WITHOUT-USER");
    client.run(cmd!("EVAL", "redis.call('SHORTEN.FAULT', 'VISIT-WITHOUT-USER')", 0));
    assert_eq!(client.entry::<u64>("SHORTEN.INFO docs", "visits"), 2);
}

#[test]
fn no_argument_reaches_a_key_that_is_not_a_link() {
    let server = Server::start();
    let mut client = server.client();
    client.batch::<Value>(writes());
    for key in ["secret", "link:{x}:secret}", "link:{a b}", "link:{}", "link:secret"] {
        client.run(cmd!("SET", key, "hidden"));
    }
    let digest = client.text("DEBUG DIGEST");
    for code in [
        "secret",
        "x}:secret",
        "link:{x}:secret}",
        "a b",
        "",
        "link:secret",
        "ids}:counter",
        "link:{ids}:counter",
        "ids",
        "link:{docs}:stats",
    ] {
        for name in ["EXPAND", "SHORTEN.VISIT", "SHORTEN.INFO", "SHORTEN.STATS"] {
            assert_eq!(client.get::<Value>(cmd!(name, code)), Value::Nil, "{name} {code}");
        }
        assert_eq!(client.number(cmd!("SHORTEN.DEL", code, "PURGE")), 0);
        assert_eq!(client.number(cmd!("SHORTEN.EDIT", code, "FORCE", "DISABLE")), 0);
    }
    assert_eq!(client.text("DEBUG DIGEST"), digest);

    // A key that the client puts before the URL decides nothing.
    assert_eq!(client.text(format!("SHORTEN link:{{chosen}} {E}/p")), "TlvtlK8");
    assert_ne!(client.text(format!("SHORTEN link:{{chosen}} {E}/p MAXVISITS 1")), "chosen");
    assert_eq!(client.number("EXISTS link:{chosen}"), 0);
}
