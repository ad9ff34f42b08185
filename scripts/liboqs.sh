#!/usr/bin/env bash
# Builds liboqs once, from the source inside the oqs-sys crate, and prints its prefix.
#
# Left to itself, oqs-sys compiles every parameter set of each family, and does so again whenever Cargo's
# view of its build dependencies changes. It prefers a liboqs that pkg-config can find.
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"

# One entry per liboqs row of services/pqdns/crypto/src/catalogue.rs.
algorithms=(
  KEM_kyber_512 KEM_kyber_1024 KEM_ml_kem_512 KEM_ml_kem_768 KEM_ml_kem_1024
  SIG_dilithium_2 SIG_dilithium_5 SIG_ml_dsa_44 SIG_ml_dsa_65 SIG_ml_dsa_87
  SIG_falcon_padded_512 SIG_falcon_padded_1024 SIG_mayo_1 SIG_mayo_2
  SIG_sphincs_sha2_128f_simple SIG_sphincs_sha2_128s_simple SIG_sphincs_sha2_256s_simple
  SIG_uov_ov_Ip SIG_uov_ov_Ip_pkc
)
options=(
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON
  -DOQS_BUILD_ONLY_LIB=ON -DOQS_DIST_BUILD=ON -DOQS_USE_OPENSSL=ON
  "-DOQS_MINIMAL_BUILD=$(IFS=';' && echo "${algorithms[*]}")"
)
version=$(grep -A1 '^name = "oqs-sys"' "$root/services/pqdns/Cargo.lock" | tail -n 1)
prefix=$cache/liboqs-$(echo "$version ${options[*]}" | sha256sum | cut -c1-12)

mkdir -p "$cache"
exec 9>"$cache/liboqs.lock"
flock 9
if [ ! -e "$prefix/complete" ]; then
  echo "Building liboqs (once; a few minutes)" >&2
  crate=$(cargo metadata --locked --format-version 1 --manifest-path "$root/services/pqdns/Cargo.toml" \
    --filter-platform "$(rustc -vV | sed -n 's/^host: //p')" |
    grep -o '"manifest_path":"[^"]*/oqs-sys-[^"]*"' | cut -d'"' -f4)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  {
    cmake -S "$(dirname "$crate")/liboqs" -B "$work" "-DCMAKE_INSTALL_PREFIX=$prefix" "${options[@]}" &&
      MAKEFLAGS='' cmake --build "$work" --parallel "$(nproc)" &&
      cmake --install "$work"
  } >"$work/log" 2>&1 || { tail -n 40 "$work/log" >&2 && exit 1; }
  touch "$prefix/complete"
fi
echo "$prefix"
