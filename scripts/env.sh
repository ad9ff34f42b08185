# shellcheck shell=bash
# Where the checkout and the build cache are, and the versions that several scripts need. Sourced by the other scripts.
#
# The cache lies outside the checkout so that a fresh clone, as in CI, does not compile liboqs and the
# Rust dependencies again.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${PQLAB_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pqlab/build}
kubernetes_version=1.34.3
chaos_mesh_version=2.8.3
chaos_mesh_chart=https://charts.chaos-mesh.org/chaos-mesh-$chaos_mesh_version.tgz
export root cache kubernetes_version chaos_mesh_version chaos_mesh_chart
export PATH="$PATH:$HOME/.cargo/bin:/usr/local/go/bin:/usr/sbin:/sbin"
for toolchain in "$cache"/toolchains/*/bin; do
  if [ -d "$toolchain" ]; then PATH=$toolchain:$PATH; fi
done

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# at_least VERSION COMMAND...: whether the command prints that version or a later one.
at_least() {
  local found
  found=$("${@:2}" 2>/dev/null | grep -oE '[0-9]+\.[0-9]+' | sed -n 1p) || return 1
  printf '%s\n' "$1" "$found" | sort -C -t . -k 1,1n -k 2,2n
}

# The system's Python comes first: unlike one under a home folder, every user of the build can run it.
find_python() {
  local python
  for python in /usr/bin/python3 python3 python3.13 python3.12 python3.11; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python" && return
    fi
  done
  echo "pqlab needs Python 3.11 or later, with its venv module" >&2
  return 1
}
