# shellcheck shell=bash
# What pqlab's shell in each pod can do. The daemons run under daemon.sh.

# await DAEMON EVENT: prints its events, up to that one.
await() {
  local line
  while read -r line; do
    echo "$line"
    [[ $line != *"\"event\":\"$2\""* ]] || return 0
  done <"$1.events"
  echo "$1 ended before it said $2" >&2
  return 1
}

# ask DAEMON LINE EVENT
ask() { echo "$2" >"$1.commands" && await "$1" "$3"; }

stop() { echo >"$1.stop" && await "$1" stopped; }

# restart DAEMON: returns once the old process has gone.
restart() { echo again >"$1.stop" && await "$1" restarting; }

# watch_waits OPTION NAME=DAEMON...: from now until `waits`, measures how long they wait for a core.
watch_waits() {
  local pair line processes=()
  for pair in "${@:2}"; do processes+=("${pair%=*}=$(<"${pair#*=}.pid")"); done
  coproc pqdns waits "$1" "${processes[@]}"
  exec 7<&"${COPROC[0]}" 8>&"${COPROC[1]}"
  read -r -u 7 line && echo "$line"
}

waits() { echo >&8 && cat <&7; }

# Datagrams that found a socket's buffer full.
socket_drops() { kernel_counter Udp: RcvbufErrors; }

# kernel_counter GROUP KEY
kernel_counter() {
  awk -v group="$1" -v key="$2" \
    '$1 == group { if (column) print $column; for (i = 2; i <= NF; i++) if ($i == key) column = i }' /proc/net/snmp
}

# facts SYSCTL...: prints KEY=VALUE lines about the node and the pod.
facts() {
  echo "cpu=$(sed -n '/^model name/{s/^[^:]*: //p;q}' /proc/cpuinfo)"
  echo "architecture=$(uname -m)"
  echo "avx2=$(grep -cw -m 1 avx2 /proc/cpuinfo)"
  echo "cores=$(nproc)"
  echo "kernel=$(uname -r)"
  echo "mtu=$(</sys/class/net/eth0/mtu)"
  local key
  for key; do echo "$key=$(cat "/proc/sys/net/$key" 2>/dev/null)"; done
}

# Prints the pod's logs and records, as a gzipped tar in base64.
records() (
  set -o pipefail
  shopt -s nullglob
  tar --create --warning=no-file-changed -- *.log *.jsonl *.csv *.pcap | gzip --fast | base64 --wrap 65536
)

# flush answers|all
flush() { echo "flush $1" | socat -t 60 - UNIX-CONNECT:control.sock | grep -x ok; }
