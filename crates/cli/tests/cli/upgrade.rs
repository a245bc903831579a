//! `upgrade` and `unload`. The faulty build stands for a new release: only it has SHORTEN.FAULT.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use shorten_testkit::{Client, Cluster, Server, cmd, faulty_module, module, neighbour, wait_until};
use tempfile::TempDir;

use crate::support::run;

const URL: &str = "https://example.com/p";
const SETTINGS: [&str; 3] = [
    "shorten.prefix go:",
    "shorten.deny-hosts \"bad.example worse.example\"",
    "shorten.base-url https://s.example.com/",
];
const TENANT: &str = "~go:acme:* +shorten +expand +shorten.visit";
/// What docs/permissions.md asks for.
const OPERATOR: &str = "+multi +exec +discard +module|list +module|loadex +module|unload \
                        +config|get +command|list +acl|list +acl|setuser +client|id +client|kill +info";

/// A server with settings and a link, whose module is a file of its own.
struct Site {
    server: Server,
    folder: TempDir,
    file: String,
}

impl Site {
    fn with(build: &Path, settings: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = install(build, &folder, "libshorten.so");
        let server = Server::custom(Some(Path::new(&file)), &[&SETTINGS, settings].concat());
        server.client().run(format!("SHORTEN.ALIAS docs {URL} NS acme"));
        Self { server, folder, file }
    }

    fn start() -> Self {
        Self::with(module(), &[])
    }

    fn new_file(&self) -> String {
        install(faulty_module(), &self.folder, "new.so")
    }

    fn url_for(&self, user: &str) -> String {
        self.server.url().replace("//", &format!("//{user}:secret@"))
    }

    /// Asserts how the CLI ends, and that it changed nothing and disconnected nobody.
    #[track_caller]
    fn is_untouched_by(&self, user: Option<&str>, args: &[&str], code: i32, parts: &[&str]) {
        let mut bystander = self.server.client();
        let look = |client: &mut Client| {
            // Some tests have taken these commands away.
            let ask = |line| client.try_query::<redis::Value>(line).ok();
            ["MODULE LIST", "ACL LIST", "SHORTEN.INFO docs NS acme"].map(ask)
        };
        let before = (look(&mut bystander), settings(&mut bystander));
        let url = user.map_or(self.server.url(), |user| self.url_for(user));
        run(&url, args).ends(code, parts);
        assert_eq!(bystander.text("EXPAND docs NS acme"), URL);
        assert_eq!((look(&mut bystander), settings(&mut bystander)), before);
    }
}

/// Puts a copy in place by a rename, as a package manager does.
fn install(build: &Path, folder: &TempDir, name: &str) -> String {
    let (draft, file) = (folder.path().join("draft"), folder.path().join(name));
    fs::copy(build, &draft).unwrap();
    fs::rename(draft, &file).unwrap();
    file.to_str().unwrap().to_owned()
}

fn settings(client: &mut Client) -> BTreeMap<String, String> {
    client.get("CONFIG GET shorten*")
}

/// The words of each user. Redis 7.0 lists them in no fixed order.
fn users(server: &Server) -> Vec<Vec<Vec<u8>>> {
    let words = |line: &Vec<u8>| {
        let words = line.split(|byte| b" ()".contains(byte));
        let mut words: Vec<Vec<u8>> = words.map(<[u8]>::to_vec).collect();
        if !server.is_at_least(7, 2) {
            words.sort();
        }
        words
    };
    server.client().get::<Vec<Vec<u8>>>("ACL LIST").iter().map(words).collect()
}

fn is_new(server: &Server) -> bool {
    let commands: Vec<String> = server.client().get("COMMAND LIST FILTERBY MODULE shorten");
    assert!(commands.contains(&"expand".into()), "no module is loaded");
    commands.contains(&"shorten.fault".into())
}

fn log_in(site: &Site, user: &str) -> Client {
    Client::connect(&site.url_for(user)).unwrap()
}

