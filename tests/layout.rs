//! Imports point one way. docs/design.md explains the folders.

use std::fs;
use std::path::{Path, PathBuf};

use shorten_testkit::repository;

/// The parts of each crate, from the top down. A part may use only those after it.
const LAYERS: [(&str, &str); 3] = [
    ("src", "commands mint links bloom host redis"),
    ("crates/core/src", "host mint link bloom stats url key arguments error"),
    ("crates/cli/src", "serve import export lifecycle manage stats qr links connection text"),
];

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { entries(&path).into_iter().flat_map(files).collect() } else { vec![path] }
}

/// The parts that a file names after `crate::`, also in `use crate::{one, other};`.
fn parts_used<'a>(source: &'a str, parts: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let starts = source.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    let names = starts.filter_map(move |start| start.trim_start().split(is_separator).next());
    names.filter(|name| parts.contains(name))
}

#[test]
fn no_folder_uses_one_above_it() {
    for (root, order) in LAYERS {
        let (order, mut downward_uses) = (Vec::from_iter(order.split(' ')), 0);
        let rank = |name: &str| order.iter().position(|part| *part == name);
        for part in entries(&repository().join(root)) {
            let name = part.file_stem().unwrap().to_str().unwrap().to_owned();
            if ["lib", "main"].contains(&&*name) {
                continue;
            }
            assert!(rank(&name).is_some(), "give {root}/{name} a place in LAYERS");
            for file in files(part) {
                for used in parts_used(&fs::read_to_string(&file).unwrap(), &order) {
                    assert!(rank(used) >= rank(&name), "{} uses {used}", file.display());
                    downward_uses += usize::from(used != name);
                }
            }
        }
        assert!(downward_uses > 10, "only {downward_uses} imports were found in {root}");
    }
}
