#!/usr/bin/env bash
# The whole platform on a kind cluster, from Docker or Podman alone.
#
#   kind.sh up            make the cluster, or bring it up to date with this checkout
#   kind.sh down          delete it, with its runs
#   kind.sh run COMMAND   run with kubectl, helm and the cluster's KUBECONFIG
#
# docs/getting-started/kind.md lists the usual variables. These are for mirrors and other images:
#
#   PQLAB_KIND_NODE_IMAGE      kind's node image, of Kubernetes 1.33 or later.
#   PQLAB_KIND_BUILD_OPTIONS   Options of scripts/build-images.sh, such as --prebuilt, or --build-arg=DEBIAN_IMAGE=...
#                              The other base images are RUST_IMAGE, GO_IMAGE, NODE_IMAGE, MICROMAMBA_IMAGE and
#                              KUBECTL_IMAGE.
#   PQLAB_KIND_LOAD_IMAGES     More images to copy from Docker or Podman into the nodes, separated by spaces.
#   PQLAB_KIND_CHAOS_CHART     The URL, folder or archive of Chaos Mesh's chart. `none` leaves Chaos Mesh out.
#   PQLAB_KIND_CHAOS_VALUES    A values file for that chart, such as `images: {registry: localhost}`.
#   PQLAB_KIND_DOWNLOADS, PQLAB_KUBECTL_DOWNLOADS, PQLAB_HELM_DOWNLOADS
#                              Mirrors of the tools. They are fetched unless you have kind 0.31, kubectl 1.33 and
#                              Helm 4.0, or later. Their checksums catch a damaged download, but not a false mirror.
#
# It keeps to Bash 3.2, which macOS has.
set -euo pipefail
# shellcheck source=scripts/engine.sh
source "$(dirname "$0")/engine.sh"
# shellcheck source=scripts/tools.sh
source "$(dirname "$0")/tools.sh"

name=${PQLAB_KIND_NAME:-pqlab}
node=$name-control-plane
nodes=${PQLAB_KIND_NODES:-1}
port=${PQLAB_KIND_PORT:-8053}
grafana_port=${PQLAB_KIND_GRAFANA_PORT:-3000}
timeout_s=${PQLAB_KIND_TIMEOUT:-900}
# The digest is that of kind 0.31's image, and must change with the version.
node_image=${PQLAB_KIND_NODE_IMAGE:-docker.io/kindest/node:v$kubernetes_version@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48}
chaos_chart=${PQLAB_KIND_CHAOS_CHART:-$chaos_mesh_chart}
service_node_port=30053
grafana_node_port=30300
# A file of its own: nothing here reads or changes the user's contexts, so nothing can reach another cluster.
export KUBECONFIG=$cache/kind/$name.kubeconfig

step() { printf '\n== %s\n' "$*" >&2; }

# check_number VARIABLE VALUE HIGHEST
check_number() {
  if ! [[ $2 =~ ^[1-9][0-9]{0,5}$ ]] || (($2 > $3)); then fail "$1 is $2; use a whole number from 1 to $3"; fi
}

check_settings() {
  local file
  check_number PQLAB_KIND_PORT "$port" 65535
  check_number PQLAB_KIND_GRAFANA_PORT "$grafana_port" 65535
  check_number PQLAB_KIND_NODES "$nodes" 9
  check_number PQLAB_KIND_TIMEOUT "$timeout_s" 86400
  [ "$port" != "$grafana_port" ] || fail "PQLAB_KIND_PORT and PQLAB_KIND_GRAFANA_PORT are both $port; change one"
  for file in PQLAB_KIND_VALUES PQLAB_KIND_CHAOS_VALUES; do
    [ -z "${!file:-}" ] || [ -f "${!file}" ] || fail "$file is ${!file}, which is no file"
  done
  [[ $chaos_chart == none || $chaos_chart == *://* || -e $chaos_chart ]] ||
    fail "PQLAB_KIND_CHAOS_CHART is $chaos_chart; use a chart's URL, folder or archive, or none"
}

# Prints true, false, or nothing if there is no such cluster.
node_runs() { "$engine" container inspect --format '{{.State.Running}}' "$node" 2>/dev/null || true; }

# check_port VARIABLE PORT NODE_PORT. Before the images are built, which takes long.
check_port() {
  local published
  case $(node_runs) in
  true)
    published=$("$engine" port "$node" "$3/tcp" 2>/dev/null) || true
    [ "${published##*:}" = "$2" ] ||
      fail "$1 is $2, but the cluster $name was made with ${published:-no such port}; set it to that, or run make kind-down"
    ;;
  *) ! (: <>"/dev/tcp/127.0.0.1/$2") 2>/dev/null || fail "port $2 is in use; set $1 to a free one" ;;
  esac
}

