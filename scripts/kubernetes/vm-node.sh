#!/usr/bin/env bash
# The node inside vm.sh's machine. Its output is vm.log among the cluster's logs.
set -euo pipefail
[ -n "${PQLAB_IN_VM:-}" ] || { echo "this script starts a machine; run vm.sh instead" >&2 && exit 2; }
mount -t proc proc /proc
mount -t devtmpfs dev /dev
ln -s /proc/self/fd /dev/fd
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/env.sh"

address=10.201.0.2
settings=/run/node

mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --mkdir -t devpts -o ptmxmode=666 devpts /dev/pts
# containerd's layers cannot lie on another overlay.
for folder in /run /var/lib /var/log; do mount -t tmpfs -o size=80% tmpfs "$folder"; done
mount --mkdir --bind "$store/kernel/lib/modules" /lib/modules
mount --make-rshared /

# Those of Chaos Mesh too, since its daemon may not load any.
modprobe --all virtio_net virtio_rng br_netfilter sch_netem sch_prio sch_sfq ip_set_hash_net ip_set_hash_netport \
  ip_set_list_set xt_set xt_CLASSIFY iptable_filter iptable_mangle
hostname vm
ip link set lo up
ip link set eth0 up
ip address add "$address/24" dev eth0
ip route add default via 10.201.0.1
sysctl -qw net.ipv4.ip_forward=1

mkdir "$settings"
for file in "$root"/scripts/kubernetes/node/{containerd.toml,kubelet.yaml,pods.conflist}; do
  sed -e "s|@STATE@|$state|g; s|@ADDRESS@|10.200.0.1|g; s|@OPEN_FILES@|$(ulimit -Hn)|g" \
    -e 's|10.244.0.0/22|10.244.4.0/24|' "$file" >"$settings/${file##*/}"
done
export GOGC=400
containerd --config "$settings/containerd.toml" --log-level warn &
within 120 ctr version
for archive in "$state"/vm/*.tar; do ctr --namespace k8s.io images import "$archive"; done
kubelet --kubeconfig "$state/super-admin.conf" --config "$settings/kubelet.yaml" --node-ip "$address" \
  --register-with-taints pqlab/vm=:NoSchedule --housekeeping-interval 5m &
wait -n
