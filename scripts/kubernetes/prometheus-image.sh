#!/usr/bin/env bash
# Builds localhost/pqlab-prometheus:dev for the test cluster: Debian's Prometheus, in place of the public image.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/env.sh"

debian=$("$root/scripts/kubernetes/base-images.sh" | grep DEBIAN_IMAGE)
own_buildah build --layers --pull-never --isolation=chroot "$debian" --tag localhost/pqlab-prometheus:dev \
  "$root/tests/kubernetes/prometheus"
