#!/usr/bin/env bash
# Cross-compiles pqdns for arm64, and runs its tests under qemu. Needs root, Debian on amd64, rustup and
# `make build`. It adds arm64 to dpkg's architectures, for OpenSSL.
#
#   scripts/test-arm64.sh [CARGO-TEST-ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"

dpkg --add-architecture arm64
apt-get -qq -o DPkg::Lock::Timeout=600 update
DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install -y --no-install-recommends --no-remove \
  gcc-aarch64-linux-gnu libc6-dev-arm64-cross libssl-dev:arm64 qemu-user >/dev/null
rustup target add aarch64-unknown-linux-gnu

# A cache of its own, as liboqs is built again.
export PQLAB_BUILD_CACHE=$cache/arm64
mkdir -p "$PQLAB_BUILD_CACHE"
export CMAKE_TOOLCHAIN_FILE=$PQLAB_BUILD_CACHE/toolchain.cmake
cat >"$CMAKE_TOOLCHAIN_FILE" <<END
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
END
export PKG_CONFIG_ALLOW_CROSS=1 PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
# The one test that is left out opens a socket with SO_TIMESTAMPNS, which qemu 7.2 does not pass to the kernel.
exec "$root/scripts/cargo.sh" test --locked --release --workspace --no-fail-fast --target aarch64-unknown-linux-gnu \
  "$@" -- --skip a_socket_and_an_id_name_one_query
