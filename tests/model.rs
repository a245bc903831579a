//! Random operations, by every route that moves keys, against a plain map.

use std::collections::HashMap;

use redis::Value;
use shorten_testkit::{Client, Cluster, Server, cmd, faulty_module, module, skip};

use crate::support::{
    BOTH_REDIRECTS, Crowd, bloom_on, bloom_takes_several_databases, load_module, start_rebuild,
    url, with_bloom,
};

const STEPS: usize = 1500;

struct Model {
    random: fastrand::Rng,
    /// For each database, the URL of each code.
    databases: Vec<HashMap<String, String>>,
    selected: usize,
    /// Every code ever used.
    codes: Vec<String>,
    /// Whether the policy denies the host of [`BAD`].
    is_denied: bool,
    may_reload: bool,
}

const BAD: &str = "https://bad.example/";

impl Model {
    fn code(&mut self) -> String {
        if self.codes.is_empty() || self.random.bool() {
            let start = if self.codes.len().is_multiple_of(3) { "c/" } else { "c" };
            self.codes.push(format!("{start}{}", self.codes.len()));
            return self.codes[self.codes.len() - 1].clone();
        }
        self.codes[self.random.usize(..self.codes.len())].clone()
    }

    fn step(&mut self, client: &mut Client) {
        let (code, other) = (self.code(), self.code());
        let [key, other_key] = [&code, &other].map(|code| format!("link:{{{code}}}"));
        let target = url(self.random.u32(..400));
        let (here, there) = (self.selected, self.random.usize(..self.databases.len()));
        let held = self.databases[here].get(&code).cloned();

        let arrival = match (self.random.u32(..100), held) {
            (0..6, _) => {
                // Raw writes part ids from their links, and a repeat may find an edited one.
                let minted = client.text(cmd!("SHORTEN.CREATE", target, target));
                assert_eq!(client.text(cmd!("SHORTEN.CREATE", target, target)), minted);
                self.codes.push(minted.clone());
                let held = self.databases[here].get(&minted).cloned();
                Some((here, minted, held.unwrap_or(target)))
            }
            (6..20, _) => {
                let minted = client.text(cmd!("SHORTEN", target));
                assert!(self.databases[here].get(&minted).is_none_or(|old| *old == target));
                self.codes.push(minted.clone());
                Some((here, minted, target))
            }
            (20..30, None) => {
                Some((here, client.text(cmd!("SHORTEN.ALIAS", code, target)), target))
            }
            (20..30, Some(_)) => {
                client.run(cmd!("SHORTEN.EDIT", code, "FORCE", "URL", target));
                Some((here, code, target))
            }
            (30..45, _) => {
                let target = if self.random.u8(..4) == 0 { BAD.into() } else { target };
                client.run(cmd!("SET", key, target));
                Some((here, code, target))
            }
            (45..55, Some(_)) => {
                let removals = [
                    cmd!("DEL", key),
                    cmd!("SHORTEN.DEL", code, "PURGE", "FORCE"),
                    cmd!("PEXPIREAT", key, 1),
                ];
                client.run(self.random.choice(removals).unwrap());
                self.databases[here].remove(&code);
                None
            }
            (55..63, Some(held)) => {
                client.run(cmd!("RENAME", key, other_key));
                self.databases[here].remove(&code);
                Some((here, other, held))
            }
            (63..71, Some(held)) if code != other => {
                client.run(cmd!("COPY", key, other_key, "DB", there, "REPLACE"));
                Some((there, other, held))
            }
            (71..78, Some(held)) => {
                let dump: Vec<u8> = client.get(cmd!("DUMP", key));
                client.run(cmd!("RESTORE", other_key, 0, dump, "REPLACE"));
                Some((here, other, held))
            }
            (78..86, Some(held)) if !self.databases[there].contains_key(&code) => {
                client.run(cmd!("MOVE", key, there));
                self.databases[here].remove(&code);
                Some((there, code, held))
            }
            (86.., _) => {
                self.disturb(client, there);
                None
            }
            _ => None,
        };
        if let Some((database, code, target)) = arrival {
            self.databases[database].insert(code, target);
        }
    }

