#!/usr/bin/env bash
# Runs a command in namespaces of its own: only loopback, no route out, and no process outlives it.
# The command is root of a user namespace that has one account. With --accounts first, root keeps the machine's.
set -euo pipefail
export PATH="$PATH:/usr/sbin:/sbin" PQLAB_ISOLATED=1
users=(--map-root-user)
if [ "${1:-}" = --accounts ]; then
  shift
  if [ "$(id -u)" = 0 ] && unshare --net --pid --fork --mount-proc true 2>/dev/null; then users=(); fi
fi
# Bash stays as process 1, to reap orphans.
# shellcheck disable=SC2016
exec unshare "${users[@]}" --net --pid --fork --kill-child --mount-proc \
  bash -c 'ip link set lo up && "$@"; exit $?' isolated "$@"
