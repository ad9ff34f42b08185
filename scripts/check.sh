#!/usr/bin/env bash
# What `make check` runs, once it has built and linted: the tests that need no cluster or browser, and few testbeds.
set -euo pipefail
# shellcheck source=scripts/jobs.sh
source "$(dirname "$0")/jobs.sh"

start rust scripts/cargo.sh test --locked --release --workspace --quiet
start go env CGO_ENABLED=0 go -C services/coredns test -trimpath ./...
start_pytest python tests/{design,docs,limits,plots,released,statistics} --deselect=tests/docs/test_examples.py::test_the_guide_to_comparing_deliveries_runs \
  tests/kinds/test_{kinds_rules,assessment_verdicts}.py tests/lab/test_{cases,compile,contract,experiment_*}.py \
  tests/service/test_{form_comments,paper_runs,service_statistics,stored_samples}.py
start_pytest dns tests/{resolver,servers} tests/zone/test_zone_{reading,verifying,sizes,resigning}.py
finish rust go python dns
end
