//! What an index costs the commands that keep it current.

use redis::Value;
use shorten_testkit::{module, wait_until};

use crate::owned::{App, Measurement};
use crate::report::{Samples, spread};
use crate::throughput::LEGEND;
use crate::workbench::BATCH;

const SERVERS: [(&str, Option<&str>); 3] =
    [("without an index", None), ("indexed", Some("")), ("beside an index", Some("NS other"))];

pub fn run(links: usize, rounds: u32) {
    let mut apps = SERVERS.map(|(name, asked)| {
        let mut app = App::start(Some(module()), links);
        // With a limit, the module looks at the memory before every command.
        app.bench.client.run("CONFIG SET maxmemory 100gb");
        app.fill(links);
        app.finish_filling();
        wait_for_ranking(&mut app, asked);
        (name, asked, app)
    });
    let (mut samples, mut ranking) = (Samples::default(), Vec::new());
    let jobs: [Measurement; 2] =
        [("CREATE", |app| app.measure_create()), ("VISIT", |app| app.measure_visit())];
    for _ in 0..rounds {
        for (command, job) in jobs {
            for (name, asked, app) in &mut apps {
                samples.add(&format!("{command} {name}"), job(app));
                let before = app.bench.cpu_micros();
                wait_for_ranking(app, *asked);
                if (command, *name) == ("VISIT", "indexed") {
                    ranking.push((app.bench.cpu_micros() - before) / BATCH as f64);
                }
            }
        }
    }
    println!("\n{links} owned links, pipelined, {LEGEND}");
    for (command, _) in jobs {
        let [baseline, others @ ..] = SERVERS.map(|(name, _)| format!("{command} {name}"));
        others.iter().for_each(|other| println!("{}", samples.comparison(other, &baseline)));
    }
    println!("  {:<50} {}", "ranking a visited link later, µs", spread(&ranking));
}

fn wait_for_ranking(app: &mut App, namespace: Option<&str>) {
    let Some(option) = namespace else { return };
    let list = format!("SHORTEN.LIST {option} BY visits");
    wait_until("the index is current", || app.bench.client.try_query::<Value>(&*list).is_ok());
}