# The limit is the whole machine's, so it is not ours to raise.
warn_of_inotify() {
  local limit
  limit=$("$engine" exec "$node" cat /proc/sys/fs/inotify/max_user_instances)
  ((limit >= 512)) || cat >&2 <<EOF
warning: this kernel allows $limit inotify instances, which many pods use up. If pods or nodes fail with "too many
open files", run where $engine's kernel is: sudo sysctl fs.inotify.max_user_instances=512
EOF
}

start_cluster() {
  local each
  mkdir -p "$cache/kind"
  case $(node_runs) in
  true | false)
    for each in $(kind get nodes --name "$name"); do "$engine" start "$each" >/dev/null; done
    ;;
  *)
    kind create cluster --name "$name" --image "$node_image" --config - <<EOF
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    extraPortMappings:
      - {listenAddress: 127.0.0.1, hostPort: $port, containerPort: $service_node_port}
      - {listenAddress: 127.0.0.1, hostPort: $grafana_port, containerPort: $grafana_node_port}
$(for ((each = 1; each < nodes; each++)); do echo '  - role: worker'; done)
EOF
    ;;
  esac
  warn_of_inotify
  kind export kubeconfig --quiet --name "$name"
  kubectl config set-context --current --namespace pqlab >/dev/null
  local deadline=$((SECONDS + timeout_s)) said
  until said=$(kubectl wait --for=condition=Ready nodes --all --timeout=10s 2>&1); do
    ((SECONDS < deadline)) || fail "a node is not ready after $timeout_s s: $said"
    sleep 2
  done
}

# Through an archive, because `kind load docker-image` knows only Docker.
load_image() {
  local archive=$cache/kind/$name.image.tar
  echo "Loading $1" >&2
  rm -f "$archive"
  "$engine" save --output "$archive" "$1"
  kind load image-archive --quiet --name "$name" "$archive"
  rm "$archive"
}

every_node_has() {
  local each
  for each in $(kind get nodes --name "$name"); do
    [ -n "$("$engine" exec "$each" ctr --namespace k8s.io images list --quiet "name==$1")" ] || return 1
  done
}

# A tag made from an image's content replaces exactly the pods whose image has changed. Not from its identifier,
# which in Docker's containerd store also covers notes about the build.
load_own_images() {
  local part id image
  for part in pqdns servers service; do
    id=$("$engine" image inspect --format '{{json .RootFS}} {{json .Config}}' "localhost/pqlab-$part:kind" | sha256)
    image=localhost/pqlab-$part:kind-${id:0:12}
    platform_options+=(--set-string "images.$part=$image")
    if every_node_has "$image"; then continue; fi
    "$engine" tag "localhost/pqlab-$part:kind" "$image"
    load_image "$image"
    "$engine" rmi "$image" >/dev/null
  done
}

# install_release NAME CHART OPTION...: into a namespace of the same name.
install_release() {
  helm upgrade --install "$@" --namespace "$1" --create-namespace --wait --timeout "${timeout_s}s" >/dev/null && return
  kubectl get pods --namespace "$1" >&2 || true
  kubectl get events --namespace "$1" --field-selector type=Warning >&2 || true
  fail "$1 did not start. The cluster is kept: mend the cause above, and run make kind again"
}

install_chaos_mesh() {
  install_release chaos-mesh "$chaos_chart" --values "$root/scripts/chaos-mesh.yaml" \
    ${PQLAB_KIND_CHAOS_VALUES:+--values "$PQLAB_KIND_CHAOS_VALUES"}
}

