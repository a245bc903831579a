//! What the module adds to a load or a full sync, and how soon after it a Bloom filter is in use.

use std::time::Instant;

use shorten_testkit::{Server, floor, module, wait_until};

use crate::report::{quotients, spread};
use crate::workbench::Workbench;

struct Load {
    name: &'static str,
    /// `repl-diskless-load`.
    mode: &'static str,
    run: fn(source: &Server, target: &Server),
}

const LOADS: [Load; 3] = [
    Load { name: "RDB file", mode: "disabled", run: |_, target| reload(target) },
    Load { name: "full sync", mode: "disabled", run: |source, target| target.follow(source) },
    Load { name: "swapdb sync", mode: "swapdb", run: |source, target| target.follow(source) },
];

pub fn run(bench: &mut Workbench, rounds: u32) {
    bench.client.run("SAVE");
    println!(
        "\n{} links, by the wall clock: median of the rounds (middle half)",
        bench.codes.len()
    );
    for load in LOADS {
        let [mut bare, mut floors, mut ours, mut waits]: [Vec<f64>; 4] = Default::default();
        for _ in 0..bench.rounds_over_all_links(rounds) {
            for (module, seconds) in [(None, &mut bare), (Some(floor()), &mut floors)] {
                seconds.push(load.time(bench, &load.empty_server(module)));
            }
            let server = load.empty_server(Some(module()));
            let mut client = server.client();
            client.wait_for_background_work();
            ours.push(load.time(bench, &server));
            let end = Instant::now();
            wait_until("the filter is in use", || client.stat("bloom_in_use") == 1);
            waits.push(end.elapsed().as_secs_f64());
        }
        for (label, figures) in [
            ("time with / without the module", quotients(&ours, &bare)),
            ("the same for the floor", quotients(&floors, &bare)),
            ("time with the module / the floor", quotients(&ours, &floors)),
            ("seconds with the module", ours),
            ("seconds more to a filter in use", waits),
        ] {
            println!("  {:<50} {}", format!("{}: {label}", load.name), spread(&figures));
        }
    }
}

impl Load {
    fn empty_server(&self, module: Option<&std::path::Path>) -> Server {
        Server::custom(module, &["databases 1", &format!("repl-diskless-load {}", self.mode)])
    }

    fn time(&self, bench: &Workbench, target: &Server) -> f64 {
        let [saved, linked] = [&bench.server, target].map(|it| it.directory().join("dump.rdb"));
        std::fs::hard_link(saved, linked).expect("both are scratch directories");
        let start = Instant::now();
        (self.run)(&bench.server, target);
        let seconds = start.elapsed().as_secs_f64();
        assert_eq!(target.client().number("DBSIZE") as usize, bench.codes.len());
        seconds
    }
}

fn reload(server: &Server) {
    server.client().run("DEBUG RELOAD NOSAVE");
}
