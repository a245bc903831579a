# shellcheck shell=bash
# What the scripts of a release share: its tools, its builds, and running another architecture's.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
shopt -s inherit_errexit

# shellcheck disable=SC2034
ARCHITECTURES=(x86_64 aarch64) GLIBC=2.28 BUILDS=$TARGET/package
RUST=1.94.0
CARGO_DENY=0.19.0

version() { cargo pkgid --manifest-path "$ROOT/Cargo.toml" --package redis-shorten | sed 's/.*[#@]//'; }
debian_arch() { if [ "$1" = x86_64 ]; then echo amd64; else echo arm64; fi; }
is_native() { [ "$1" = "$(uname -m)" ]; }

# Puts the pinned tools first in PATH, so that a release does not depend on who makes it.
use_release_tools() {
  local home=$CACHE/rust-$RUST-deny-$CARGO_DENY
  if [ ! -e "$home/complete" ]; then
    have micromamba || die "a release's Rust is installed with micromamba, which is missing"
    say "Installing Rust $RUST from conda-forge into $home."
    rm -rf "$home"
    # Its dependencies are a C compiler and a C library, for which Zig stands in.
    micromamba create -q -y -p "$home" -c conda-forge --no-deps "rust==$RUST" \
      rust-std-{x86_64,aarch64}-unknown-linux-gnu=="$RUST" "cargo-deny==$CARGO_DENY" >&2
    touch "$home/complete"
  fi
  python_env release "$ROOT/packaging/requirements.txt"
  PATH=$home/bin:$CACHE/release/bin:$PATH
  need_compilers
  need readelf binutils
  need curl curl
  need dpkg-deb dpkg
  need_node
}

# foreign_root ARCH prints a folder with Debian's Redis for that architecture, and its libraries.
# apt keeps its state for this there, so the system's own is not changed.
foreign_root() {
  local home=$CACHE/debian-$1 package
  have "qemu-$1" || install_package qemu-user
  if [ ! -d "$home/root" ]; then
    have apt-get || die "the Redis for $1 comes from Debian; make the release on Debian"
    say "Unpacking Debian's Redis for $1 into $home."
    rm -rf "$home"
    mkdir -p "$home"/{lists,archives}/partial
    local apt=(apt-get -qq -o "APT::Architecture=$(debian_arch "$1")" -o "APT::Architectures=$(debian_arch "$1")"
      -o "Dir::State=$home" -o Dir::State::status=/dev/null -o "Dir::Cache=$home" -o APT::Sandbox::User=root)
    "${apt[@]}" update >&2
    "${apt[@]}" install --download-only --no-install-recommends redis-tools >&2 ||
      die "found no redis-tools for $1 in this system's apt sources"
    # Newer packages expect these links, and older ones install through them.
    mkdir -p "$home"/unpacked/usr/{lib,lib64}
    ln -s usr/lib usr/lib64 "$home/unpacked"
    for package in "$home"/archives/*.deb; do
      dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$home/unpacked"
    done
    # The emulator would follow an absolute link out of this folder.
    find "$home/unpacked" -type l -lname '/*' -exec sh -c 'ln -sfrn "$1$(readlink "$2")" "$2"' - "$home/unpacked" {} \;
    # The program is the server under this name.
    ln -s redis-check-rdb "$home/unpacked/usr/bin/redis-server"
    mv "$home/unpacked" "$home/root"
  fi
  echo "$home/root"
}

# use_arch ARCH follows use_scratch. It sets $emulator, which goes before a program of that
# architecture, and SHORTEN_SERVER and REDIS_CLI.
use_arch() {
  use_server ''
  emulator=()
  if is_native "$1"; then return; fi
  local root
  root=$(foreign_root "$1")
  emulator=("qemu-$1" -L "$root")
  SHORTEN_SERVER=$scratch/redis-server
  printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${emulator[@]}" "$root/usr/bin/redis-server")" \
    >"$SHORTEN_SERVER"
  chmod +x "$SHORTEN_SERVER"
}

# start_gateway COMMAND... runs it until the script ends, and sets $gateway to its URL.
start_gateway() {
  "$@" >"$scratch/gateway.log" 2>&1 &
  started+=($!)
  await grep -q Listening "$scratch/gateway.log"
  # shellcheck disable=SC2034
  gateway=$(sed -n 's/^Listening on //p' "$scratch/gateway.log")
}

# check_notices FOLDER BINARY... fails unless the folder has a notice for each crate whose source
# files the binary names.
check_notices() {
  local binary crates crate
  for binary in "${@:2}"; do
    crates=$(grep -aoP '/cargo/registry/src/[^/]+/\K[\w.+-]+' "$binary" | sort -u | sed -E 's/-([0-9]+\.)/ \1/') ||
      die "$binary names no crate"
    while read -r crate; do
      grep -qxF "$crate" "$1/$(basename "$binary" .so).txt" || die "the notices of $binary lack $crate"
    done <<<"$crates"
  done
  [ -s "$1/rust-standard-library.html" ] || die "the notices of Rust are missing"
}
