#!/usr/bin/env bash
# `make kind` from start to end, on three nodes with an overlay's MTU. Needs `make build test-tools`, for the
# client and for the local run that the cluster's is compared with.
#
#   scripts/test-kind.sh [VARIABLE=VALUE...]
#
# The variables are those of scripts/kind.sh, which name other projects' images and charts. The defaults are the
# public ones.
set -euo pipefail
for setting in "$@"; do
  [[ $setting == PQLAB_KIND_*=* ]] || { echo "unknown argument $setting; the head of $0 explains" >&2 && exit 2; }
  export "${setting?}"
done
# shellcheck source=scripts/engine.sh
source "$(dirname "$0")/engine.sh"
cd "$root"

mtu=1450
work=$(mktemp -d)
export PQLAB_KIND_NAME=pqlab-test PQLAB_KIND_NODES=3 PQLAB_DATA=$work/data
export PQLAB_KIND_PORT=${PQLAB_KIND_PORT:-18053} PQLAB_KIND_GRAFANA_PORT=${PQLAB_KIND_GRAFANA_PORT:-13000}
export KIND_EXPERIMENTAL_DOCKER_NETWORK=$PQLAB_KIND_NAME KIND_EXPERIMENTAL_PODMAN_NETWORK=$PQLAB_KIND_NAME
find_engine
kubectl() { scripts/kind.sh run kubectl "$@"; }

# kind's network plugin gives pods the MTU of their node.
if [ "$engine" = docker ]; then option=com.docker.network.driver.mtu; else option=mtu; fi
"$engine" network create --opt "$option=$mtu" "$PQLAB_KIND_NAME" >/dev/null
trap 'make kind-down; "$engine" network rm "$PQLAB_KIND_NAME" >/dev/null; rm -rf "$work"' EXIT

make kind
before=$(kubectl get pods --output name)
make kind 2>&1 | tee "$work/again"
! grep 'Loading localhost/pqlab-' "$work/again" || fail "the second make kind loaded an image again"
[ "$(kubectl get pods --output name)" = "$before" ] || fail "the second make kind replaced a pod"

# No node has the memory for three name servers.
memory=$(kubectl get nodes --output 'jsonpath={.items[0].status.allocatable.memory}')
scripts/kind.sh run helm upgrade pqlab charts/pqlab --reuse-values --wait \
  --set "service.jobs=1,testbed.resources.server.requests.memory=$((${memory%Ki} * 2 / 5))Ki" >/dev/null
PQLAB_TOKEN=$(sed -n 's/^Dashboard .* token: //p' "$work/again")
export PQLAB_TOKEN
build/bin/pqlab run experiments/first-look.yaml --no-charts --server "http://localhost:$PQLAB_KIND_PORT" --out "$work/cluster"
build/bin/pqlab run experiments/first-look.yaml --no-charts --out "$work/local"
build/venv/bin/python tests/kind/compare_runs.py "$work/cluster" "$work/local" "$mtu"

# Last, as a kernel without nft_queue fails here alone. The service may reach the API server until a policy says no.
reach_api() {
  kubectl exec deployment/pqlab -- bash -c "timeout 5 bash -c ': <>/dev/tcp/\$KUBERNETES_SERVICE_HOST/443'" 2>/dev/null
}
reach_api || fail "the service does not reach the API server"
kubectl create --filename - <<EOF
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: nothing-out}
spec: {podSelector: {}, policyTypes: [Egress]}
EOF
deadline=$((SECONDS + 60))
while reach_api; do
  ((SECONDS < deadline)) || fail "all else held, but this cluster does not enforce NetworkPolicy"
  sleep 2
done
echo "All held."
