#!/usr/bin/env bash
# Every test. `make test` builds first.
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
cd "$root"

set -x
scripts/cargo.sh test --locked --release --workspace --quiet
CGO_ENABLED=0 go -C services/coredns test -trimpath ./...
scripts/isolated.sh build/venv/bin/pytest
