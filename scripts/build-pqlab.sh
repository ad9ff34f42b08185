#!/usr/bin/env bash
# Installs the pqlab package into build/venv, and with `dev` the test tools too. Leaves build/bin/pqlab.
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"

venv=$root/build/venv
package=$root/services/pqlab
stamp=$venv/installed-${1:-run}
if [ ! "$stamp" -nt "$package/pyproject.toml" ] || [ ! "$stamp" -nt "$package/constraints.txt" ]; then
  echo "Installing Python packages" >&2
  [ -x "$venv/bin/pip" ] || "$(find_python)" -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$package/constraints.txt" \
    --editable "$package${1:+[$1]}"
  # For speed where Python may not write its own byte code.
  "$venv/bin/python" -m compileall -q "$package/src"
  touch "$stamp"
fi
mkdir -p "$root/build/bin"
ln -sf ../venv/bin/pqlab "$root/build/bin/pqlab"
touch "$root/build/bin/pqlab"
