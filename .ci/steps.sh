# shellcheck shell=bash
# Runs the steps of CI side by side, and reports on them.

LOGS=$(mktemp -d)
lanes=()
trap 'for lane in ${lanes[@]+"${lanes[@]}"}; do kill -- "-$lane" 2>/dev/null || true; done; rm -rf "$LOGS"' EXIT

# step NAME COMMAND... prints its time, and its output too if it fails.
step() {
  local log=$LOGS/${1//\//-}.log TIMEFORMAT='%0R %0U %0S' status wall user system
  # A subshell in a condition would ignore `set -e`.
  set +e
  { time { (set -e; "${@:2}") >"$log" 2>&1 </dev/null; }; } 2>"$log.time"
  status=$?
  set -e
  read -r wall user system <"$log.time"
  if [ $status != 0 ]; then
    cat "$log"
    die "this step failed after $wall s: $1"
  fi
  printf '%4d s, %4d s of CPU: %s\n' "$wall" $((user + system)) "$1"
}

# in_parallel FUNCTION... ends them all when one fails.
in_parallel() {
  local lane
  # A process group for each lets that end their compilers and servers too.
  set -m
  for lane; do
    "$lane" &
    lanes+=($!)
  done
  set +m
  for _; do wait -n; done
  lanes=()
}

# The tests that were ignored or skipped in every run that had them. None has failed by now.
tests_not_run() {
  awk 'match($0, /SKIPPED [^ ]+/) { skipped[FILENAME, substr($0, RSTART + 8, RLENGTH - 9)] }
    $1 == "test" && $3 == "..." { known[$2]; if ($4 !~ /^ignored/ && !((FILENAME, $2) in skipped)) ran[$2] }
    END { for (name in known) if (!(name in ran)) print name }' "$LOGS"/*.log | sort
}

# Fails unless .ci/not-run has exactly those.
check_tests_not_run() {
  local listed
  listed=$(grep -v '^#' "$ROOT/.ci/not-run")
  diff <(cut -d' ' -f1 <<<"$listed" | sort) <(tests_not_run) ||
    die "a test with > ran on no server, and one with < did run; correct that or .ci/not-run"
  printf 'Not run:\n%s\n' "$listed"
}
