#!/usr/bin/env bash
# prepare.sh HOST SIGNER: gets the pod's files from the signer, and wires its links.
# With no signer, pqlab puts the file `wiring` here, and brings the rest later.
set -euo pipefail
umask 002
host=$1 signer=$2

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
