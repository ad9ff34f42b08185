# shellcheck shell=bash
# Where the test cluster's tools, images and state are. Sourced by the scripts beside it.
# shellcheck source=scripts/env.sh
source "$(dirname "${BASH_SOURCE[0]}")/../env.sh"

store=$cache/kubernetes
state=${PQLAB_CLUSTER_STATE:-$store/cluster}
export store state
export PATH="$store/tools/bin:$PATH"

# Buildah with a store of its own.
own_buildah() {
  mkdir -p "$store/buildah/tmp"
  TMPDIR=$store/buildah/tmp buildah --root "$store/buildah/root" --runroot "$store/buildah/run" \
    --storage-driver overlay "$@"
}

# within SECONDS COMMAND...: repeats the command until it succeeds.
within() {
  local deadline=$((SECONDS + $1)) output
  shift
  until output=$("$@" 2>&1); do
    if ((SECONDS >= deadline)); then
      printf 'gave up waiting for: %s\n%s\n' "$*" "$output" >&2
      return 1
    fi
    sleep 0.5
  done
}
