#!/usr/bin/env bash
# Builds localhost/pqlab-prometheus:dev for the test cluster, in place of the public image. The program is
# conda-forge's, because Debian's is built without Kubernetes service discovery.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/env.sh"

version=2.34.0
prefix=$store/prometheus-$version
[ -x "$prefix/bin/prometheus" ] ||
  micromamba create --yes --quiet --always-copy --prefix "$prefix" --channel conda-forge "prometheus=$version" >&2
debian=$("$root/scripts/kubernetes/base-images.sh" | grep DEBIAN_IMAGE)
own_buildah build --layers --pull-never "$debian" --tag localhost/pqlab-prometheus:dev \
  --file "$root/tests/kubernetes/prometheus/Dockerfile" "$prefix/bin"