    fn disturb(&mut self, client: &mut Client, there: usize) {
        match self.random.u32(..100) {
            0..2 => {
                client.run("FLUSHALL");
                self.databases.iter_mut().for_each(HashMap::clear);
            }
            2..5 => {
                client.run("FLUSHDB ASYNC");
                self.databases[self.selected].clear();
            }
            5..9 => client.run("DEBUG RELOAD"),
            9..13 => client.run(cmd!(
                "CONFIG",
                "SET",
                "shorten.bloom-error-rate",
                self.random.f64() / 50.0 + 0.001
            )),
            13..15 => {
                drop(client.batch::<Value>([
                    "CONFIG SET shorten.bloom no",
                    "CONFIG SET shorten.bloom yes",
                ]))
            }
            15..27 => client.wait_for_background_work(),
            27..30 if self.may_reload => {
                // Once a write has stored the policy again, a new module finds it.
                client.batch::<Value>(["SHORTEN.VISIT none", "MODULE UNLOAD shorten"]);
                load_module(client);
            }
            30..40 => {
                self.is_denied = self.random.bool();
                let verb = if self.is_denied { "ADD" } else { "REMOVE" };
                client.run(cmd!("SHORTEN.POLICY", verb, "deny-hosts", "bad.example"));
            }
            40..65 => {
                client.run(cmd!("SWAPDB", self.selected, there));
                self.databases.swap(self.selected, there);
            }
            _ => {
                client.run(cmd!("SELECT", there));
                self.selected = there;
            }
        }
    }

    fn compare(&self, client: &mut Client, codes: &[String]) -> Result<(), String> {
        let expected = |code: &str| {
            self.databases[self.selected].get(code).filter(|url| !self.is_denied || *url != BAD)
        };
        for name in ["EXPAND"].into_iter().chain(BOTH_REDIRECTS) {
            let replies: Vec<Value> = client.batch(codes.iter().map(|code| cmd!(name, code)));
            for (code, reply) in codes.iter().zip(replies) {
                let url = if let Value::Array(answer) = &reply { &answer[1] } else { &reply };
                let url: Option<String> = redis::from_redis_value_ref(url).unwrap();
                if url.as_ref() != expected(code) {
                    return Err(format!("{name} {code} gave {url:?}"));
                }
            }
        }
        Ok(())
    }
}

fn run(server: &Server, seed: u64) -> Result<(), String> {
    let mut client = server.client();
    let count = if client.try_query::<()>("SELECT 2").is_ok() { 3 } else { 1 };
    client.run("SELECT 0");
    client.run("CONFIG SET hz 100");
    let mut model = Model {
        random: fastrand::Rng::with_seed(seed),
        databases: vec![HashMap::new(); count],
        selected: 0,
        codes: Vec::new(),
        is_denied: false,
        // A load resets the figures and the fault that other seeds are checked for.
        may_reload: seed > 2,
    };
    for step in 0..STEPS {
        model.step(&mut client);
        let checked = if step % 100 == 99 { model.codes.len() } else { 4 };
        let codes = &model.codes[model.codes.len().saturating_sub(checked)..];
        model
            .compare(&mut client, codes)
            .map_err(|wrong| format!("seed {seed}, step {step}: {wrong}"))?;
    }
    Ok(())
}

#[test]
fn every_answer_matches_a_plain_map() {
    for seed in 0..3 {
        let server = with_bloom(&[]);
        run(&server, seed).unwrap();
        assert!(server.client().stat("bloom_rejections") > 1000, "the Bloom filter took part");
    }
    run(&Server::start(), 3).unwrap();
    run(&Server::with(&["shorten.bloom no"]), 6).unwrap();
}

#[test]
fn the_model_notices_when_the_filter_ignores_events() {
    let server = Server::custom(Some(faulty_module()), &[bloom_on()]);
    server.client().run("SHORTEN.FAULT BLOOM-IGNORES-EVENTS");
    assert!(run(&server, 0).unwrap_err().ends_with("gave None"));
}

