#!/usr/bin/env bash
# Formatters' checks, linters and type checkers. With --fix, formats instead.
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
cd "$root"
PATH=$root/build/venv/bin:$PATH

if [ "${1:-}" = --fix ]; then
  scripts/cargo.sh fmt --all
  gofmt -w services tests
  ruff check --fix-only --quiet .
  ruff format --quiet .
  python -m grafana
  python scripts/generate.py
  scripts/build-dashboard.sh format
  exit
fi

set -x
scripts/cargo.sh fmt --all --check
scripts/cargo.sh clippy --locked --release --workspace --all-targets --all-features --quiet -- -D warnings
unformatted=$(gofmt -l services tests)
[ -z "$unformatted" ]
CGO_ENABLED=0 go -C services/coredns vet -trimpath ./...
CGO_ENABLED=0 go -C tests/kubernetes/schemas vet -trimpath ./...
ruff format --check --quiet .
ruff check --quiet .
mypy --cache-dir "$cache/mypy" services/pqlab/src bench findings grafana scripts/reference scripts/{generate,wheel_hook}.py
lint-imports --no-cache
python -m grafana --check
python scripts/generate.py --check
python -m findings --check
mkdocs build --strict
scripts/lint-charts.sh
scripts/build-dashboard.sh lint
shellcheck --external-sources .ci/run scripts/*.sh scripts/*/*.sh charts/*/files/*.sh