#[test]
fn an_upgrade_under_the_tenant_acl_keeps_every_setting_and_rule() {
    let site = Site::start();
    let server = &site.server;
    let mut tenant = server.user("acme", TENANT);
    server.user("reader", "%R~go:* +expand");
    server.user("editor", "~* &* +@all -shorten.del");
    server.user("mixed", "~a* +get +@hash (~go:acme:* &news +expand) (~b* +set)");
    server.user("wide", "~* +@read -expand +shorten.info");
    let odd_patterns = r#"(~b) "~it's\xff\"\\" +shorten.scan)"#;
    server.client().run(cmd!("ACL", "SETUSER", "odd", "~a)", "+expand", odd_patterns));
    server.client().run("CONFIG SET shorten.stats-days 7");
    let before = (users(server), settings(&mut server.client()));

    // This makes the loader remember one more spelling of the path for the old file.
    site.is_untouched_by(None, &["upgrade", &site.file], 3, &["failed the check"]);
    assert!(server.log().contains("this very file is loaded already"));
    for build in [faulty_module(), module(), faulty_module()] {
        install(build, &site.folder, "libshorten.so");
        let done = run(&server.url(), &["upgrade", &site.file]).ends(0, &["Upgraded", "Closed"]);
        assert!(!done.err.contains("loadmodule"), "{done:?}");
        assert_eq!(is_new(server), build == faulty_module());
        assert_eq!((users(server), settings(&mut server.client())), before);
    }

    assert!(tenant.try_query::<String>("EXPAND docs NS acme").unwrap_err().is_io_error());
    let mut tenant = log_in(&site, "acme");
    assert_eq!(tenant.text("EXPAND docs NS acme"), URL);
    tenant.refuses("SHORTEN https://worse.example/ NS acme", "DENIED", "worse.example");
    tenant.refuses("EXPAND docs", "NOPERM", "key");
    tenant.refuses("SHORTEN.INFO docs NS acme", "NOPERM", "shorten.info");
    log_in(&site, "editor").refuses("SHORTEN.DEL docs NS acme", "NOPERM", "shorten.del");
    log_in(&site, "wide").refuses("EXPAND docs NS acme", "NOPERM", "expand");
    assert_eq!(log_in(&site, "mixed").text("EXPAND docs NS acme"), URL);
}

#[test]
fn the_documented_permissions_suffice_even_for_a_user_whose_own_rules_are_in_the_way() {
    for rules in [format!("{OPERATOR} +expand"), format!("+shorten ({OPERATOR} +expand)")] {
        let site = Site::start();
        site.server.user("operator", &rules);
        let before = users(&site.server);
        let url = site.url_for("operator") + "/?protocol=resp3";
        run(&url, &["upgrade", &site.new_file()]).ends(0, &[]);
        assert!(is_new(&site.server));
        assert_eq!(users(&site.server), before);
    }
}

#[test]
fn an_upgrade_keeps_the_policy_even_if_its_key_has_gone() {
    let (site, replica) = (Site::start(), Site::start());
    let denied = |site: &Site| site.server.client().stat("denied_hosts");
    site.server.client().run("SHORTEN.POLICY ADD deny-hosts worst.example");
    replica.server.follow(&site.server);
    run(&site.server.url(), &["upgrade", &site.new_file(), "--ignore-replicas"]).ends(0, &[]);
    assert_eq!(denied(&site), 3);

    site.server.client().run("FLUSHALL");
    replica.server.catch_up(&site.server);
    run(&replica.server.url(), &["upgrade", &replica.new_file()]).ends(3, &["config sync"]);
    run(&site.server.url(), &["upgrade", &site.file]).ends(0, &[]);
    replica.server.catch_up(&site.server);
    wait_until("it has the key", || {
        replica.server.client().info("shorten", "shorten_policy_state") == "saved"
    });
    run(&replica.server.url(), &["upgrade", &replica.new_file()]).ends(0, &[]);
    assert_eq!([denied(&site), denied(&replica)], [3, 3]);
}

#[test]
fn a_primary_is_refused_while_any_replica_below_it_is_older() {
    let sites = [(); 3].map(|()| Site::start());
    sites.windows(2).for_each(|pair| pair[1].server.follow(&pair[0].server));
    let file = sites[0].new_file();
    for replica in &sites[1..] {
        let named = format!(":{} has 0.", replica.server.port);
        sites[0].is_untouched_by(None, &["upgrade", &file], 3, &[&named, "replicas first"]);
        run(&replica.server.url(), &["upgrade", &file]).ends(0, &[]);
    }
    sites[0].is_untouched_by(None, &["upgrade", &file, "--dry-run"], 0, &[]);
    sites[2].server.client().run("CONFIG SET requirepass other");
    sites[0].is_untouched_by(None, &["upgrade", &file], 3, &["--ignore-replicas"]);
    run(&sites[0].server.url(), &["upgrade", &file, "--ignore-replicas"]).ends(0, &[]);
}