/// One node that keeps giving up slots and taking them back while its Bloom filter is rebuilt.
struct SlotModel {
    random: fastrand::Rng,
    /// For each slot: its number, whether it is served, and its links in each database.
    slots: Vec<(u16, bool, Vec<Crowd>)>,
    /// Links made along the way: the index of the slot, the database, the code and the URL.
    latecomers: Vec<(usize, usize, String, String)>,
}

const TAGS: [&str; 4] = ["a", "b", "c", "d"];

impl SlotModel {
    fn step(&mut self, client: &mut Client) {
        let index = self.random.usize(..TAGS.len());
        let (slot, is_served, crowds) = &mut self.slots[index];
        let database = self.random.usize(..crowds.len());
        client.run(cmd!("SELECT", database));
        match self.random.u32(..100) {
            0..10 => start_rebuild(client),
            10..14 => client.wait_for_background_work(),
            14..40 => {
                client.run(cmd!("CLUSTER", if *is_served { "DELSLOTS" } else { "ADDSLOTS" }, slot));
                *is_served = !*is_served;
            }
            40..50 if *is_served => {
                let target = url(format!("{{{}}}/{}", TAGS[index], self.latecomers.len()));
                let code = client.text(cmd!("SHORTEN", target));
                self.latecomers.push((index, database, code, target));
            }
            // Each command lets the server run about one slice of a rebuild.
            _ => (0..self.random.u32(..30)).for_each(|_| client.run("PING")),
        }
    }

    fn compare(&self, client: &mut Client) -> Result<(), String> {
        for (slot, _, crowds) in self.slots.iter().filter(|(_, is_served, _)| *is_served) {
            for (database, crowd) in crowds.iter().enumerate() {
                client.run(cmd!("SELECT", database));
                if crowd.hidden(client, None) > 0 {
                    return Err(format!("links of slot {slot} in database {database} are hidden"));
                }
            }
        }
        let served = self.latecomers.iter().filter(|(index, ..)| self.slots[*index].1);
        for (_, database, code, target) in served {
            client.run(cmd!("SELECT", database));
            if client.optional_text(cmd!("EXPAND", code)).as_ref() != Some(target) {
                return Err(format!("{code} in database {database} is hidden"));
            }
        }
        Ok(())
    }
}

fn run_with_slot_changes(settings: &[&'static str], databases: usize, seed: u64) -> u64 {
    let cluster =
        Cluster::with(1, &[&["cluster-require-full-coverage no", "hz 100"], settings].concat());
    let mut client = cluster.nodes[0].client();
    let slots = TAGS.map(|tag| {
        let crowd = |database| {
            client.run(cmd!("SELECT", database));
            Crowd::plant(&mut client, tag, 10_000)
        };
        (cluster.slot(tag), true, (0..databases).map(crowd).collect())
    });
    let random = fastrand::Rng::with_seed(seed);
    let mut model = SlotModel { random, slots: slots.into(), latecomers: Vec::new() };
    for step in 0..600 {
        model.step(&mut client);
        if step % 10 == 9 {
            model
                .compare(&mut client)
                .unwrap_or_else(|wrong| panic!("seed {seed}, step {step}: {wrong}"));
        }
    }
    client.stat("bloom_in_use")
}

#[test]
fn slots_that_come_and_go_during_rebuilds_hide_no_link() {
    assert_eq!(run_with_slot_changes(&[], 1, 4), 1, "the Bloom filter took part");
}

#[test]
fn nor_do_they_with_several_databases() {
    const SETTING: &str = "cluster-databases 3";
    if Server::try_custom(Some(module()), &[SETTING]).is_err() {
        return skip("this server has one database in a cluster");
    }
    if bloom_takes_several_databases() {
        assert_eq!(run_with_slot_changes(&[SETTING], 3, 5), 1, "the Bloom filter took part");
    }
}
