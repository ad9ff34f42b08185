#!/usr/bin/env bash
# Pins the MTU and TCP on the pod's links, and diverts their packets, or copies of them, to `pqdns link`.
# Where it is told the testbed's members, it lets no other packet in or out, but for Prometheus's.
#
# A link that this pod shapes or observes has a veth pair. The pair has no offloads, so what is read from it is what a
# wire would carry: segmented, with checksums.
set -euo pipefail
links='' own_mtu='' tcp_options='' aliases='' refuses_strays='' fast_open='' relay_ports='' members='' metrics_ports=''
# shellcheck source=/dev/null
source wiring

if [ -n "$fast_open" ] && ! echo 3 >/proc/sys/net/ipv4/tcp_fastopen; then
  echo "TCP Fast Open needs a privileged container, which only a testbed that pqlab drives has" >&2
  exit 1
fi

pod_mtu=$(</sys/class/net/eth0/mtu)
# Locked metrics are never learnt. This stands in for tcp_no_metrics_save, which a pod may not set.
forgetful="rtt lock 0 rttvar lock 0 ssthresh lock 0 reordering lock 0"
devices=("link set eth0 gso_max_segs 1") routes=() pairs=() translations=() filters=("qdisc add dev eth0 clsact")
[ -z "$own_mtu" ] || devices+=("link set eth0 mtu $own_mtu")
for address in $aliases; do devices+=("address add $address dev lo"); done

# filter ingress|egress PRIORITY RULE
filter() { filters+=("filter add dev eth0 $1 protocol ip prio $2 u32 $3"); }

while read -r name peer known_as mtu mss action outgoing incoming; do
  route=$(ip -4 route get "$peer") carried=$pod_mtu
  # Cilium leaves room for its tunnel on the route, and not on the device.
  if [[ $route =~ mtu\ (lock\ )?([0-9]+) ]] && ((BASH_REMATCH[2] < pod_mtu)); then carried=${BASH_REMATCH[2]}; fi
  if ((mtu > carried)); then
    echo "the $name link's MTU is $mtu, but this cluster's pod network carries $carried; set it to that or less" >&2
    exit 1
  fi
  gateway=''
  if [[ $route =~ via\ [0-9.]+ ]]; then gateway="${BASH_REMATCH[0]} onlink"; fi
  for table in main ${refuses_strays:+53}; do
    for address in "$peer" "$known_as"; do
      routes+=("route replace $address/32 table $table dev eth0 $gateway mtu $mtu advmss $mss $tcp_options $forgetful")
    done
  done
  [ "$known_as" = "$peer" ] || translations+=("ip daddr $known_as dnat to $peer")

  [ -n "$outgoing" ] || continue
  pairs+=("$outgoing" "$incoming")
  devices+=("link add $outgoing mtu $pod_mtu type veth peer name $incoming mtu $pod_mtu")
  devices+=("link set $outgoing up" "link set $incoming up")
  filter egress 2 "match ip dst $peer/32 action mirred egress $action dev $outgoing"
  filter ingress 2 "match ip src $peer/32 action mirred egress $action dev $incoming"
done <<<"$links"
# Queries look in a table that has only the peers.
[ -z "$refuses_strays" ] || routes+=("route add unreachable default table 53" "rule add dport 53 lookup 53")
# What is sent into it is read by nobody. Not every kernel has tc's `drop`.
[ -z "$members" ] || devices+=("link add sink mtu $pod_mtu type veth peer name drain" "link set sink up" "link set drain up")

printf '%s\n' "${devices[@]}" | ip -batch -
printf '%s\n' "${routes[@]}" | ip -batch - || {
  echo "the node's kernel refused a route with: $tcp_options" >&2
  exit 1
}
if ((${#translations[@]})); then
  printf '%s\n' 'table ip testbed { chain peers { type nat hook output priority -100;' "${translations[@]}" '}' '}' |
    nft --file - || { echo "the node's kernel lacks nf_tables or nft_nat" >&2 && exit 1; }
fi
((${#pairs[@]})) || [ -n "$members" ] || exit 0

for device in "${pairs[@]}"; do ethtool -K "$device" tx off tso off gso off gro off >/dev/null; done
# A query or a key fetch for any other address reaches `pqdns link`, which drops it and reports it.
for port in ${pairs[0]:+53 80}; do
  filter egress 3 "match ip dport $port 0xffff action mirred egress redirect dev ${pairs[0]}"
done
# seal ingress|egress OTHER_END OWN_PORT
seal() {
  local member port tcp='match ip protocol 6 0xff' drop='match u32 0 0 action mirred egress redirect dev sink'
  for member in $members; do
    for port in sport dport; do filter "$1" 1 "match ip $2 $member/32 $tcp match ip $port $relay_ports flowid :1"; done
    filter "$1" 4 "match ip $2 $member/32 flowid :1"
  done
  for port in $metrics_ports; do filter "$1" 4 "$tcp match ip $3 $port 0xffff flowid :1"; done
  filter "$1" 5 "$drop"
  filters+=("filter add dev eth0 $1 protocol ipv6 prio 6 u32 $drop")
}
if [ -n "$members" ]; then
  seal ingress src dport
  seal egress dst sport
fi
printf '%s\n' "${filters[@]}" | tc -batch - || {
  echo "the node's kernel lacks sch_ingress, cls_u32 or act_mirred" >&2
  exit 1
}