#[test]
fn a_dry_run_and_a_failed_check_leave_nothing_behind() {
    let site = Site::start();
    site.server.user("acme", TENANT);
    let rewritten = || {
        site.server.client().run("CONFIG REWRITE");
        let text = fs::read_to_string(site.server.directory().join("redis.conf")).unwrap();
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        lines.retain(|line| line.contains("shorten") || line.starts_with("loadmodule"));
        lines
    };
    let (before, file) = (rewritten(), site.new_file());
    site.is_untouched_by(None, &["upgrade", &file, "--dry-run"], 0, &["can be upgraded"]);
    site.is_untouched_by(None, &["upgrade", "/nowhere/new.so"], 3, &["nothing was changed"]);
    // A release that lacks a setting is given a name that it does not know.
    let unknown = cmd!("MODULE", "LOADEX", file, "CONFIG", "shorten-check.x", 1, "ARGS", "CHECK");
    site.server.client().error(unknown);
    assert_eq!(rewritten(), before);

    run(&site.server.url(), &["upgrade", &file]).ends(0, &["make loadmodule", &site.file]);
    let modules = rewritten().into_iter().filter(|line| line.starts_with("loadmodule"));
    assert_eq!(modules.collect::<Vec<_>>(), [format!("loadmodule {file}")]);
}

#[test]
fn a_file_that_cannot_take_over_is_refused() {
    let site = Site::with(faulty_module(), &[]);
    site.server.user("acme", TENANT);
    let refuses = |file: &str, cause: &str| {
        site.is_untouched_by(None, &["upgrade", file], 3, &["nothing was changed", "server's log"]);
        assert!(site.server.log().contains(cause), "{cause}");
    };
    site.is_untouched_by(None, &["upgrade", "new.so"], 2, &["not an absolute path"]);
    refuses("/nowhere/new.so", "No such file");

    let file = install(module(), &site.folder, "new.so");
    site.server.user("tester", "(+shorten.fault)");
    refuses(&file, "no command 'shorten.fault'");
    fs::write(&file, &fs::read(module()).unwrap()[..200_000]).unwrap();
    site.is_untouched_by(None, &["upgrade", &file], 2, &["cut short"]);
    site.is_untouched_by(
        None,
        &["upgrade", neighbour().to_str().unwrap()],
        2,
        &["another library"],
    );
    fs::write(&file, "This is no library, though it is long enough to have the header of one.")
        .unwrap();
    refuses(&file, "invalid ELF header");
    fs::set_permissions(&file, Permissions::from_mode(0o644)).unwrap();
    refuses(&file, "execute permissions");
}

#[test]
fn each_missing_permission_is_found_first() {
    let site = Site::start();
    site.server.user("acme", TENANT);
    let file = site.new_file();
    for rule in OPERATOR.split(' ') {
        let name = &rule[1..];
        site.server.user("operator", &format!("{OPERATOR} -{name}"));
        let cause = format!("cannot run {}", name.replace('|', " ").to_uppercase());
        let parts = ["nothing was changed", &cause];
        site.is_untouched_by(Some("operator"), &["upgrade", &file], 3, &parts);
    }
}

#[test]
fn a_server_that_withholds_a_command_is_left_alone() {
    for (setting, cause) in [
        ("enable-module-command no", "enable-module-command"),
        ("rename-command ACL hidden", "cannot run ACL LIST"),
        ("rename-command CLIENT hidden", "cannot run CLIENT KILL"),
        ("rename-command MULTI hidden", "cannot run MULTI"),
    ] {
        let site = Site::with(module(), &[setting]);
        for args in [&["upgrade", &site.new_file()][..], &["unload"], &["unload", "--dry-run"]] {
            site.is_untouched_by(None, args, 3, &["nothing was changed", cause]);
        }
    }
}

#[test]
fn a_server_without_the_module_is_not_given_one() {
    let server = Server::without_module(&[]);
    let mut bystander = server.client();
    for args in [&["upgrade", module().to_str().unwrap()][..], &["unload"]] {
        run(&server.url(), args).ends(3, &["nothing was changed", "no shorten module"]);
        bystander.refuses("EXPAND docs", "ERR", "unknown command");
    }
}

/// The check registers no commands, so it cannot see that the name of a new one is taken.
const NAME_TAKEN: &str = "rename-command LOLWUT shorten.fault";

