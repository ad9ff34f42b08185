#!/usr/bin/env bash
# test-images.sh [--prebuilt]: builds every image that the test cluster runs, and then removes the layers
# that this build did not use. Each change to the source would otherwise add to the store for ever.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/env.sh"

log=$root/build/images.log
mkdir -p "$root/build" "$store"
exec 9>"$store/images.lock"
flock 9

echo "Building the images; the log is build/images.log" >&2
build() {
  "$root/scripts/build-images.sh" --test-cluster "$@" &&
    "$root/scripts/kubernetes/prometheus-image.sh" &&
    own_buildah build --layers --tag localhost/pqlab-guest:dev --file "$root/tests/kubernetes/guest.Dockerfile" "$root/build/bin"
}
if ! build "$@" &>"$log" 9>&-; then
  tail -n 60 "$log" >&2
  exit 1
fi

# Buildah 1.28 leaves a container behind for some stages, and each holds on to its layers.
own_buildah rm --all >/dev/null
# The log names each layer that was made or reused. Buildah removes a layer's unused parents with it.
own_buildah images --filter dangling=true --quiet | while read -r id; do
  grep -q "^--> .*${id:0:11}" "$log" || own_buildah rmi "$id" >/dev/null || true
done
# Stand-ins for toolchains that have since been replaced.
bases=$("$root/scripts/kubernetes/base-images.sh")
own_buildah images --format '{{.Name}}:{{.Tag}}' | grep '^localhost/pqlab-base-' | while read -r image; do
  [[ $bases == *"$image"* ]] || own_buildah rmi "$image" >/dev/null || true
done
