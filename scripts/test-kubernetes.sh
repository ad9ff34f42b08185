#!/usr/bin/env bash
# The Kubernetes tests, with all their set-up: tools, images from the Dockerfiles, and a private cluster.
# Where no cluster can start, it says why and runs those that need none. Needs `make build test-tools`.
#
#   scripts/test-kubernetes.sh [--prebuilt] [--quick | PYTEST-ARGUMENT...]
#
# --prebuilt puts the programs in build/bin into the images. A cluster that is already up is used, and left up.
# --quick leaves out the tests marked `thorough`.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/kubernetes/env.sh"
cd "$root"

# -count, because Go does not know that the tests read the charts.
check_schemas() {
  CGO_ENABLED=0 go -C tests/kubernetes/schemas test -trimpath -count=1 ./...
}

building=()
if [ "${1:-}" = --prebuilt ]; then building=("$1") && shift; fi
chosen=()
if [ "${1:-}" = --quick ]; then chosen=(-m 'not thorough') && shift; fi

if ! scripts/kubernetes/cluster.sh possible; then
  echo "SKIPPED: the tests on a Kubernetes cluster" >&2
  # Where `make lint` may have put it.
  PATH=$PATH:$cache/kind/bin
  if command -v helm >/dev/null; then
    check_schemas
  else
    echo "SKIPPED: the checks against the schemas of Chaos Mesh and Grafana, which need helm" >&2
  fi
  exec scripts/isolated.sh build/venv/bin/pytest --quiet "${@:-tests/kubernetes}"
fi

scripts/kubernetes/install-tools.sh
check_schemas
# The tests mostly wait for the kubelet.
(($#)) || set -- tests/kubernetes --quiet -p no:cacheprovider --numprocesses=6 --dist=loadgroup "${chosen[@]}"
exec scripts/kubernetes/with-cluster.sh "${building[@]}" build/venv/bin/pytest "$@"
