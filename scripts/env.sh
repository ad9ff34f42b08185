# shellcheck shell=bash
# Where the checkout and the build cache are. Sourced by the other scripts.
#
# The cache lies outside the checkout so that a fresh clone, as in CI, does not compile liboqs and the
# Rust dependencies again.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${PQLAB_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pqlab/build}
export root cache
export PATH="$PATH:$HOME/.cargo/bin:/usr/local/go/bin:/usr/sbin:/sbin"
