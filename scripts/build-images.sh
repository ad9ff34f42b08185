#!/usr/bin/env bash
# Builds the container images from images/*/Dockerfile, as PREFIX/pqlab-{pqdns,servers,service}:TAG.
#
#   scripts/build-images.sh [OPTION...] [pqdns] [servers] [service]     (default: all three)
#
#   --engine docker|podman|buildah   Default: the first of them that works.
#   --prefix PREFIX, --tag TAG       Default: localhost and dev, which the charts' default values name.
#   --platform linux/arm64           Default: this machine's.
#   --build-arg=NAME=VALUE           For the Dockerfiles, whose first lines name their base images.
#   --prebuilt                       Take pqdns and pqlab-coredns from build/bin, and compile neither. They
#                                    must run on Debian 12.
#   --test-cluster                   For scripts/kubernetes/cluster.sh, whose `load` then imports them: buildah,
#                                    as root, with its store in the build cache, on stand-in base images.
#
# `servers` and `service` take their pqdns from `pqdns`, which must exist under the same prefix and tag.
# `make kind` runs this, so all but --test-cluster keeps to Bash 3.2.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/kubernetes/env.sh"

engine='' prefix=localhost tag=dev prebuilt='' images=() options=()
while (($#)); do
  case $1 in
  --engine) engine=${2:?--engine needs a value} && shift ;;
  --prefix) prefix=${2:?--prefix needs a value} && shift ;;
  --tag) tag=${2:?--tag needs a value} && shift ;;
  --platform) options+=("--platform=${2:?--platform needs a value}") && shift ;;
  --build-arg=*) options+=("$1") ;;
  --prebuilt) prebuilt=yes ;;
  --test-cluster) engine=own_buildah ;;
  pqdns | servers | service) images+=("$1") ;;
  *) echo "unknown argument $1; the head of $0 lists them" >&2 && exit 2 ;;
  esac
  shift
done
((${#images[@]})) || images=(pqdns servers service)

if [ -z "$engine" ]; then
  for engine in docker podman buildah ''; do
    [ -n "$engine" ] || { echo "building images needs Docker, Podman or buildah" >&2 && exit 1; }
    if "$engine" info &>/dev/null; then break; fi
  done
fi
# An attestation holds the time of its build, and would make every build another image.
export BUILDX_NO_DEFAULT_ATTESTATIONS=1
[ "$engine" = docker ] || options+=(--layers)
if [ "$engine" = own_buildah ]; then
  bases=$("$root/scripts/kubernetes/base-images.sh")
  mapfile -t -O "${#options[@]}" options <<<"$bases"
  options+=(--pull-never --isolation=chroot)
fi

# build FILE IMAGE OPTION...
build() {
  "$engine" build ${options[@]+"${options[@]}"} "${@:3}" --file "$root/images/$1" --tag "$2" "$root"
}

for image in "${images[@]}"; do
  # Each program is an image of its own, because Docker's older builder runs every stage of a file, used or not.
  holder=localhost/pqlab-program:$image
  case $image,$prebuilt in
  pqdns,yes) build prebuilt.Dockerfile "$holder" --build-arg=PROGRAM=pqdns ;;
  servers,yes) build prebuilt.Dockerfile "$holder" --build-arg=PROGRAM=pqlab-coredns ;;
  pqdns, | servers,) build "$image/compile.Dockerfile" "$holder" ;;
  esac
  build "$image/Dockerfile" "$prefix/pqlab-$image:$tag" "--build-arg=PQDNS_IMAGE=$prefix/pqlab-pqdns:$tag"
done
