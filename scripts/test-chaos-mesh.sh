#!/usr/bin/env bash
# Real Chaos Mesh beside the built-in shaper, on the test cluster and an emulated node that has netem.
# Needs root, Debian on amd64, and `make build test-tools`.
#
#   scripts/test-chaos-mesh.sh [OPTION...] [PYTEST-ARGUMENT...]
#
#   --chart CHART              A URL, folder or archive. Default: its makers'.
#   --controller-image IMAGE   These two default to its makers' as well. One that the test cluster's image store
#   --daemon-image IMAGE       already has is not pulled.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/kubernetes/env.sh"
cd "$root"
cluster=scripts/kubernetes/cluster.sh

chart=$chaos_mesh_chart
declare -A images
for name in chaos-mesh chaos-daemon; do images[$name]=ghcr.io/chaos-mesh/$name:v$chaos_mesh_version; done
while (($#)); do
  case $1 in
  --chart) chart=${2:?--chart needs a value} ;;
  --controller-image) images[chaos-mesh]=${2:?--controller-image needs a value} ;;
  --daemon-image) images[chaos-daemon]=${2:?--daemon-image needs a value} ;;
  *) break ;;
  esac
  shift 2
done

"$cluster" possible
if "$cluster" status; then
  echo "the test cluster is up, and this would install Chaos Mesh on it; run $cluster down" >&2
  exit 1
fi
scripts/kubernetes/install-tools.sh busybox-static kmod qemu-system-x86

# The cluster has no route out, so all is fetched first.
work=$(mktemp -d) vm=''
trap '[ -z "$vm" ] || kill "$vm" || true; "$cluster" down; rm -rf "$work"' EXIT
if [[ $chart == *://* ]]; then
  helm pull "$chart" --destination "$work"
  chart=$(echo "$work"/*.tgz)
fi
for name in "${!images[@]}"; do
  own_buildah inspect --type image "${images[$name]}" &>/dev/null || own_buildah pull --quiet "${images[$name]}"
  own_buildah tag "${images[$name]}" "localhost/chaos-mesh/$name:test"
done
scripts/kubernetes/test-images.sh --prebuilt

"$cluster" up
vm=$(scripts/kubernetes/vm.sh localhost/chaos-mesh/chaos-daemon:test localhost/pqlab-{pqdns,servers}:dev)
"$cluster" load localhost/chaos-mesh/chaos-mesh:test
echo "Starting the virtual machine; its log is $state/log/vm.log" >&2
is_ready_or_gone() { ! kill -0 "$vm" || "$cluster" run kubectl wait --for=condition=Ready node/vm --timeout=20s; }
within 1200 is_ready_or_gone
kill -0 "$vm" 2>/dev/null || { echo "the virtual machine has stopped; see its log" >&2 && exit 1; }
"$cluster" run helm install chaos-mesh "$chart" --namespace chaos-mesh --create-namespace --wait --timeout 20m \
  --values scripts/chaos-mesh.yaml --values - >/dev/null <<EOF
images: {registry: localhost, tag: test}
chaosDaemon:
  nodeSelector: {kubernetes.io/hostname: vm}
  tolerations: [{key: pqlab/vm, operator: Exists}]
EOF
echo "Chaos Mesh runs after $SECONDS s" >&2
PQLAB_TEST_CHAOS_MESH=1 "$cluster" run build/venv/bin/pytest -p no:cacheprovider tests/kubernetes/test_real_chaos_mesh.py "$@"
