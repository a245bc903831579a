//! Loading, unloading, upgrading, and life at the server's limits.

use redis::Value;
use shorten_testkit::{Client, Server, cmd, faulty_module, module, wait_until};

use crate::support::{
    E, Load, Specimens, bloom_on, load_module, plant, url, used_memory, wait_for_bloom, with_bloom,
    writes,
};

#[test]
fn a_new_build_replaces_the_old_one_under_traffic() {
    let server = Server::without_module(&[bloom_on()]);
    let path = server.directory().join("libshorten.so");
    let mut admin = server.client();
    let install = |admin: &mut Client, build| {
        std::fs::copy(build, path.with_extension("new")).unwrap();
        std::fs::rename(path.with_extension("new"), &path).unwrap();
        admin.run(cmd!("MODULE", "LOAD", path.to_str().unwrap()));
    };
    install(&mut admin, module());
    let specimens = Specimens::create(&mut admin);

    let (address, mut client) = (server.url(), server.client());
    let load = Load::start(0, move |answered, step| {
        let code = client.try_query::<String>(cmd!("SHORTEN", url(step), "NS", "load"));
        match code
            .and_then(|code| client.try_query::<Option<String>>(cmd!("EXPAND", code, "NS", "load")))
        {
            Ok(answer) => {
                assert_eq!(answer, Some(url(step)));
                *answered += 1;
            }
            Err(error) if error.is_io_error() => client = Client::connect(&address).unwrap(),
            Err(error) => assert!(error.to_string().contains("unknown command"), "{error}"),
        }
        true
    });
    for is_faulty in [true, false, true, false] {
        load.wait_for_steps(200);
        admin.run("MODULE UNLOAD shorten");
        load.wait_for_steps(20);
        install(&mut admin, if is_faulty { faulty_module() } else { module() });
        let commands: Vec<String> = admin.get("COMMAND LIST FILTERBY MODULE shorten");
        assert_eq!(
            commands.contains(&"shorten.fault".into()),
            is_faulty,
            "the old code is still mapped"
        );
        specimens.assert_now_and_later(&mut admin);
    }
    assert!(load.finish() > 700);
}

#[test]
fn unloading_closes_the_clients_that_hold_its_commands_and_no_others() {
    let server = Server::start();
    let [mut admin, mut bystander, mut scripted, mut idle, mut operator, mut queued, mut paused] =
        [(); 7].map(|()| server.client());
    operator.run("SHORTEN.POLICY GET");
    let script = cmd!("EVAL", "return redis.call('EXPAND', 'a')", 0);
    bystander.batch::<Value>(["EXPAND a", "GET a"]);
    scripted.run(script.clone());
    idle.run("EXPAND a");
    queued.batch::<String>(["MULTI", "EXPAND a", "GET a"]);
    admin.run("CLIENT PAUSE 100000 WRITE");
    let held = std::thread::spawn(move || paused.try_query::<String>(cmd!("SHORTEN", E)));
    wait_until("the command is held", || admin.info("clients", "blocked_clients") == "1");

    admin.run("MODULE UNLOAD shorten");
    admin.run("CLIENT UNPAUSE");
    // These take over the memory of the freed commands.
    admin.batch::<String>((0..2000).map(|n| cmd!("SET", n, "x".repeat(200 + n / 8))));
    assert_eq!(admin.text("CLIENT LIST").lines().count(), 3);
    for reply in
        [idle.try_query::<String>("EXPAND a"), queued.try_query("EXEC"), held.join().unwrap()]
    {
        assert!(reply.unwrap_err().is_io_error());
    }
    bystander.refuses("EXPAND a", "ERR", "unknown command");
    scripted.refuses(script, "ERR", "nknown");
}

#[test]
fn unloading_is_refused_while_an_acl_rule_names_a_command() {
    let server = Server::start();
    let mut admin = server.client();
    for rules in
        [&["+expand"][..], &["+@all", "-shorten.del"], &["(~a +shorten)"], &["+shorten.policy|get"]]
    {
        admin.run(cmd!("ACL", "SETUSER", "app", "reset", rules));
        admin.error("MODULE UNLOAD shorten");
        assert_eq!(admin.text(format!("SHORTEN {E}/p")), "TlvtlK8");
    }
    // Valkey refuses by itself, before it asks the module.
    assert!(
        server.is_valkey() || server.log().contains("the ACL user app has the rule -shorten.del")
    );
    admin.run("ACL SETUSER app reset +@all -@write");
    admin.run("MODULE UNLOAD shorten");
    admin.run("ACL LIST");
}

