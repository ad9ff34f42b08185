#!/usr/bin/env bash
# Installs what the named jobs lack, or prints the one command that will: scripts/setup.sh build test bench
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"

packages=()
toolchains=()
has() { command -v "$1" >/dev/null; }
exists() { compgen -G "$1" >/dev/null; }
# need PACKAGE TEST...: the Debian package to install unless the test passes.
need() { "${@:2}" >/dev/null 2>&1 || packages+=("$1"); }

# From 1.21, Go fetches the version that go.mod asks for.
declare -A oldest=([rust]=1.88 [go]=1.21 [node]=20.19)
declare -A version_of=([rust]='cargo --version' [go]='go version' [node]='node --version')
declare -A in_conda=([rust]='rust>=1.88' [go]='go-nocgo>=1.26' [node]='nodejs>=22')
# Sets of packages, the best first. Debian keeps a newer Rust for its browsers.
declare -A in_apt=(
  [rust]='cargo,rustc,rustfmt,rust-clippy cargo-web,rustc-web,rustfmt-web,rust-web-clippy'
  [go]=golang-go
  [node]='nodejs,npm'
)
declare -A by_hand=(
  [rust]="curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh"
  [go]="curl -L https://go.dev/dl/go1.26.0.linux-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/').tar.gz | sudo tar -xzC /usr/local"
  [node]='nvm install 22'
)
# shellcheck disable=SC2086 # A command and its argument.
is_ready() { at_least "${oldest[$1]}" ${version_of[$1]}; }

for job in "$@"; do
  case $job in
  build)
    need build-essential has cc
    if has apt-get; then need ca-certificates test -e /etc/ssl/certs/ca-certificates.crt; fi
    need cmake has cmake
    need ethtool has ethtool
    need iproute2 has ip
    need libclang-dev exists '/usr/lib*/llvm*/lib*/libclang.so'
    need libssl-dev test -e /usr/include/openssl/evp.h
    need pkg-config has pkg-config
    need python3-venv find_python
    need util-linux has nsenter
    for name in rust go node; do is_ready $name || toolchains+=("$name"); done
    ;;
  test)
    need bind9 has named
    need bind9-utils has dnssec-verify
    need bind9-dnsutils has dig
    need chromium has chromium
    need chromium-headless-shell has chromium-headless-shell
    need curl has curl
    need dnsperf has dnsperf
    need knot has knotd
    need knot-resolver has kresd
    need libfaketime exists '/usr/lib/*/faketime/libfaketime.so.1'
    need knot-dnsutils has kdig
    need knot-dnssecutils has kzonesign
    need ldnsutils has ldns-verify-zone
    need nsd has nsd
    need pdns-recursor has pdns_recursor
    need postgresql exists '/usr/lib/postgresql/*/bin/initdb'
    need prometheus has promtool
    need shellcheck has shellcheck
    need texlive-latex-recommended kpsewhich booktabs.sty
    need tshark has tshark
    need unbound has unbound
    if has rustup && ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
      rustup component add rustfmt clippy
    fi
    ;;
  bench)
    need dnsdist has dnsdist
    ;;
  *) echo "setup.sh: unknown job $job" >&2 && exit 2 ;;
  esac
done
((${#packages[@]} + ${#toolchains[@]})) || exit 0

ask_for() {
  printf '%s\n\n    %s\n\nThen run make again.\n' "$1" "$2" >&2
  exit 1
}

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
# sudo may ask for a password only where someone can type it.
may_install() { [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null || { [ -t 0 ] && has sudo && sudo -v; }; }
offered() { apt-cache policy "$1" | sed -n 's/ *Candidate: //p'; }

# conda-forge comes first, as it changes nothing outside the build cache.
if has micromamba; then
  for name in "${toolchains[@]}"; do
    echo "Installing ${in_conda[$name]} into $cache/toolchains" >&2
    micromamba create -q -y -r "$cache/micromamba" -p "$cache/toolchains/$name" -c conda-forge "${in_conda[$name]}" >&2
  done
  toolchains=()
  ((${#packages[@]})) || exit 0
fi

if has apt-get; then
  permitted=false
  if may_install; then permitted=true && as_root apt-get update -qq; fi
  for name in "${toolchains[@]}"; do
    for set in ${in_apt[$name]}; do
      IFS=, read -ra found <<<"$set"
      # Not if it would displace an older one that is installed.
      if LC_ALL=C at_least "${oldest[$name]}" offered "${found[0]}" &&
        apt-get install --simulate --no-install-recommends --no-remove "${found[@]}" &>/dev/null; then
        packages+=("${found[@]}") && break
      fi
    done
  done
fi

if ((${#packages[@]})); then
  has apt-get || ask_for "Install what your system has in place of these Debian packages:" "${packages[*]}"
  $permitted || ask_for "Some packages are missing. An administrator installs them with:" \
    "sudo apt-get update && sudo apt-get install --no-install-recommends ${packages[*]}"
  echo "Installing ${packages[*]}" >&2
  # Debian starts a server as it installs it, unless policy-rc.d objects. The tests start their own.
  policy=/usr/sbin/policy-rc.d
  if [ ! -e $policy ]; then
    trap 'as_root rm -f $policy' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin $policy
  fi
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove \
    "${packages[@]}" >/dev/null
fi

for name in "${toolchains[@]}"; do
  is_ready "$name" || ask_for "pqlab needs $name ${oldest[$name]} or later. This installs it:" "${by_hand[$name]}"
done
