"""Packets and capture files, made up."""

import struct


def packet(message, *, reply=False, tcp=False, six=False):
    wire, ports = message.to_wire(), (53, 40_000) if reply else (40_000, 53)
    if tcp:
        body = struct.pack("!HHIIBBHHHH", *ports, 1, 1, 0x50, 0x18, 1000, 0, 0, len(wire)) + wire
    else:
        body = struct.pack("!HHHH", *ports, 8 + len(wire), 0) + wire
    protocol = 6 if tcp else 17
    if six:
        return b"\x86\xdd", struct.pack("!IHBB32x", 6 << 28, len(body), protocol, 64) + body
    return b"\x08\x00", struct.pack("!BxH4xBB10x", 0x45, 20 + len(body), 64, protocol) + body


def pcap(frames, gap_us=1):
    head = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535, 1)
    return head + b"".join(
        struct.pack("<IIII", *divmod(10**6 + index * gap_us, 10**6), len(frame), len(frame)) + frame
        for index, frame in enumerate(frames)
    )
