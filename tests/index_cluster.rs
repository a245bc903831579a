//! Each primary of a cluster indexes its own links.

use redis::Value;
use shorten_testkit::{Client, Cluster, cmd, skip, wait_until};

use crate::index_model::{NAMESPACES, random_code, random_write, write};
use crate::index_support::{
    Map, all_questions, ask, assert_matches_scan, codes, field, list, listed, pages, sort, totals,
};
use crate::support::{E, outgrowing_visits};

fn owner_of(cluster: &Cluster, code: &str) -> usize {
    cluster.owner(cluster.slot(code))
}

#[test]
fn the_questions_are_refused_in_transactions_and_scripts() {
    let cluster = Cluster::start(1);
    let mut client = cluster.nodes[0].client();
    for question in all_questions() {
        ask::<Value>(&mut client, question);
        client.batch::<String>(["MULTI", question]);
        let in_script = cmd!("EVAL", "return redis.call(ARGV[1])", 0, question);
        for command in [cmd!("EXEC"), in_script] {
            client.refuses(command, "ERR", "cannot run in MULTI or a script");
        }
    }
}

#[test]
fn a_cursor_holds_on_every_node() {
    let cluster = Cluster::start(2);
    let mut connection = cluster.connect();
    for n in 0..30 {
        cmd!("SHORTEN.RESTORE", format!("c{n}"), E, "CREATED", n % 4, "VISITS", n % 3)
            .exec(&mut connection)
            .unwrap();
    }
    let mut clients = Vec::from_iter(cluster.nodes.iter().map(|node| node.client()));
    for by in ["created", "visits"] {
        let own = Vec::from_iter(clients.iter_mut().map(|it| list(it, &format!("BY {by}"))));
        assert!(own.iter().all(|links| links.len() > 5));
        let mut all = own.concat();
        sort(&mut all, by);
        for (at, link) in all.iter().enumerate() {
            let visits: u64 = if by == "visits" { field(link, "visits") } else { 0 };
            let (created, code): (u64, String) = (field(link, "created_us"), field(link, "code"));
            for (client, own) in clients.iter_mut().zip(&own) {
                let mut cursor = Some(format!("{visits}:{created}:{code}"));
                let mut rest = Vec::new();
                while let Some(after) = cursor {
                    let page: Vec<Map>;
                    (cursor, page) = ask(client, cmd!("SHORTEN.LIST", "BY", by, "AFTER", after));
                    rest.extend(page);
                }
                let mut expected = all[at + 1..].to_vec();
                expected.retain(|link| own.contains(link));
                assert_eq!(codes(&rest), codes(&expected), "by {by}, after {code}");
            }
        }
    }
}

/// After each move, the very next answers must be right.
fn reshard_at_random(cluster: &Cluster, moves: usize, move_slot: impl Fn(u16, usize, usize)) {
    let mut random = fastrand::Rng::with_seed(2);
    let mut clients = [0, 1].map(|node| cluster.nodes[node].client());
    for round in 0..moves {
        for _ in 0..60 {
            let (namespace, code) = (random.choice(NAMESPACES).unwrap(), random_code(&mut random));
            let line = random_write(&mut random, namespace, &code);
            write(&mut clients[owner_of(cluster, &code)], &line);
        }
        let mut compare = |when: &str| {
            for client in &mut clients {
                for namespace in NAMESPACES {
                    assert_matches_scan(client, namespace, &format!("{when} move {round}"));
                }
            }
        };
        compare("before");
        let from = round % 2;
        let links = list(&mut cluster.nodes[from].client(), "");
        let code: String = field(random.choice(&links).unwrap(), "code");
        move_slot(cluster.slot(&code), from, 1 - from);
        cluster.wait_until_agreed();
        compare("after");
    }
}

#[test]
fn the_index_agrees_with_a_scan_through_resharding_and_a_failover() {
    let mut cluster = Cluster::with(2, &["hz 100"]);
    let replica = cluster.add_replica(0);
    reshard_at_random(&cluster, 4, |slot, from, to| {
        cluster.begin_migration(slot, from, to);
        cluster.finish_migration(slot, from, to);
    });
    cluster.nodes[replica].catch_up(&cluster.nodes[0]);
    let (mut old, mut new) = (cluster.nodes[0].client(), cluster.nodes[replica].client());
    let links = list(&mut old, "BY visits");
    new.refuses("SHORTEN.LIST", "NOTPRIMARY", "primary");
    new.run("CLUSTER FAILOVER TAKEOVER");
    wait_until("the roles are swapped", || old.info("replication", "role") == "slave");
    old.refuses("SHORTEN.LIST", "NOTPRIMARY", "primary");
    assert_eq!(list(&mut new, "BY visits"), links);
}

#[test]
fn it_agrees_through_atomic_migrations_too() {
    let cluster = Cluster::with(2, &["hz 100"]);
    if !cluster.has_atomic_migration() {
        return skip("this server has no atomic slot migration");
    }
    reshard_at_random(&cluster, 2, |slot, from, to| {
        cluster.begin_atomic_migration(slot, from, to);
        wait_until("the slot has moved", || cluster.owner(slot) == to);
    });
}

fn visitors(client: &mut Client) -> u64 {
    pages::<Map>(client, "SHORTEN.SUMSTATS").iter().map(|sum| field::<u64>(sum, "visitors")).sum()
}

#[test]
fn in_the_middle_of_a_migration_a_link_is_listed_where_it_is() {
    let cluster = Cluster::with(2, &["hz 100", "shorten.max-links =5"]);
    let (slot, from) = (cluster.slot("docs"), owner_of(&cluster, "docs"));
    let (mut source, mut target) = (cluster.nodes[from].client(), cluster.nodes[1 - from].client());
    ask::<Value>(&mut source, format!("SHORTEN.ALIAS docs {E}"));
    source.batch::<Value>(outgrowing_visits("docs"));
    cluster.begin_migration(slot, from, 1 - from);
    assert_eq!([listed(&mut source, ""), listed(&mut target, "")], ["docs", ""]);
    assert_eq!(visitors(&mut source), 3);
    for key in ["link:{docs}", "link:{docs}:stats", "link:{docs}:visitors"] {
        cluster.move_key(key, from, 1 - from);
    }
    assert_eq!(listed(&mut source, ""), "");
    wait_until("the scan has found the link", || totals(&mut target, "").visited == 1);
    assert_eq!(listed(&mut target, ""), "docs");
    assert_eq!(visitors(&mut source), 0);
    target.refuses("SHORTEN.SUMSTATS", "TRYAGAIN", "slot is moving");
    cluster.finish_migration(slot, from, 1 - from);
    assert_eq!([totals(&mut source, "").visits, totals(&mut target, "").visits], [0, 3]);
    assert_eq!(visitors(&mut target), 3);
    let counts = [source, target].map(|mut client| client.info("shorten", "shorten_quota_"));
    assert_eq!(counts, ["links=0,max=5,counted=1", "links=1,max=5,counted=1"]);
}
