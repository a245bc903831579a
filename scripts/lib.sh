# shellcheck shell=bash
# What the scripts share: installing what is missing, building, and running servers.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/redis-shorten
if [ "$(uname)" = Darwin ]; then LIBRARY=libshorten.dylib; else LIBRARY=libshorten.so; fi
export PATH=$PATH:/usr/sbin:$CACHE/bin

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the calling script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

as_root() {
  say "+ $*"
  if [ "$(id -u)" = 0 ]; then "$@" >&2; else sudo "$@" >&2; fi
}

# install_package DEBIAN_NAME
install_package() {
  local name=$1
  say "Installing $name with the system's package manager."
  if have apt-get; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$name"
    return
  fi
  case $name in
    redis-tools) name=redis ;;
    libclang-dev) name=clang ;;
    python3-venv) name=python3 ;;
  esac
  if have dnf; then
    as_root dnf install -y "$name"
  elif have pacman; then
    as_root pacman -S --needed --noconfirm "$name"
  elif have brew; then
    brew install "$name" >&2
  else
    die "found none of apt-get, dnf, pacman and brew; install $1 and run this again"
  fi
}

# need COMMAND DEBIAN_NAME
need() { have "$1" || install_package "$2"; }

# Debian's redis-server package would start a system-wide service. Its program is only a link to
# one in redis-tools, so this installs those and makes the same link.
need_redis_server() {
  have redis-server || need redis-check-rdb redis-tools
  have redis-server && return
  mkdir -p "$CACHE/bin"
  ln -sf "$(command -v redis-check-rdb)" "$CACHE/bin/redis-server"
}

# need_unpacked COMMAND DEBIAN_NAME takes a program out of a package that would start a service.
need_unpacked() {
  have "$1" && return
  have apt-get || die "$1 is missing; install it and run this again"
  say "Unpacking $2 into $CACHE."
  mkdir -p "$CACHE/bin" "$CACHE/unpacked"
  as_root apt-get update -qq
  (cd "$CACHE/unpacked" && apt-get download -qq "$2" && dpkg-deb -x "$2"_*.deb . && rm "$2"_*.deb) >&2
  ln -sf "$CACHE"/unpacked/usr/*bin/"$1" "$CACHE/bin/$1"
}

have_libclang() {
  [ -n "${LIBCLANG_PATH:-}" ] || [ "$(uname)" = Darwin ] ||
    compgen -G '/usr/lib/llvm-*/lib/libclang.so' >/dev/null ||
    compgen -G '/usr/lib*/libclang.so*' >/dev/null
}

need_compilers() {
  have cargo || die "Rust is missing; get it from https://rustup.rs"
  need cc gcc
  have_libclang || install_package libclang-dev
}

# conda_server redis-7.2 prints the path of that server, which it installs from conda-forge.
conda_server() {
  local kind=${1%-*} home=$CACHE/$1
  if [ ! -x "$home/bin/$kind-server" ]; then
    have micromamba || die "$1 is installed with micromamba, which is missing; pass a path instead"
    say "Installing $1 from conda-forge into $home."
    micromamba create -q -y -p "$home" -c conda-forge "$kind-server=${1##*-}" >&2 || return
  fi
  echo "$home/bin/$kind-server"
}

# use_server [PATH or a name like valkey-9.1] sets SHORTEN_SERVER, and REDIS_CLI to its client.
use_server() {
  SHORTEN_SERVER=${1:-${SHORTEN_SERVER:-}}
  case $SHORTEN_SERVER in
    '') need_redis_server; SHORTEN_SERVER=redis-server ;;
    redis-[0-9]* | valkey-[0-9]*) SHORTEN_SERVER=$(conda_server "$SHORTEN_SERVER") ;;
  esac
  local path
  path=$(command -v "$SHORTEN_SERVER") || die "$SHORTEN_SERVER is not a program"
  SHORTEN_SERVER=$(cd "$(dirname "$path")" && pwd)/$(basename "$path")
  case $("$SHORTEN_SERVER" --version) in
    *' v='[0-6].*) die "$SHORTEN_SERVER is older than Redis 7; name another with --server" ;;
  esac
  REDIS_CLI=${SHORTEN_SERVER%-server}-cli
  if [ ! -x "$REDIS_CLI" ]; then
    need redis-cli redis-tools
    REDIS_CLI=redis-cli
  fi
  export SHORTEN_SERVER REDIS_CLI
}

# One package at a time, so that the module is built with no other package's features.
build() {
  need_compilers
  local package
  for package; do
    cargo build --release --locked --manifest-path "$ROOT/Cargo.toml" --package "$package"
  done
}

# Builds the module, unless SHORTEN_MODULE already names a build.
use_module() {
  [ -n "${SHORTEN_MODULE:-}" ] || build redis-shorten
  SHORTEN_MODULE=$(realpath "${SHORTEN_MODULE:-$TARGET/release/$LIBRARY}")
  export SHORTEN_MODULE
}

