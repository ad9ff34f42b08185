# shellcheck shell=bash
# Finds the container engine for kind: Docker or Podman.
# shellcheck source=scripts/env.sh
source "$(dirname "${BASH_SOURCE[0]}")/env.sh"

# Sets `engine`.
find_engine() {
  local candidates=${PQLAB_KIND_ENGINE:-docker podman} said causes=''
  [[ ${PQLAB_KIND_ENGINE:-docker} =~ ^(docker|podman)$ ]] || fail "PQLAB_KIND_ENGINE is $candidates; use docker or podman"
  for engine in $candidates; do
    if ! command -v "$engine" >/dev/null; then
      said="not installed"
    elif ! said=$("$engine" info 2>&1 >/dev/null); then
      said=${said:-"\`$engine info\` failed"}
    elif [[ $engine == docker && $(docker --version) == podman* ]]; then
      said="it is Podman under another name"
    else
      export KIND_EXPERIMENTAL_PROVIDER=$engine
      return
    fi
    causes+=$'\n'"  $engine: $said"
  done
  fail "kind needs a running Docker or Podman.$causes"
}
