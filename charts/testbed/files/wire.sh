#!/usr/bin/env bash
# wire.sh ROLE: pins the MTU and TCP on the pod's links. Where WIRING is `shape` it diverts their packets to
# `pqdns link`; where it is `observe`, copies of them.
#
# Each link has a veth pair, NAME-a and NAME-s. The asker's packets are sent into NAME-s, and so are read from
# NAME-a. The pair has no offloads, so what is read is what a wire would carry: segmented, with checksums.
set -euo pipefail
role=$1
control_ports=(7008 7010)

declare -A address
while read -r name value; do address[$name]=$value; done <addresses
pod_mtu=$(</sys/class/net/eth0/mtu)
# Locked metrics are never learnt. This stands in for tcp_no_metrics_save, which a pod may not set.
forgetful="rtt lock 0 rttvar lock 0 ssthresh lock 0 reordering lock 0"
action=mirror
[ "$WIRING" != shape ] || action=redirect

devices=("link set eth0 gso_max_segs 1") routes=() pairs=() filters=("qdisc add dev eth0 clsact")
# filter ingress|egress PRIORITY RULE
filter() { filters+=("filter add dev eth0 $1 protocol ip prio $2 u32 $3"); }

while read -r name asker server mtu mss; do
  case $role in
  "$asker") peer=${address[$server]} outgoing=$name-s incoming=$name-a ;;
  "$server") peer=${address[$asker]} outgoing=$name-a incoming=$name-s ;;
  *) continue ;;
  esac
  if ((mtu > pod_mtu)); then
    echo "the $name link's MTU is $mtu, but this cluster's pod network carries $pod_mtu; set it to that or less" >&2
    exit 1
  fi
  [ "$role" = resolver ] || devices+=("link set eth0 mtu $mtu")
  gateway=''
  if [[ $(ip -4 route get "$peer") =~ via\ [0-9.]+ ]]; then gateway="${BASH_REMATCH[0]} onlink"; fi
  routes+=("route replace $peer/32 dev eth0 $gateway mtu $mtu advmss $((mss ? mss : mtu - 40)) $TCP_OPTIONS $forgetful")

  [ "$WIRING" != routes ] || continue
  pairs+=("$name-a" "$name-s")
  devices+=("link add $name-a mtu $pod_mtu type veth peer name $name-s mtu $pod_mtu" "link set $name-a up" "link set $name-s up")
  filter egress 2 "match ip dst $peer/32 action mirred egress $action dev $outgoing"
  filter ingress 2 "match ip src $peer/32 action mirred egress $action dev $incoming"
done </testbed/links

printf '%s\n' "${devices[@]}" | ip -batch -
printf '%s\n' "${routes[@]}" | ip -batch - || {
  echo "the node's kernel refused a route with: $TCP_OPTIONS" >&2
  exit 1
}
[ "$WIRING" != routes ] || exit 0

for device in "${pairs[@]}"; do ethtool -K "$device" tx off tso off gso off gro off >/dev/null; done
for side in ingress egress; do
  # The clients' commands to the resolver and to `pqdns link` are no part of any link.
  for port in "${control_ports[@]}"; do
    for end in sport dport; do filter $side 1 "match ip protocol 6 0xff match ip $end $port 0xffff flowid :1"; done
  done
done
# A query or a key fetch for any other address reaches `pqdns link`, which drops it and reports it.
for port in 53 80; do
  filter egress 3 "match ip dport $port 0xffff action mirred egress redirect dev $outgoing"
done
printf '%s\n' "${filters[@]}" | tc -batch - || {
  echo "the node's kernel lacks sch_ingress, cls_u32 or act_mirred" >&2
  exit 1
}
