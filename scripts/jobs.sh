# shellcheck shell=bash
# Runs groups of tests side by side, and prints each one's output whole. Sourced by check.sh and test.sh.
# shellcheck source=scripts/env.sh
source "$(dirname "${BASH_SOURCE[0]}")/env.sh"
cd "$root" || exit

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
declare -A running=()
status=0

# start NAME COMMAND...
start() {
  "${@:2}" &>"$logs/$1.log" &
  running[$1]=$!
}

# start_pytest NAME ARGUMENT...: in namespaces, and so with ports, of its own.
start_pytest() {
  start "$1" scripts/isolated.sh build/venv/bin/pytest --quiet -p no:cacheprovider "--basetemp=$logs/$1" "${@:2}"
}

finish() {
  for name in "$@"; do
    wait "${running[$name]}" || status=1
    echo "== $name, after $SECONDS s"
    cat "$logs/$name.log"
  done
}

end() { exit $status; }
