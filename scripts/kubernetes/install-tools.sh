#!/usr/bin/env bash
# Installs what the test cluster needs: Debian's container tools, and conda-forge's Kubernetes, Helm, etcd
# and CoreDNS (into the build cache). Needs root. Does nothing once they are there. Arguments are further
# packages of Debian.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/env.sh"

packages=(buildah catatonit conntrack containerd containernetworking-plugins debootstrap iproute2 iptables procps runc "$@")
if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u)" != installed ]; then
  apt-get -qq -o DPkg::Lock::Timeout=600 update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install -y --no-install-recommends \
    "${packages[@]}" >/dev/null
fi

wanted=("kubernetes-server=$kubernetes_version" "kubernetes-client=$kubernetes_version" kubernetes-helm=4 etcd coredns)
if [ "$(cat "$store/tools/complete" 2>/dev/null)" != "${wanted[*]}" ]; then
  rm -rf "$store/tools"
  micromamba create --yes --quiet --prefix "$store/tools" --channel conda-forge "${wanted[@]}" >&2
  echo "${wanted[*]}" >"$store/tools/complete"
fi
