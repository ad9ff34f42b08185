//! The packet within a packet, as a mirror port or an overlay network wraps it.

use etherparse::{EtherType, IpNumber, LaxSlicedPacket, UdpSlice};

const VXLAN_PORT: u16 = 4789;
const VXLAN_BYTES: usize = 8;

/// Within an IP packet.
pub(super) fn within_ip(protocol: IpNumber, payload: &[u8]) -> Option<LaxSlicedPacket<'_>> {
    match protocol {
        IpNumber::IPV4 | IpNumber::IPV6 => LaxSlicedPacket::from_ip(payload).ok(),
        IpNumber::GRE => {
            // A checksum, a key and a sequence number each take four bytes (RFC 2890).
            let (&[flags, _, high, low], rest) = payload.split_first_chunk()?;
            let rest = rest.get(4 * (flags & 0xb0).count_ones() as usize..)?;
            let is_numbered = flags & 0x10 != 0;
            // Bridged Ethernet, and ERSPAN's three types.
            let ethernet_at = match u16::from_be_bytes([high, low]) {
                0x6558 => 0,
                0x88be if is_numbered => 8,
                0x88be => 0,
                0x22eb if rest.get(11)? & 1 == 1 => 20,
                0x22eb => 12,
                other => return Some(LaxSlicedPacket::from_ether_type(EtherType(other), rest)),
            };
            LaxSlicedPacket::from_ethernet(rest.get(ethernet_at..)?).ok()
        }
        IpNumber::UDP => {
            let udp =
                UdpSlice::from_slice_lax(payload).ok().filter(|udp| udp.destination_port() == VXLAN_PORT)?;
            LaxSlicedPacket::from_ethernet(udp.payload().get(VXLAN_BYTES..)?).ok()
        }
        _ => None,
    }
}

/// Within a frame that is not IP: after MPLS's labels, or PPPoE's header.
pub(super) fn within_frame<'a>(frame: &LaxSlicedPacket<'a>) -> Option<LaxSlicedPacket<'a>> {
    let carried = frame.ether_payload()?;
    let ip_at = match carried.ether_type.0 {
        0x8847 => 4 * (carried.payload.chunks_exact(4).position(|label| label[2] & 1 == 1)? + 1),
        0x8864 => 8,
        _ => return None,
    };
    LaxSlicedPacket::from_ip(carried.payload.get(ip_at..)?).ok()
}
