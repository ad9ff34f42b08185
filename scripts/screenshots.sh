#!/usr/bin/env bash
# Runs the first experiment, and draws the README's two pictures of it into docs/images. Needs `make lint`'s tools.
set -euo pipefail
cd "$(dirname "$0")/.."
PYTHONPATH=tests exec scripts/isolated.sh build/venv/bin/python scripts/screenshots.py "$@"