#[test]
fn if_the_load_fails_after_all_the_old_file_comes_back() {
    let site = Site::with(module(), &[NAME_TAKEN]);
    let server = &site.server;
    server.user("editor", "~* +@all -shorten.del");
    let before = (users(server), settings(&mut server.client()));
    run(&server.url(), &["upgrade", &site.new_file()]).ends(3, &["did not load", "loaded again"]);
    assert_eq!((users(server), settings(&mut server.client())), before);
    assert_eq!(server.client().text("EXPAND docs NS acme"), URL);
}

#[test]
fn if_the_old_file_is_gone_too_the_settings_and_rules_are_printed() {
    let site = Site::with(module(), &[NAME_TAKEN]);
    site.server.user("editor", "~* +@all -shorten.del");
    install(faulty_module(), &site.folder, "libshorten.so");
    let printed = [
        "failed too",
        "shorten.deny-hosts \"bad.example worse.example\"\n",
        "ACL SETUSER editor +@all -shorten.del clearselectors\n",
    ];
    run(&site.server.url(), &["upgrade", &site.file]).ends(3, &printed);
}

#[test]
fn only_the_named_node_of_a_cluster_is_upgraded() {
    let mut cluster = Cluster::start(2);
    let replica = cluster.add_replica(1);
    let code: String = cmd!("SHORTEN", URL).query(&mut cluster.connect()).unwrap();
    let file = faulty_module().to_str().unwrap();
    for (node, expected) in [(replica, [false, false, true]), (1, [false, true, true])] {
        run(&cluster.nodes[node].url(), &["upgrade", file]).ends(0, &[]);
        assert_eq!(cluster.nodes.iter().map(is_new).collect::<Vec<_>>(), expected);
    }
    assert_eq!(cmd!("EXPAND", code).query::<String>(&mut cluster.connect()).unwrap(), URL);
    let stats = cluster.nodes[1].client().info("stats", "sync_partial_ok");
    assert_eq!(stats, "0", "the replica had to connect again");
}

#[test]
fn unload_names_the_rules_in_its_way_and_works_once_they_are_gone() {
    let site = Site::start();
    let server = &site.server;
    server.user("acme", "~go:acme:* +expand");
    server.user("editor", "+@all -shorten.del (+shorten.scan)");
    server.user("reader", "~* +@read");
    let parts = ["nothing was changed", "acme has +expand; editor has -shorten.del +shorten.scan."];
    site.is_untouched_by(None, &["unload"], 3, &parts);

    server.client().run("ACL DELUSER acme");
    server.client().run("ACL SETUSER editor +@all clearselectors");
    site.is_untouched_by(None, &["unload", "--dry-run"], 0, &["can be unloaded"]);
    run(&server.url(), &["unload"]).ends(0, &["Unloaded", "loadmodule line", "ACL file"]);
    let mut client = server.client();
    client.refuses("EXPAND docs NS acme", "ERR", "unknown command");
    assert_eq!(client.number("EXISTS go:acme:{docs}"), 1);
    assert_eq!(users(server).len(), 3);
}

#[test]
fn a_subscribers_command_that_was_read_ahead_never_runs_after_its_module_has_gone() {
    for is_upgrade in [false, true] {
        let site = Site::start();
        let mut subscriber = TcpStream::connect(("127.0.0.1", site.server.port)).unwrap();
        subscriber
            .write_all(b"HELLO 3\r\nSUBSCRIBE news\r\nBLPOP queue 0\r\nEXPAND docs\r\n")
            .unwrap();
        wait_until("it waits", || site.server.client().info("clients", "blocked_clients") == "1");
        let file = site.new_file();
        let args = if is_upgrade { vec!["upgrade", &file] } else { vec!["unload"] };
        run(&site.server.url(), &args).ends(0, &[]);
        let mut client = site.server.client();
        client.run("RPUSH queue job");
        assert_eq!(client.number("LLEN queue"), 1, "the subscriber was closed");
    }
}

#[test]
fn a_deny_file_that_would_fail_the_load_only_at_its_end_fails_the_check() {
    let deny_file = tempfile::NamedTempFile::new().unwrap();
    let hosts: String = (0..1500).map(|n| format!("host{n}.example\n")).collect();
    fs::write(&deny_file, &hosts).unwrap();
    let setting = format!("shorten.deny-file {}", deny_file.path().display());
    let site = Site::with(module(), &[&setting]);
    fs::write(&deny_file, hosts + &"https://bad.example/\n".repeat(2000)).unwrap();
    site.is_untouched_by(None, &["upgrade", &site.new_file()], 3, &["failed the check"]);
}
