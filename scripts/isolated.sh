#!/usr/bin/env bash
# Runs a command in namespaces of its own: only loopback, no route out, and no process outlives it.
set -euo pipefail
export PATH="$PATH:/usr/sbin:/sbin" PQLAB_ISOLATED=1
# Bash stays as process 1, to reap orphans.
# shellcheck disable=SC2016
exec unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
  bash -c 'ip link set lo up && "$@"; exit $?' isolated "$@"
