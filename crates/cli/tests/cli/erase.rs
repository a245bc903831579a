//! `erase` and `namespaces drop` remove all that was asked for, and nothing else.

use shorten_testkit::Server;

use crate::deployment::Deployment;
use crate::support::run;

const E: &str = "https://example.com";

#[test]
fn every_spelling_is_erased_and_near_matches_are_named() {
    Deployment::each(&[], |site| {
        site.fill([
            format!("SHORTEN.RESTORE plain {E}/u/ann PLAIN"),
            "SHORTEN.ALIAS loud HTTPS://EXAMPLE.com:443/u/%61nn NS acme".into(),
            format!("SHORTEN.ALIAS target https://other.example/ TARGET device:ios {E}/u/./ann"),
            format!("SHORTEN.ALIAS tracked {E}/u/ann?utm=1 NS acme"),
            format!("SHORTEN.ALIAS anna {E}/u/anna"),
        ]);
        let near = format!("acme/tracked in database 0: {E}/u/ann?utm=1");
        site.run(&format!("erase {E}/u/ann")).ends(2, &["erase 3 links", &near]);
        let done = site.run(&format!("erase {E}/u/ann --yes")).ends(0, &["Erased 3 links", &near]);
        assert!(!done.err.contains("anna"), "{done:?}");
        let left = site.run("list --all-ns").ends(0, &[]).out;
        assert_eq!(
            [left.matches("deleted").count(), left.matches("/u/").count()],
            [3, 2],
            "{left}"
        );
        site.run("erase example.com/u/ann --yes").ends(2, &["scheme is missing"]);
    });
}

#[test]
fn every_database_is_searched_or_the_erasure_says_that_it_is_incomplete() {
    let server = Server::start();
    let mut client = server.client();
    let erase = |user: &str, rules: &str| {
        server.user(user, &format!("~link:* +shorten.scan +shorten.del {rules}"));
        run(&server.url().replace("//", &format!("//{user}:secret@")), &["erase", E, "--yes"])
    };
    for database in [0, 3] {
        client.batch::<()>([format!("SELECT {database}"), format!("SHORTEN.ALIAS a {E}")]);
    }
    erase("blind", "").ends(1, &["Erased 1 link", "Other databases"]);
    erase("confined", "+info").ends(1, &["Erased 0 links", "Database 3"]);
    erase("documented", "+info +select").ends(0, &["Erased 1 link"]);
    assert_eq!(client.entry::<String>("SHORTEN.INFO a", "url"), "");
}

#[test]
fn dropping_a_namespace_leaves_another_programs_keys_alone_and_check_names_them() {
    Deployment::each(&[], |site| {
        site.fill([
            format!("SHORTEN {E} USING counter DEDUPE NS t"),
            r#"SET link:t:{43} {"a":1}"#.into(),
            "HSET link:t:{43}:stats likes 5".into(),
            "RPUSH link:t:{44} item".into(),
            "SET link:t:{45}:visitors 17".into(),
        ]);
        let found = site.run("check").ends(1, &[]).out;
        assert!(found.contains(r#""link:t:{43}": damaged: a string that is no link"#), "{found}");
        site.run("export").ends(1, &[r#""link:t:{43}" is left out"#, "Exported 1 link"]);
        site.run("namespaces drop t --purge --yes")
            .ends(1, &["Purged 1 link", r#""link:t:{43}" stays"#]);
        site.wait_for_keys("link:t:*", 4);
        assert_eq!(site.send::<String>(["GET link:t:{43}"]), [r#"{"a":1}"#]);

        site.fill(["SET link:{46} user:46"]);
        assert!(site.run("check").ends(1, &[]).out.contains(r#"{46}": another program's value"#));
    });
}
