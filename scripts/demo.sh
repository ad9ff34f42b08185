#!/usr/bin/env bash
# Runs the first experiment.
set -euo pipefail
cd "$(dirname "$0")/.."

out=()
# The checkout may belong to another user.
if ! { mkdir -p results && [ -w results ]; } 2>/dev/null; then out=(--out "$(mktemp -d)"); fi
exec build/bin/pqlab run experiments/first-look.yaml "${out[@]}"
