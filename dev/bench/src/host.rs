//! What the loaded module costs the commands of its host.

use shorten_testkit::{floor, module};

use crate::report::Samples;
use crate::throughput::LEGEND;
use crate::workbench::{MOST_CLIENTS, Workbench};

const MODES: [(usize, &str); 2] = [(1, "pipelined"), (MOST_CLIENTS, "50 clients")];
const COMMANDS: [&str; 4] = ["GET", "SET NX", "SET EX", "DEL"];

pub fn run(bench: &mut Workbench, rounds: u32) {
    let mut samples = Samples::default();
    for _ in 0..rounds {
        measure_native_commands(bench, &mut samples, "");
        bench.client.run("MODULE UNLOAD shorten");
        measure_native_commands(bench, &mut samples, ", unloaded");
        bench.load_module(floor());
        measure_native_commands(bench, &mut samples, ", floor");
        bench.client.run("MODULE UNLOAD floor");
        bench.load_module(module());
    }
    println!("\n{} links, the host's commands, {LEGEND}", bench.codes.len());
    for (_, mode) in MODES {
        for command in COMMANDS {
            let name = format!("{command}, {mode}");
            for subject in [&name, &format!("{name}, floor")] {
                println!("{}", samples.comparison(subject, &format!("{name}, unloaded")));
            }
        }
    }
}

fn measure_native_commands(bench: &mut Workbench, samples: &mut Samples, state: &str) {
    // So that all states start with the same in the CPU's caches.
    bench.measure_read("GET", true);
    for (clients, mode) in MODES {
        bench.clients = clients;
        let get = bench.measure_read("GET", true);
        let (set, del) = bench.measure_new_keys(&["NX"]);
        let (set_ex, _) = bench.measure_new_keys(&["EX", "3600"]);
        for (command, cost) in COMMANDS.into_iter().zip([get, set, set_ex, del]) {
            samples.add(&format!("{command}, {mode}{state}"), cost);
        }
    }
    bench.clients = 1;
}
