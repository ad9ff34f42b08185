#!/usr/bin/env bash
# Builds build/bin/pqlab-coredns.
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"

mkdir -p "$root/build/bin"
# Go keeps its own cache outside the checkout; -trimpath lets every clone share it. Linking is skipped while
# the output is up to date.
CGO_ENABLED=0 go -C "$root/services/coredns" build -trimpath -buildvcs=false -ldflags='-s -w' \
  -o "$root/build/coredns/pqlab-coredns" .
# By rename, so that a running testbed keeps the program it started with.
install "$root/build/coredns/pqlab-coredns" "$root/build/bin/.pqlab-coredns.$$"
mv "$root/build/bin/.pqlab-coredns.$$" "$root/build/bin/pqlab-coredns"
