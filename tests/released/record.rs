//! Makes the files of a new release.

use std::process::Command;
use std::{env, fs};

use redis::Cmd;
use serde_json::{Map, Value};
use shorten_testkit::{Server, repository};

use super::session::{Session, read_lines, words};

#[test]
#[ignore = "writes the files of a new release; see tests/released/README.md"]
fn a_new_release() {
    let name = env::var("SHORTEN_RELEASE").expect("SHORTEN_RELEASE names the folder");
    let cli = env::var("SHORTEN_CLI").expect("SHORTEN_CLI names the release's shorten-cli");
    let release = repository().join("tests/released").join(name);
    assert!(!release.join("dump.rdb").exists(), "a release is never recorded again");

    let server = Server::start();
    let mut client = server.client();
    for line in read_lines(&release.join("setup.jsonl")) {
        client.run(Cmd::new().arg(words(&line)).clone());
    }
    client.run("SAVE");
    fs::copy(server.directory().join("dump.rdb"), release.join("dump.rdb")).unwrap();
    for file in ["export.csv", "export.jsonl"] {
        let mut export = Command::new(&cli);
        export.args(["export", "--redis", &server.url(), "-o"]).arg(release.join(file));
        assert!(export.status().unwrap().success());
    }

    let mut session = Session::start(&release, true);
    let commands = release.join("commands.jsonl");
    let record = |line: &Value| match session.play(line) {
        Some(answer) => format!("{{\"send\":{},{}}}\n", line["send"], pin(&answer)),
        None => format!("{line}\n"),
    };
    fs::write(&commands, read_lines(&commands).iter().map(record).collect::<String>()).unwrap();
}

fn pin(answer: &Value) -> String {
    match (answer.get("error"), answer["reply"].as_array()) {
        (Some(word), _) => format!("\"error\":{word}"),
        (_, Some(words)) if answer["is_map"] == true => {
            let entry = |pair: &[Value]| (pair[0].as_str().unwrap().to_owned(), pair[1].clone());
            format!("\"map\":{}", Value::from(words.chunks(2).map(entry).collect::<Map<_, _>>()))
        }
        _ => format!("\"reply\":{}", answer["reply"]),
    }
}
