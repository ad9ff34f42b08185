#!/usr/bin/env bash
# What `make test` runs, once it has built and linted.
set -euo pipefail
# shellcheck source=scripts/jobs.sh
source "$(dirname "$0")/jobs.sh"

# The cluster takes the CPU when it wants it, so only tests that wait for no packet run beside it.
start kubernetes scripts/test-kubernetes.sh --prebuilt --quick
start rust scripts/cargo.sh test --locked --release --workspace --quiet
start go env CGO_ENABLED=0 go -C services/coredns test -trimpath ./...
start_pytest zone tests/zone
finish rust go zone kubernetes

# Some of these count the processes that are left, so each worker has its own namespaces too.
start_pytest lab tests/lab --dist=loadfile '--tx=4*popen//python=scripts/isolated.sh build/venv/bin/python'
start_pytest service tests/service
# These share one service, so a test that leaves a run behind makes each later one wait for minutes.
start_pytest dashboard tests/dashboard --maxfail=1
start accounts scripts/isolated.sh --accounts build/venv/bin/pytest --quiet -p no:cacheprovider \
  "--basetemp=$logs/accounts" tests/accounts
start_pytest others tests --ignore=tests/{accounts,lab,service,dashboard,zone,kubernetes}
finish accounts service others lab dashboard
end
