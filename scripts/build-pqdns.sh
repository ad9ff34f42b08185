#!/usr/bin/env bash
# Builds build/bin/pqdns.
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"

"$root/scripts/cargo.sh" build --release -p pqdns
mkdir -p "$root/build/bin"
# By rename, so that a running testbed keeps the program it started with.
install "$cache/cargo/release/pqdns" "$root/build/bin/.pqdns.$$"
mv "$root/build/bin/.pqdns.$$" "$root/build/bin/pqdns"
