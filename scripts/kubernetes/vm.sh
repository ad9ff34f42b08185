#!/usr/bin/env bash
# vm.sh IMAGE...: adds the node `vm` to the test cluster, with those images. Prints its process id.
#
# The node is an emulated machine with Debian's kernel, which has netem where this machine's may not. It reads
# this machine's files, writes only to its own memory, and has no network but the cluster's.
set -euo pipefail
# shellcheck source=scripts/kubernetes/env.sh
source "$(dirname "$0")/env.sh"
cluster=$root/scripts/kubernetes/cluster.sh
kernel=$store/kernel
shared=$state/vm

# Unpacked, as installing it would change how this machine boots.
fetch_kernel() {
  local package
  package=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: //p')
  [ "$(cat "$kernel/complete" 2>/dev/null)" != "$package" ] || return 0
  rm -rf "$kernel"
  mkdir -p "$kernel"
  (cd "$kernel" && apt-get -qq download "$package" && dpkg-deb --extract ./*.deb . && rm ./*.deb)
  [ -e "$kernel/lib" ] || ln -s usr/lib "$kernel/lib"
  depmod --basedir "$kernel" "${package#linux-image-}"
  echo "$package" >"$kernel/complete"
}

# Just enough to lay a writable layer over this machine's root, and start vm-node.sh there.
make_initrd() {
  local tree=$shared/initrd version program module
  version=$(basename "$kernel"/lib/modules/*)
  install -D /bin/busybox "$tree/bin/busybox"
  for program in sh insmod mkdir mount switch_root; do ln -s busybox "$tree/bin/$program"; done
  echo '#!/bin/sh' >"$tree/init"
  for module in $(modprobe --dirname "$kernel" --set-version "$version" --show-depends --all virtio_pci 9pnet_virtio 9p overlay |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
    cp "$module" "$tree"
    echo "insmod /${module##*/}" >>"$tree/init"
  done
  cat >>"$tree/init" <<EOF
mkdir /host /changes /new
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t tmpfs changes /changes && mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work root /new
exec switch_root /new /usr/bin/env 'PQLAB_BUILD_CACHE=$cache' 'PQLAB_CLUSTER_STATE=$state' HOME=/root \\
  PQLAB_IN_VM=1 PATH=/usr/sbin:/usr/bin catatonit -- '$root/scripts/kubernetes/vm-node.sh'
EOF
  chmod +x "$tree/init"
  (cd "$tree" && find . | busybox cpio -o -H newc) >"$shared/initrd.cpio"
}

rm -rf "$shared"
mkdir -p "$shared"
fetch_kernel
make_initrd
for image in localhost/pause:catatonit "$@"; do
  own_buildah push --quiet "$image" "docker-archive:$shared/${image//[\/:]/_}.tar:$image"
done
"$cluster" run ip -force -batch - <<EOF 2>/dev/null || true
tuntap add vm mode tap
address replace 10.201.0.1/24 dev vm
link set vm up
route replace 10.244.4.0/24 via 10.201.0.2
EOF
"$cluster" run qemu-system-x86_64 -accel tcg -cpu max -smp 1 -m 6G -nodefaults -display none -no-reboot \
  -daemonize -pidfile "$shared/pid" \
  -serial "file:$state/log/vm.log" -kernel "$kernel"/boot/vmlinuz-* -initrd "$shared/initrd.cpio" \
  -append 'console=ttyS0 quiet panic=1 mitigations=off apparmor=0' -device virtio-rng-pci \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  -nic tap,ifname=vm,script=no,downscript=no,model=virtio-net-pci >&2
cat "$shared/pid"
