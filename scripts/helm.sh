# shellcheck shell=bash
# Puts Helm 4 on PATH, and installs it if it is missing. Sourced by the scripts that need only Helm.
# shellcheck source=scripts/tools.sh
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

if ! at_least 4.0 helm version --short && command -v micromamba >/dev/null; then
  echo "Installing Helm into $cache/toolchains" >&2
  micromamba create -q -y -r "$cache/micromamba" -p "$cache/toolchains/helm" -c conda-forge kubernetes-helm=4 >&2
  PATH=$cache/toolchains/helm/bin:$PATH
fi
if ! (need_tools helm); then
  # A network that lets only package registries through still has Go's.
  echo "Compiling Helm instead (once; a few minutes)" >&2
  GOBIN=$tools CGO_ENABLED=0 go install -trimpath "helm.sh/helm/v4/cmd/helm@v$helm_version"
fi
at_least 4.0 helm version --short || fail "Helm 4 could not be installed; install it yourself"
