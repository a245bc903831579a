//! Where the programs under test are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// The folders of tests/released.
pub fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join("tests/released")).unwrap();
    let folders: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    folders
}

pub fn server_binary() -> PathBuf {
    env::var_os("SHORTEN_SERVER").map_or_else(|| "redis-server".into(), PathBuf::from)
}

/// A Python that has redis-py; `scripts/test` sets one up.
pub fn python() -> PathBuf {
    env::var_os("SHORTEN_PYTHON").map_or_else(|| "python3".into(), PathBuf::from)
}

/// The module as users get it.
pub fn module() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        given_or_built("SHORTEN_MODULE", "release/libshorten", &["-predis-shorten", "--release"])
    });
    &PATH
}

/// The module with overflow checks and `SHORTEN.FAULT`.
pub fn faulty_module() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        given_or_built("SHORTEN_FAULTY_MODULE", "debug/libfaulty", &["-pshorten-faulty"])
    });
    &PATH
}

/// The module of dev/neighbour.
pub fn neighbour() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        given_or_built("SHORTEN_NEIGHBOUR", "debug/libneighbour", &["-pshorten-neighbour"])
    });
    &PATH
}

/// The module of dev/floor.
pub fn floor() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        given_or_built("SHORTEN_FLOOR", "release/libfloor", &["-pshorten-floor", "--release"])
    });
    &PATH
}

fn given_or_built(variable: &str, library: &str, flags: &[&str]) -> PathBuf {
    if let Some(path) = env::var_os(variable) {
        return path.into();
    }
    let built = Command::new(env!("CARGO"))
        .args(["build", "--quiet"])
        .args(flags)
        .current_dir(repository())
        .status()
        .expect("cargo runs");
    assert!(built.success(), "{library} does not build");
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    let path = repository().join(target).join(format!("{library}{}", env::consts::DLL_SUFFIX));
    path.canonicalize().expect("cargo wrote the module")
}
