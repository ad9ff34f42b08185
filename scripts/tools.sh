# shellcheck shell=bash
# Puts kind, kubectl and Helm on PATH. One of these that is missing or too old is downloaded from its makers into
# the build cache, and checked against the SHA-256 that they publish beside it.
# shellcheck source=scripts/env.sh
source "$(dirname "${BASH_SOURCE[0]}")/env.sh"

kind_version=0.31.0
helm_version=4.2.4
tools=$cache/kind/bin
PATH=$tools:$PATH

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1; }

# download TOOL URL SUFFIX: leaves the file at $tools/TOOL.download. URL with SUFFIX is its checksum.
download() {
  local file=$tools/$1.download published get=(curl --fail --silent --show-error --location --retry 2)
  command -v curl >/dev/null || fail "$1 is missing or too old, and so is curl, which would fetch it; install either"
  echo "Fetching $2" >&2
  mkdir -p "$tools"
  if ! published=$("${get[@]}" "$2$3") || ! "${get[@]}" --output "$file" "$2"; then
    rm -f "$file"
    fail "could not fetch $2; install $1 yourself, or try again"
  fi
  if [ "$(sha256 <"$file")" != "${published%%[[:space:]]*}" ]; then
    rm "$file"
    fail "$2 does not match its published SHA-256, and was not installed"
  fi
}

keep() {
  chmod +x "$tools/$1.download"
  mv "$tools/$1.download" "$tools/$1"
  hash -r
}

# need_tools TOOL...
need_tools() {
  local tool system processor
  system=$(uname -s | tr '[:upper:]' '[:lower:]')
  processor=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  for tool in "$@"; do
    case $tool in
    kind)
      at_least "${kind_version%.*}" kind version && continue
      download kind "${PQLAB_KIND_DOWNLOADS:-https://github.com/kubernetes-sigs/kind/releases/download}/v$kind_version/kind-$system-$processor" .sha256sum
      ;;
    kubectl)
      # kubectl supports servers one minor version from its own.
      at_least 1.33 kubectl version --client && continue
      download kubectl "${PQLAB_KUBECTL_DOWNLOADS:-https://dl.k8s.io/release}/v$kubernetes_version/bin/$system/$processor/kubectl" .sha256
      ;;
    helm)
      at_least 4.0 helm version --short && continue
      download helm "${PQLAB_HELM_DOWNLOADS:-https://get.helm.sh}/helm-v$helm_version-$system-$processor.tar.gz" .sha256sum
      tar -xzOf "$tools/helm.download" "$system-$processor/helm" >"$tools/helm.unpacked" || fail "could not unpack Helm"
      mv "$tools/helm.unpacked" "$tools/helm.download"
      ;;
    esac
    keep "$tool"
  done
}
