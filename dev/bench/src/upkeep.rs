//! What an index costs the commands that keep it current.
//!
//! Two processes can differ by more than that, so the baseline is another namespace of one server.

use redis::Value;
use shorten_testkit::{module, wait_until};

use crate::owned::{END, url};
use crate::report::{Samples, spread};
use crate::throughput::LEGEND;
use crate::urls::Urls;
use crate::workbench::{BATCH, Cost, Workbench};

const INDEXED: &str = "indexed";
const OTHER: &str = "another";

struct Namespace {
    name: &'static str,
    codes: Vec<String>,
}

pub fn run(links: usize, rounds: u32) {
    let [(mut bench, namespaces), (mut twin, in_twin)] = [(); 2].map(|()| {
        let mut bench = Workbench::start(Some(module()), &Urls::Generated, links);
        // With a limit, the module looks at the memory before every command.
        bench.client.run("CONFIG SET maxmemory 100gb");
        let namespaces = [INDEXED, OTHER].map(|name| {
            let codes = create(&mut bench, name, 0, links).replies;
            Namespace { name, codes }
        });
        bench.make_room();
        (bench, namespaces)
    });
    wait_for_ranking(&mut bench);

    let (mut samples, mut ranking) = (Samples::default(), Vec::new());
    for _ in 0..rounds {
        for namespace in &namespaces {
            measure(&mut bench, namespace, namespace.name, &mut samples);
            let before = bench.cpu_micros();
            wait_for_ranking(&mut bench);
            let micros = (bench.cpu_micros() - before) / BATCH as f64;
            ranking.extend((namespace.name == INDEXED).then_some(micros));
        }
        measure(&mut twin, &in_twin[1], "on a server without an index", &mut samples);
    }
    println!("\ntwo namespaces of {links} owned links, pipelined, {LEGEND}");
    for command in ["CREATE", "VISIT"] {
        for pair in [[INDEXED, OTHER], [OTHER, "on a server without an index"]] {
            let [subject, baseline] = pair.map(|place| format!("{command} {place}"));
            println!("{}", samples.comparison(&subject, &baseline));
        }
    }
    println!("  {:<50} {}", "ranking a visited link later, µs", spread(&ranking));
}

fn measure(bench: &mut Workbench, namespace: &Namespace, label: &str, samples: &mut Samples) {
    let Namespace { name, codes } = namespace;
    let mut cost = create(bench, name, codes.len(), BATCH);
    let made = std::mem::take(&mut cost.replies);
    samples.add(&format!("CREATE {label}"), cost);
    bench.run(BATCH, false, |_, batch, n| {
        batch.push(&["SHORTEN.DEL", &made[n], "NS", name, "PURGE"])
    });

    let cost = bench.measure(|_, batch| {
        let (code, visitor) =
            (&codes[fastrand::usize(..codes.len())], fastrand::u64(..).to_string());
        let start = ["SHORTEN.VISIT", code, "NS", name, "VISITOR", &visitor, "DEVICE", "ios"];
        let details = ["REFERRER", "news.example.org", "BROWSER", "Safari", "COUNTRY", "US"];
        batch.push(&[&start[..], &details].concat());
    });
    assert_eq!(cost.replies.len(), BATCH);
    samples.add(&format!("VISIT {label}"), cost);
}

fn create(bench: &mut Workbench, namespace: &str, first: usize, count: usize) -> Cost {
    bench.run(count, first == 0, |_, batch, n| {
        let (id, url) = (format!("message-{:08}", first + n), url(first + n));
        batch.push(&[
            "SHORTEN.CREATE",
            &id,
            &url,
            "NS",
            namespace,
            "TAG",
            "spring",
            "NOTAFTER",
            END,
        ]);
    })
}

fn wait_for_ranking(bench: &mut Workbench) {
    let list = format!("SHORTEN.LIST NS {INDEXED} BY visits");
    wait_until("the index is current", || bench.client.try_query::<Value>(&*list).is_ok());
}
