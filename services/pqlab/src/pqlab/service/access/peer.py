"""Which account of this machine is at the other end of a TCP connection. Linux says, through sock_diag(7)."""

import ipaddress
import os
import socket
import struct
from pathlib import Path

Endpoint = tuple[str, int]

_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_ANY = 2**32 - 1
# nlmsghdr: length, type, flags.
_HEADER = struct.Struct("=IHH8x")
# inet_diag_req_v2: family, protocol, states, ports and addresses, interface, cookie.
_REQUEST = struct.Struct("=BB2xI36sIII")
# inet_diag_msg: state, uid, inode.
_REPLY = struct.Struct("=xB62xII")
_TCP_LISTEN = 10


def is_own_account(client: Endpoint, server: Endpoint) -> bool:
    """False whenever the kernel leaves a doubt."""
    try:
        uid = _owner(client, server)
        return uid == os.geteuid() and not _stands_for_others(uid)
    except (OSError, ValueError, struct.error):
        return False


def _owner(client: Endpoint, server: Endpoint) -> int | None:
    source, destination = ipaddress.ip_address(client[0]), ipaddress.ip_address(server[0])
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    ends = struct.pack("!HH16s16s", client[1], server[1], source.packed, destination.packed)
    request = _REQUEST.pack(family, socket.IPPROTO_TCP, _ANY, ends, 0, _ANY, _ANY)
    header = _HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + request)
        # The kernel answers before `send` returns.
        reply = kernel.recv(8192, socket.MSG_DONTWAIT)
    if _HEADER.unpack_from(reply)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    state, uid, inode = _REPLY.unpack_from(reply, _HEADER.size)
    # A socket that was closed has no inode, and reads as root's. For one that is gone, the kernel offers
    # whatever listens on its port.
    return int(uid) if inode and state != _TCP_LISTEN else None


def _stands_for_others(uid: int) -> bool:
    """A user namespace shows every account that it does not map as one number, usually nobody's."""
    if uid != int(Path("/proc/sys/kernel/overflowuid").read_text()):
        return False
    return sum(map(int, Path("/proc/self/uid_map").read_text().split()[2::3])) < _ANY
