#!/usr/bin/env bash
# Cargo, in the pqdns workspace, with the shared build cache: scripts/cargo.sh test --release -p pqdns-zone
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"

PKG_CONFIG_PATH=$("$root/scripts/liboqs.sh")/lib/pkgconfig
export PKG_CONFIG_PATH LIBOQS_NO_VENDOR=1 CARGO_TARGET_DIR=$cache/cargo
cd "$root/services/pqdns"

# Cargo judges our own crates by file times alone, so it would take another checkout's build for this one's.
if [ "$(cat "$cache/checkout" 2>/dev/null)" != "$root" ]; then
  find . -name '*.rs' -not -path './target/*' -exec touch {} +
  echo "$root" >"$cache/checkout"
fi
exec cargo "$@"