install_platform() {
  install_release pqlab "$root/charts/pqlab" --values - ${PQLAB_KIND_VALUES:+--values "$PQLAB_KIND_VALUES"} \
    "${platform_options[@]}" <<EOF
service: {type: NodePort, nodePort: $service_node_port}
grafana: {type: NodePort, nodePort: $grafana_node_port, url: "http://localhost:$grafana_port"}
# kind's network plugin passes each DNS packet of a pod that a policy selects through a queue in user space.
networkPolicy: {testbeds: false}
EOF
}

secret() {
  local holder
  holder=$(kubectl get deployment pqlab --output 'jsonpath={..env[?(@.name=="ADMIN_TOKEN")].valueFrom.secretKeyRef.name}')
  kubectl get secret "$holder" --output "go-template={{index .data \"$1\" | base64decode}}"
}

# A ready pod does not show that the engine forwards the port.
dashboard_answers() (
  exec 3<>"/dev/tcp/127.0.0.1/$port" || exit
  printf 'GET /readyz HTTP/1.0\r\nHost: localhost:%s\r\n\r\n' "$port" >&3
  read -r -t 20 _ status _ <&3 && [ "$status" = 200 ]
) 2>/dev/null

show_dashboard() {
  local url=http://localhost:$port/ deadline=$((SECONDS + timeout_s))
  until dashboard_answers; do
    ((SECONDS < deadline)) || fail "the service is ready in the cluster, but $engine does not bring it to $url"
    sleep 1
  done
  printf '\nDashboard  %s  token: %s\n' "$url" "$(secret admin-token)"
  if kubectl get service pqlab-grafana &>/dev/null; then
    printf 'Grafana    http://localhost:%s/  user: admin  password: %s\n' "$grafana_port" "$(secret grafana-password)"
  fi
  printf 'Cluster    scripts/kind.sh run kubectl get pods\nTo end it  make kind-down\n'
  if [ ! -t 1 ]; then
    return
  elif [ "$(uname -s)" = Darwin ]; then
    open "$url" || true
  elif [ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ] && command -v xdg-open >/dev/null; then
    xdg-open "$url" &>/dev/null &
  fi
}

up() {
  local image build_options platform_options=()
  check_settings
  find_engine
  check_port PQLAB_KIND_PORT "$port" "$service_node_port"
  check_port PQLAB_KIND_GRAFANA_PORT "$grafana_port" "$grafana_node_port"
  for image in ${PQLAB_KIND_LOAD_IMAGES:-}; do
    "$engine" image inspect "$image" &>/dev/null || fail "PQLAB_KIND_LOAD_IMAGES names $image, which $engine does not have"
  done
  need_tools kind kubectl helm

  step "Building the images"
  read -r -d '' -a build_options <<<"--engine $engine --tag kind ${PQLAB_KIND_BUILD_OPTIONS:-}" || true
  "$root/scripts/build-images.sh" "${build_options[@]}"
  step "Starting the cluster $name"
  start_cluster
  step "Loading the images"
  load_own_images
  for image in ${PQLAB_KIND_LOAD_IMAGES:-}; do load_image "$image"; done
  if [ "$chaos_chart" != none ]; then
    step "Installing Chaos Mesh"
    install_chaos_mesh
  fi
  step "Installing pqlab"
  install_platform
  show_dashboard
}

down() {
  find_engine
  if [ -n "$(node_runs)" ]; then
    need_tools kind
    kind delete cluster --name "$name"
  else
    echo "$engine has no cluster named $name" >&2
  fi
  rm -f "$KUBECONFIG" "$cache/kind/$name.image.tar"
}

# The node's name, which adds to it, must fit a host name.
[[ $name =~ ^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$ ]] ||
  fail "PQLAB_KIND_NAME is $name; use up to 40 lower-case letters, digits and inner hyphens"
case ${1:-} in
up) up ;;
down) down ;;
run)
  (($# > 1)) || fail "name a command, as in: $0 run kubectl get pods"
  [ -e "$KUBECONFIG" ] || fail "there is no cluster named $name; run make kind"
  exec "${@:2}"
  ;;
*) echo "usage: $0 up | down | run COMMAND..." >&2 && exit 2 ;;
esac
