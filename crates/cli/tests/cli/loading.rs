//! What a restart makes of the files that were saved after `MODULE LOAD` or `unload`.

use std::fs;

use shorten_testkit::{Client, Server, cmd, module};
use tempfile::NamedTempFile;

use crate::support::run;

/// A server that was given the module and a user of it while running.
fn loaded_by_hand(settings: &[&str]) -> (Server, Client) {
    let server = Server::without_module(settings);
    let mut admin = server.client();
    admin.run(cmd!("MODULE", "LOAD", module().to_str().unwrap()));
    admin.run("CONFIG SET shorten.base-url https://s.example.com/");
    admin.run("ACL SETUSER acme on >secret ~link:acme:* +shorten +expand +shorten.visit");
    (server, admin)
}

/// Starts another server from the configuration file as it is now. Fails with its log.
fn start_from_files_of(server: &Server) -> Result<Server, String> {
    let saved = fs::read_to_string(server.directory().join("redis.conf")).unwrap();
    let lines: Vec<&str> = saved.lines().filter(|line| !line.starts_with("port ")).collect();
    Server::try_custom(None, &lines)
}

fn assert_serves_the_tenant(server: &Server) {
    let mut tenant = server.client();
    tenant.run("AUTH acme secret");
    assert_eq!(tenant.text("SHORTEN https://example.com/p NS acme"), "TlvtlK8");
    let base: (String, String) =
        server.client().get::<Vec<_>>("CONFIG GET shorten.base-url").remove(0);
    assert_eq!(base.1, "https://s.example.com/");
}

#[test]
fn saved_acl_rules_stop_a_start_until_the_module_is_in_the_configuration() {
    let users = NamedTempFile::new().unwrap();
    let (server, mut admin) = loaded_by_hand(&[&format!("aclfile {}", users.path().display())]);
    admin.run("ACL SAVE");
    let log = start_from_files_of(&server).err().expect("a refusal to start");
    assert!(log.contains("ACL errors"), "{log}");
    admin.run("CONFIG REWRITE");
    assert_serves_the_tenant(&start_from_files_of(&server).unwrap());
}

#[test]
fn a_setting_without_the_module_stops_a_start() {
    let log = Server::try_custom(None, &["shorten.length 8"]).err().expect("a refusal to start");
    assert!(log.to_lowercase().contains("module configuration"), "{log}");
}

#[test]
fn the_safe_order_can_be_interrupted_by_a_restart() {
    let users = NamedTempFile::new().unwrap();
    let (server, mut admin) = loaded_by_hand(&[&format!("aclfile {}", users.path().display())]);
    admin.run("CONFIG REWRITE");
    assert_eq!(start_from_files_of(&server).unwrap().client().optional_text("EXPAND docs"), None);
    admin.run("ACL SAVE");
    assert_serves_the_tenant(&start_from_files_of(&server).unwrap());
}

#[test]
fn without_an_acl_file_a_rewrite_saves_the_module_and_its_users_and_later_removes_them() {
    let (server, mut admin) = loaded_by_hand(&[]);
    admin.run("CONFIG REWRITE");
    assert_serves_the_tenant(&start_from_files_of(&server).unwrap());

    admin.run("ACL DELUSER acme");
    run(&server.url(), &["unload"]).ends(0, &[]);
    server.client().run("CONFIG REWRITE");
    start_from_files_of(&server).unwrap().client().refuses("EXPAND a", "ERR", "unknown command");
}