#[test]
fn the_documented_upgrade_is_one_step() {
    let server = with_bloom(&[]);
    let mut admin = server.client();
    let specimens = Specimens::create(&mut server.client());
    let path = module().to_str().unwrap();
    admin.batch::<String>(["MULTI", "CLIENT KILL TYPE normal", "MODULE UNLOAD shorten"]);
    admin.run(cmd!("MODULE", "LOADEX", path, "CONFIG", "shorten.worker-id", 3));
    assert_eq!(admin.get::<Vec<Value>>("EXEC")[1..], [Value::Okay, Value::Okay]);
    specimens.assert_now_and_later(&mut admin);
}

#[test]
fn unloading_leaks_nothing_even_in_the_middle_of_a_build() {
    let server =
        Server::without_module(&[bloom_on(), "latency-tracking no", "slowlog-log-slower-than -1"]);
    let mut client = server.client();
    plant(&mut client, 50_000);
    // Redis 8 can skip a subcommand, and lose its 900 bytes, if their table shrinks while it frees
    // them. While a child process runs, the table does not shrink.
    client.batch::<String>(["CONFIG SET rdb-key-save-delay 10000", "BGSAVE"]);
    let mut cycle = |number: usize| {
        load_module(&mut client);
        client.run(
            "CONFIG SET shorten.deny-hosts bad.example shorten.base-url https://s.example.com/",
        );
        client.batch::<Value>(writes().iter().map(|line| format!("{line} NS scratch")));
        client.run("SHORTEN.POLICY ADD deny-hosts worse.example");
        let scratch: Vec<String> = client.get("KEYS link:[s@]*");
        client.run(cmd!("DEL", scratch));
        if number.is_multiple_of(4) {
            wait_for_bloom(&mut client);
        }
        client.run("MODULE UNLOAD shorten");
        used_memory(&mut client)
    };
    let readings: Vec<i64> = (0..24).map(&mut cycle).collect();
    let kept = client.text("GET link:{7}");
    // This ends the child.
    client.run("FLUSHALL");
    // The median is free of passing buffers.
    let mut growths: Vec<i64> = readings.windows(5).map(|window| window[4] - window[0]).collect();
    growths.sort();
    assert!(growths[growths.len() / 2] <= 0, "{readings:?}");
    assert_eq!(kept, url(7));
}

#[test]
#[ignore = "needs SHORTEN_SERVER to be Redis 6; .ci/run has one"]
fn an_old_server_gets_a_clear_refusal() {
    let output = std::process::Command::new(shorten_testkit::server_binary())
        .args([
            "--port",
            &shorten_testkit::free_port().to_string(),
            "--bind",
            "127.0.0.1",
            "--loadmodule",
        ])
        .arg(module())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(log.contains("needs Redis 7.0.6 or later") && output.status.code() == Some(1), "{log}");
}

#[test]
fn nothing_is_written_that_could_not_be_replicated() {
    for name in ["SET", "PEXPIREAT"] {
        let server = Server::with(&[&format!("rename-command {name} \"\"")]);
        let mut client = server.client();
        for line in writes() {
            client.refuses(line, "ERR", name);
        }
        assert_eq!((client.number("DBSIZE"), client.optional_text("EXPAND docs")), (0, None));
    }
}

#[test]
fn at_maxmemory_writes_are_refused_and_reads_go_on() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    let specimens = Specimens::create(&mut client);
    let digest = client.text("DEBUG DIGEST");
    client.run("CONFIG SET maxmemory 1");
    for line in writes().into_iter().filter(|line| !line.starts_with("SHORTEN.DEL")) {
        if line.starts_with("SHORTEN.REDIRECT") {
            client.run(line);
        } else {
            client.refuses(line, "OOM", "maxmemory");
        }
    }
    assert_eq!(client.text("DEBUG DIGEST"), digest);
    specimens.assert_now_and_later(&mut client);
    assert_eq!(client.number("SHORTEN.DEL docs PURGE"), 1);
}

#[test]
fn a_policy_that_can_evict_links_is_reported() {
    let server = Server::with(&["maxmemory 1gb", "maxmemory-policy allkeys-lru"]);
    let mut client = server.client();
    assert_eq!(client.stat("eviction_risk"), 1);
    assert!(server.log().contains("allkeys-lru can evict any link"));
    client.run("CONFIG SET maxmemory-policy noeviction");
    assert_eq!(client.stat("eviction_risk"), 0);
    client.run("CONFIG SET maxmemory-policy volatile-ttl");
    assert_eq!(client.stat("eviction_risk"), 1);
    wait_until("the warning is logged", || {
        server.log().contains("volatile-ttl can evict links that have an expiry")
    });
}
