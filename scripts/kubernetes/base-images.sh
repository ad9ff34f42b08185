#!/usr/bin/env bash
# Makes stand-ins for the Dockerfiles' public base images, so that the tests need no container registry:
# a debootstrap of Debian, and that with each of this machine's toolchains. They trust this machine's
# certificate authorities. Prints the build arguments that select them.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/env.sh"

bundle=/etc/ssl/certs/ca-certificates.crt
path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

fill_debian() {
  local tree
  tree=$(own_buildah mount "$1")
  debootstrap --variant=minbase bookworm "$tree"
  rm -rf "$tree"/var/cache/apt/archives/*.deb "$tree"/var/lib/apt/lists/*_* "$tree"/usr/share/{doc,info,locale,man}/*
  # As the public image does: keep no packages, manuals or translations, and start no services.
  echo 'DPkg::Post-Invoke {"rm -f /var/cache/apt/archives/*.deb /var/cache/apt/*.bin";};' \
    >"$tree/etc/apt/apt.conf.d/keep-nothing"
  printf 'path-exclude /usr/share/%s/*\n' doc info locale man >"$tree/etc/dpkg/dpkg.cfg.d/slim"
  install /dev/stdin "$tree/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  install -D -m 644 "$bundle" "$tree/etc/trusted.crt"
  for variable in SSL_CERT_FILE CURL_CA_BUNDLE CARGO_HTTP_CAINFO PIP_CERT NODE_EXTRA_CA_CERTS MAMBA_SSL_VERIFY; do
    own_buildah config --env "$variable=/etc/trusted.crt" "$1"
  done
  own_buildah config --env "PATH=$path" "$1"
}

fill_rust() {
  local from tree
  from=$(rustc --print sysroot) tree=$(own_buildah mount "$1")
  cp -a "$from"/bin/{cargo,rustc} "$tree/usr/local/bin"
  cp -a "$from/lib" "$tree/usr/local"
}

fill_go() {
  cp -aL "$(go env GOROOT)" "$(own_buildah mount "$1")/usr/local/go"
  own_buildah config --env "PATH=/usr/local/go/bin:$path" "$1"
}

fill_node() {
  local tree
  tree=$(own_buildah mount "$1")
  cp "$(node --print process.execPath)" "$tree/usr/local/bin/node"
  cp -a "$(dirname "$(readlink -f "$(command -v npm)")")/.." "$tree/usr/local/lib/npm"
  ln -s ../lib/npm/bin/npm-cli.js "$tree/usr/local/bin/npm"
}

fill_micromamba() {
  own_buildah copy --quiet "$1" "$(command -v micromamba)" /usr/local/bin/micromamba
}

fill_kubectl() {
  own_buildah copy --quiet "$1" "$(readlink -f "$store/tools/bin/kubectl")" /bin/kubectl
}

# base_image NAME PARENT VERSION: makes the image unless it exists, and prints its name.
base_image() {
  local image container
  image=localhost/pqlab-base-$1:$(echo "$2 $3 $(declare -f "fill_$1")" | sha256sum | cut -c1-12)
  if ! own_buildah inspect --type image "$image" &>/dev/null; then
    echo "Making $image" >&2
    container=$(own_buildah from "$2")
    "fill_$1" "$container" >/dev/null
    own_buildah commit --quiet --rm "$container" "$image" >/dev/null
  fi
  echo "$image"
}

shopt -s inherit_errexit
debian=$(base_image debian scratch "$(sha256sum <"$bundle")")
rust=$(base_image rust "$debian" "$(rustc --version)")
go=$(base_image go "$debian" "$(go version)")
node=$(base_image node "$debian" "$(node --version)")
micromamba=$(base_image micromamba "$debian" "$(micromamba --version)")
kubectl=$(base_image kubectl scratch "$kubernetes_version")
printf -- '--build-arg=%s\n' "DEBIAN_IMAGE=$debian" "RUST_IMAGE=$rust" "GO_IMAGE=$go" "NODE_IMAGE=$node" \
  "MICROMAMBA_IMAGE=$micromamba" "KUBECTL_IMAGE=$kubectl"
