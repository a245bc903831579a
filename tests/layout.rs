//! Imports point one way. docs/design.md explains the folders.

use std::fs;
use std::path::{Path, PathBuf};

use shorten_testkit::repository;

/// The parts of each crate, from the top down. A part may use only those after it.
const LAYERS: [(&str, &str); 3] = [
    ("src", "commands mint links bloom host redis"),
    ("crates/core/src", "host index mint click link bloom stats url key arguments packed error"),
    (
        "crates/cli/src",
        "serve admin http import export lifecycle manage stats qr links connection text",
    ),
];

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().into()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { entries(&path).into_iter().flat_map(files).collect() } else { vec![path] }
}

/// The parts that a file names after `way`, also in `use way::{one, other};`.
fn parts_used<'a>(
    source: &'a str,
    way: &'a str,
    parts: &'a [&str],
) -> impl Iterator<Item = &'a str> {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let starts = source.split(way).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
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
            let name = stem(&part);
            if ["lib", "main"].contains(&&*name) {
                continue;
            }
            assert!(rank(&name).is_some(), "give {root}/{name} a place in LAYERS");
            for file in files(part) {
                for used in parts_used(&fs::read_to_string(&file).unwrap(), "crate::", &order) {
                    assert!(rank(used) >= rank(&name), "{} uses {used}", file.display());
                    downward_uses += usize::from(used != name);
                }
            }
        }
        assert!(downward_uses > 10, "only {downward_uses} imports were found in {root}");
    }
}

fn without_tests(file: &Path) -> String {
    fs::read_to_string(file).unwrap().split("#[cfg(test)]").next().unwrap().into()
}

/// The files and folders beside `part` that it names, as `super::name` or by their whole path.
fn siblings_used(part: &Path, siblings: &[String]) -> Vec<String> {
    let folder = stem(part.parent().unwrap());
    let ways = [format!("{folder}::"), "super::".into()];
    // Within a folder, `super` means that folder itself.
    let ways = &ways[..if part.is_dir() { 1 } else { 2 }];
    let source: String = files(part.into()).iter().map(|file| without_tests(file)).collect();
    let code =
        source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<String>();
    let code = code.replace(&format!("shorten_core::{folder}::"), "");
    let names = Vec::from_iter(siblings.iter().map(String::as_str));
    let used = ways.iter().flat_map(|way| parts_used(&code, way, &names));
    used.filter(|name| *name != stem(part)).map(String::from).collect()
}

fn assert_no_cycle_within(folder: &Path) -> usize {
    let parts = Vec::from_iter(entries(folder).into_iter().filter(|part| stem(part) != "mod"));
    let names = Vec::from_iter(parts.iter().map(|part| stem(part)));
    let mut left: Vec<_> =
        parts.iter().map(|part| (stem(part), siblings_used(part, &names))).collect();
    let imports: usize = left.iter().map(|(_, used)| used.len()).sum();
    while !left.is_empty() {
        let is_left = |name: &String| left.iter().any(|(other, _)| other == name);
        let lowest = left.iter().position(|(_, used)| !used.iter().any(is_left));
        left.remove(lowest.unwrap_or_else(|| panic!("a cycle in {}: {left:?}", folder.display())));
    }
    imports
        + parts
            .iter()
            .filter(|part| part.is_dir())
            .map(|part| assert_no_cycle_within(part))
            .sum::<usize>()
}

#[test]
fn no_files_of_one_folder_use_each_other_in_a_circle() {
    for (root, _) in LAYERS {
        assert!(assert_no_cycle_within(&repository().join(root)) > 10);
    }
}
