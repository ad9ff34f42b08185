#!/usr/bin/env bash
# daemon.sh NAME COMMAND...: runs a daemon so that any container of the pod can drive it (see control.sh).
#
# Its standard input and output are the pipes NAME.commands and NAME.events. A line in NAME.stop ends it, but
# not the container, whose files are still wanted; the line `again` starts it anew. If it ends by itself, so
# does the container.
set -uo pipefail
umask 002
name=$1
shift
trap 'exit 0' TERM

while [ -n "${AWAIT_SOCKET:-}" ] && [ ! -S "$AWAIT_SOCKET" ]; do sleep 0.05; done
exec 3<>"$name.events" 4<>"$name.stop" 5> >(tee --append "$name.log" >&2)
log=$!
if [ "$name" = server ]; then events=5; else events=3; fi
"$@" <>"$name.commands" 1>&"$events" 2>&5 &
daemon=$!
echo "$daemon" >"$name.pid"
{ read -r -u 4 line && [ "$line" != again ]; } 5>&- &
asked=$!
exec 5>&-

wait -n -p ended "$daemon" "$asked"
status=$?
if [ "${ended:-$daemon}" = "$daemon" ]; then
  # A child may outlive the daemon and hold the log open.
  timeout 1 tail --pid "$log" --sleep-interval 0.05 -f /dev/null
  exit $((status ? status : 1))
fi
kill "$daemon"
wait "$daemon"
if ((status)); then
  timeout 10 tail --pid "$log" --sleep-interval 0.05 -f /dev/null
  echo '{"event":"restarting"}' >&3
  exec "$0" "$name" "$@"
fi

# Time for which a CPU limit held this container up, from cgroup v2 or v1.
throttled=null
while read -r key value; do
  case $key in
  throttled_usec) throttled=$value ;;
  throttled_time) throttled=$((value / 1000)) ;;
  esac
done < <(cat /sys/fs/cgroup/cpu.stat /sys/fs/cgroup/cpu/cpu.stat 2>/dev/null)
echo "{\"event\":\"stopped\",\"throttled_us\":$throttled}" >&3
sleep infinity &
wait $!
