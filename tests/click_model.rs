//! Random links of every kind, and random requests for them, against a plain map.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use redis::{ConnectionLike, Value};
use shorten_testkit::{Cluster, IntoCommand, Server};

use crate::support::{E, click};

const STEPS: usize = 1200;
const FIRST_SEGMENTS: [&str; 3] = ["a", "A", "b"];
const RESTS: [&str; 3] = ["", "/x", "/X"];

#[derive(Clone, Default)]
struct Link {
    /// Its own, or that of a share that takes everyone.
    url: String,
    is_retired: bool,
    ignores_case: bool,
    is_exact: bool,
    password: Option<String>,
}

struct Model {
    random: Rng,
    links: HashMap<String, Link>,
}

impl Model {
    fn path(&mut self) -> (&'static str, &'static str) {
        (self.random.choice(FIRST_SEGMENTS).unwrap(), self.random.choice(RESTS).unwrap())
    }

    /// Returns the command that makes the same change.
    fn change(&mut self, step: usize) -> String {
        let code = <[_; 2]>::from(self.path()).concat();
        let old = self.links.remove(&code);
        let (command, link) = match (old, self.random.u8(..6)) {
            (None, _) => self.with_rules(format!("SHORTEN.ALIAS {code}"), &code, step),
            (Some(old), 0) => (format!("SHORTEN.DEL {code}"), Link { is_retired: true, ..old }),
            (Some(_), 1) => {
                (format!("SHORTEN.DEL {code} ERASE"), Link { is_retired: true, ..Link::default() })
            }
            (Some(Link { is_retired: false, .. }), 2) => {
                let cleared = "CLEAR NOCASE CLEAR EXACT CLEAR PASSWORD CLEAR TARGET";
                self.with_rules(format!("SHORTEN.EDIT {code} {cleared} URL"), &code, step)
            }
            _ => return format!("SHORTEN.DEL {code} PURGE"),
        };
        self.links.insert(code, link);
        command
    }

    fn with_rules(&mut self, start: String, code: &str, step: usize) -> (String, Link) {
        let [ignores_case, is_exact, is_locked, is_split] =
            [2, 4, 4, 4].map(|n| self.random.u8(..n) == 0);
        let link = Link {
            url: format!("{E}/{step}"),
            is_retired: false,
            ignores_case: ignores_case && code == code.to_lowercase(),
            is_exact,
            password: is_locked.then(|| format!("p{}", step % 2)),
        };
        let words = [
            Some(start),
            is_split.then(|| format!("{E}/nobody TARGET share:100")),
            Some(link.url.clone()),
            link.ignores_case.then(|| "NOCASE".into()),
            is_exact.then(|| "EXACT".into()),
            link.password.as_ref().map(|password| format!("PASSWORD {password}")),
        ];
        (Vec::from_iter(words.into_iter().flatten()).join(" "), link)
    }

    fn expected(
        &self,
        segment: &str,
        rest: &str,
        forwards: bool,
        password: Option<&str>,
    ) -> String {
        let whole = format!("{segment}{rest}");
        let mut candidates = vec![(whole.as_str(), "")];
        candidates.extend((forwards && !rest.is_empty()).then_some((segment, rest)));
        for (typed, added) in candidates {
            let bare = typed.trim_end_matches('.');
            let in_lower_case = self.links.get(&bare.to_lowercase());
            let link = match (self.links.get(bare), in_lower_case) {
                (Some(link), _) => link,
                (None, Some(link)) if link.ignores_case => link,
                // It is erased, so nobody knows whether it had the rule.
                (None, Some(link)) if link.url.is_empty() => break,
                _ => continue,
            };
            return match (&link.password, password) {
                _ if link.is_retired => "410 -".into(),
                (Some(_), None) => "200 -".into(),
                (Some(right), Some(sent)) if right != sent => "403 -".into(),
                _ if link.is_exact => format!("302 {}", link.url),
                _ => format!("302 {}{added}?q=1", link.url),
            };
        }
        "404 -".into()
    }
}

fn run(redis: &mut dyn ConnectionLike, seed: u64) {
    let mut model = Model { random: Rng::with_seed(seed), links: HashMap::new() };
    let mut statuses = BTreeSet::new();
    for step in 0..STEPS {
        model.change(step).into_command().query::<Value>(redis).unwrap();
        let (segment, rest) = model.path();
        let dot = model.random.choice(["", "", "."]).unwrap();
        let (segment, rest) = match rest {
            "" => (format!("{segment}{dot}"), String::new()),
            _ => (segment.into(), format!("{rest}{dot}")),
        };
        let forwards = model.random.bool() && !rest.is_empty();
        let password = model.random.choice([None, Some("p0"), Some("p1")]).unwrap();
        let options = [
            Some("QUERY q=1".into()),
            forwards.then(|| format!("PATH {rest}")),
            password.map(|password| format!("PASSWORD {password}")),
        ];
        let options = Vec::from_iter(options.into_iter().flatten()).join(" ");
        let answer = click(redis, &format!("{segment}{rest}"), &options);
        let expected = model.expected(&segment, &rest, forwards, password);
        assert_eq!(answer, expected, "seed {seed}, step {step}: {segment}{rest} {options}");
        statuses.insert(answer[..3].to_owned());
    }
    assert_eq!(Vec::from_iter(statuses), ["200", "302", "403", "404", "410"]);
}

#[test]
fn every_click_matches_a_plain_map() {
    let server = Server::start();
    run(&mut server.client().connection, 1);
}

#[test]
fn also_on_a_cluster() {
    let cluster = Cluster::start(3);
    run(&mut cluster.connect(), 2);
}