# The same for shorten-cli. It is not optimized, which would take twice as long.
use_cli() {
  if [ -z "${SHORTEN_CLI:-}" ]; then
    need_compilers
    cargo build --locked --manifest-path "$ROOT/Cargo.toml" --package shorten-cli --profile quick
  fi
  export SHORTEN_CLI=${SHORTEN_CLI:-$TARGET/quick/shorten-cli}
}

# python_env NAME REQUIREMENTS_FILE... keeps those packages installed in $CACHE/NAME.
python_env() {
  local home=$CACHE/$1 wanted
  wanted=$(cat "${@:2}")
  [ "$wanted" != "$(cat "$home/requirements.txt" 2>/dev/null)" ] || return 0
  need python3 python3
  python3 -c 'import ensurepip' 2>/dev/null || install_package python3-venv
  say "Installing Python packages into $home."
  python3 -m venv --clear "$home"
  "$home/bin/pip" install --quiet --disable-pip-version-check -r <(echo "$wanted") >&2
  echo "$wanted" >"$home/requirements.txt"
}

# pip_install VENV PACKAGE... replaces our own package too, whose version does not tell of a change.
pip_install() {
  "$1/bin/pip" uninstall --quiet --yes redis-shorten 2>/dev/null
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
}

need_node() {
  need node nodejs
  need npm npm
  [ "$(node -p 'parseInt(process.versions.node)')" -ge 20 ] ||
    die "Node.js 20 or newer is needed, and this is $(node --version)"
}

# node_packages FOLDER keeps the packages of its package-lock.json installed there.
node_packages() {
  need_node
  if ! cmp -s "$1/package-lock.json" "$1/node_modules/.installed"; then
    say "Installing npm packages into $1/node_modules."
    (cd "$1" && npm ci --include=dev --ignore-scripts --no-audit --no-fund >&2)
    cp "$1/package-lock.json" "$1/node_modules/.installed"
  fi
}

# build_clients PYTHON FOLDER puts the Python wheel and sdist and the npm tarball there, and follows
# use_scratch. That Python has the package `build`, which makes the wheel from the sdist.
build_clients() {
  "$1" -m build --outdir "$2" "$ROOT/clients/python" >"$scratch/build.log" 2>&1 ||
    die "$(cat "$scratch/build.log")"
  npm pack --silent --pack-destination "$2" "$ROOT/clients/node" >/dev/null
}

is_listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# A free loopback port. So are the three after it, and the cluster bus ports of the first three.
free_port() {
  local first offset
  while first=$((12000 + RANDOM % 9000)); do
    for offset in 0 1 2 3 10000 10001 10002; do
      if is_listening $((first + offset)); then continue 2; fi
    done
    echo $first
    return
  done
}

# Makes the folder $scratch. At exit it is removed, and the processes in $started are ended.
use_scratch() {
  scratch=$(mktemp -d) started=()
  trap 'kill ${started[@]+"${started[@]}"} 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
}

# await COMMAND... retries it while the latest background process lives, for up to a minute.
await() {
  for _ in {1..600}; do
    "$@" >/dev/null 2>&1 && return
    kill -0 $! 2>/dev/null || break
    sleep 0.1
  done
  tail -n 20 "$scratch"/*.log >&2 || true
  die "gave up waiting for: $*"
}

# start_scratch_server PORT [SETTINGS...] runs a server with the module until the script ends.
start_scratch_server() {
  mkdir "$scratch/$1"
  "$SHORTEN_SERVER" --port "$1" --bind 127.0.0.1 --save '' --dir "$scratch/$1" \
    --loadmodule "$SHORTEN_MODULE" "${@:2}" >"$scratch/$1.log" 2>&1 &
  started+=($!)
  await "$REDIS_CLI" -e -p "$1" PING
}

cluster_is_up() { [[ $("$REDIS_CLI" -p "$1" CLUSTER INFO) == *cluster_state:ok* ]]; }

# start_scratch_cluster [SETTINGS...] does so for three primaries, and sets $cluster_ports.
start_scratch_cluster() {
  local port
  port=$(free_port)
  cluster_ports=("$port" $((port + 1)) $((port + 2)))
  for port in "${cluster_ports[@]}"; do start_scratch_server "$port" --cluster-enabled yes "$@"; done
  "$REDIS_CLI" --cluster create "${cluster_ports[@]/#/127.0.0.1:}" --cluster-yes >"$scratch/create.log" ||
    die "the cluster did not form: $(cat "$scratch/create.log")"
  for port in "${cluster_ports[@]}"; do await cluster_is_up "$port"; done
}

# expect WHAT ACTUAL WANTED
expect() { [ "$2" = "$3" ] || die "$1 gave '$2' instead of '$3'"; }

# Prints the status and the destination of a redirect.
redirect_of() { curl -s --noproxy '*' -m 10 -o /dev/null -w '%{http_code} %{redirect_url}' "$1"; }
