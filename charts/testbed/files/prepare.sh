#!/usr/bin/env bash
# prepare.sh HOST SIGNER LEND: gets the pod's files from the signer, and wires its links.
# With no signer, pqlab puts the file `wiring` here, and brings the rest later.
# With LEND, it copies pqdns and its libraries to where a container of any image can run them.
set -euo pipefail
umask 002
host=$1 signer=$2 lend=${3-}

if [ -n "$lend" ]; then
  mkdir runtime
  pqdns=$(command -v pqdns)
  ldd "$pqdns" | grep -o '/[^ ]*' | xargs cp --dereference --target-directory runtime "$pqdns"
  mv runtime/ld-* runtime/loader
fi

# A pipe that nobody writes to. Waiting on it, unlike `sleep`, starts no process.
exec {silence}<> <(:)

# await WHAT PAUSE COMMAND...
await() {
  until "${@:3}"; do
    ((SECONDS < 3600)) || { echo "gave up waiting for $1" >&2 && exit 1; }
    read -r -t "$2" -u "$silence" || true
  done
}

fetch() { socat -u "TCP4:$signer:7009" CREATE:hosts.tar 2>/dev/null; }

if [ -n "$signer" ]; then
  await "the signer" 0.5 fetch
  tar --extract --file hosts.tar --no-same-owner --strip-components 1 "$host"
  rm hosts.tar
else
  await pqlab 0.1 test -e wiring
fi
[ ! -s wiring ] || exec /testbed/wire.sh
