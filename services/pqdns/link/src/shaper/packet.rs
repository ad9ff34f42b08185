//! Reads from a frame's headers what the shaper and the packet log need.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;

use etherparse::{
    EtherType, Ethernet2HeaderSlice, IpNumber, Ipv4HeaderSlice, LaxIpv6Slice, TcpHeaderSlice, UdpHeaderSlice,
};

use super::ip::Ip;
use crate::{PROBE_DNS_MARK, PROBE_PORT};

pub const ETHERNET_HEADER_BYTES: usize = 14;
const UDP_HEADER_BYTES: usize = 8;
const ICMP_HEADER_BYTES: usize = 8;
const DNS_HEADER_BYTES: usize = 12;
const DNS_PORT: u16 = 53;
const MAX_UNFINISHED_DATAGRAMS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Direction {
    Request = 0,
    Reply = 1,
}

impl Direction {
    pub fn opposite(self) -> Self {
        if self == Self::Request { Self::Reply } else { Self::Request }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    Udp,
    Tcp,
    Icmp,
    #[default]
    Other,
}

/// As seen by the packet's sender.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ports {
    pub source: u16,
    pub destination: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tcp {
    /// FIN, SYN, RST, PSH and ACK.
    pub flags: [bool; 5],
    pub seq: u32,
    pub ack: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Packet {
    pub protocol: Protocol,
    /// `None` if the IP header is unreadable.
    pub destination: Option<IpAddr>,
    pub ports: Option<Ports>,
    pub payload_bytes: usize,
    /// A place in the frame, which may be padded.
    payload_end: usize,
    pub tcp: Option<Tcp>,
    pub fragment_offset: Option<u16>,
    pub dns_id: Option<u16>,
    pub is_probe: bool,
}

/// Reads the frames of one direction, in order.
#[derive(Default)]
pub struct Dissector {
    /// The first fragments of unfinished datagrams, by IP identification.
    first_fragments: HashMap<u32, Packet>,
}

impl Dissector {
    /// `None` for the link's own housekeeping: neighbour discovery, and whatever is not IP.
    pub fn dissect(&mut self, frame: &[u8]) -> Option<Packet> {
        let ether_type = Ethernet2HeaderSlice::from_slice(frame).ok()?.ether_type();
        let bytes = &frame[ETHERNET_HEADER_BYTES..];
        let ip = match ether_type {
            EtherType::IPV4 => Ip::v4(bytes),
            EtherType::IPV6 if !is_neighbour_discovery(bytes) => Ip::v6(bytes),
            _ => return None,
        };
        Some(ip.map(|ip| self.read(&ip)).unwrap_or_default())
    }

    fn read(&mut self, ip: &Ip) -> Packet {
        let mut packet = Packet {
            protocol: match ip.protocol {
                IpNumber::UDP => Protocol::Udp,
                IpNumber::TCP => Protocol::Tcp,
                IpNumber::ICMP | IpNumber::IPV6_ICMP => Protocol::Icmp,
                _ => Protocol::Other,
            },
            destination: Some(ip.destination),
            fragment_offset: (ip.more_fragments || ip.offset > 0).then_some(ip.offset),
            payload_end: ETHERNET_HEADER_BYTES + ip.header_bytes + ip.payload.len(),
            ..Packet::default()
        };
        if ip.offset == 0 {
            packet.read_transport(ip);
            if ip.more_fragments {
                if self.first_fragments.len() >= MAX_UNFINISHED_DATAGRAMS {
                    self.first_fragments.clear();
                }
                self.first_fragments.insert(ip.id, packet.clone());
            }
            return packet;
        }
        if matches!(packet.protocol, Protocol::Udp | Protocol::Tcp) {
            packet.payload_bytes = ip.payload.len();
        }
        if let Some(first) =
            self.first_fragments.get(&ip.id).filter(|first| first.protocol == packet.protocol)
        {
            (packet.ports, packet.dns_id, packet.is_probe) = (first.ports, first.dns_id, first.is_probe);
            if !ip.more_fragments {
                self.first_fragments.remove(&ip.id);
            }
        }
        packet
    }
}

impl Packet {
    /// What follows the UDP or TCP header. Empty for a later IP fragment.
    pub fn payload<'a>(&self, frame: &'a [u8]) -> &'a [u8] {
        let is_later = self.fragment_offset.is_some_and(|offset| offset > 0);
        if is_later { &[] } else { &frame[self.payload_end - self.payload_bytes..self.payload_end] }
    }

    /// A DNS message over UDP, or its start.
    pub fn dns_datagram<'a>(&self, frame: &'a [u8]) -> Option<&'a [u8]> {
        let (ports, payload) = (self.ports.filter(|_| self.protocol == Protocol::Udp)?, self.payload(frame));
        let is_marked = self.is_probe && payload.first() == Some(&PROBE_DNS_MARK);
        (is_marked || [ports.source, ports.destination].contains(&DNS_PORT)).then_some(payload)
    }

    fn read_transport(&mut self, ip: &Ip) {
        let bytes = ip.payload;
        match self.protocol {
            Protocol::Udp => {
                let Ok(udp) = UdpHeaderSlice::from_slice(bytes) else { return };
                let ports = Ports { source: udp.source_port(), destination: udp.destination_port() };
                let payload = &bytes[UDP_HEADER_BYTES..];
                self.ports = Some(ports);
                self.payload_bytes = payload.len();
                self.dns_id =
                    (payload.len() >= DNS_HEADER_BYTES).then(|| u16::from_be_bytes([payload[0], payload[1]]));
            }
            Protocol::Tcp => {
                let Ok(tcp) = TcpHeaderSlice::from_slice(bytes) else { return };
                self.ports = Some(Ports { source: tcp.source_port(), destination: tcp.destination_port() });
                self.payload_bytes = bytes.len() - tcp.slice().len();
                self.tcp = Some(Tcp {
                    flags: [tcp.fin(), tcp.syn(), tcp.rst(), tcp.psh(), tcp.ack()],
                    seq: tcp.sequence_number(),
                    ack: tcp.acknowledgment_number(),
                });
            }
            Protocol::Icmp => self.ports = quoted_flow(ip),
            Protocol::Other => {}
        }
        self.is_probe = self.ports.is_some_and(Ports::are_a_probes);
    }
}

impl Ports {
    /// A resolver that randomises its source port may pick the probes' port, and must still be counted.
    fn are_a_probes(self) -> bool {
        let ports = [self.source, self.destination];
        ports.contains(&PROBE_PORT) && !ports.contains(&DNS_PORT)
    }
}

/// Covers what no router changes, so that observers at both ends of a link give a packet the same number.
pub fn digest(frame: &[u8]) -> u64 {
    let bytes = &frame[ETHERNET_HEADER_BYTES..];
    let mut hasher = DefaultHasher::new();
    if let Ok(header) = Ipv4HeaderSlice::from_slice(bytes) {
        let payload = bytes.get(header.slice().len()..header.total_len().into());
        (header.identification(), header.fragments_offset().value(), payload).hash(&mut hasher);
    }
    hasher.finish()
}

/// The flow that an ICMP error is about. The quoted packet went the other way, so its ports are swapped.
fn quoted_flow(icmp: &Ip) -> Option<Ports> {
    let quote = icmp.payload.get(ICMP_HEADER_BYTES..)?;
    let quoted = match (icmp.protocol, icmp.payload[0]) {
        // RFC 792: destination unreachable, source quench, redirect, time exceeded, parameter problem.
        (IpNumber::ICMP, 3 | 4 | 5 | 11 | 12) => Ip::v4(quote)?,
        // RFC 4443: destination unreachable, packet too big, time exceeded, parameter problem.
        (IpNumber::IPV6_ICMP, 1..=4) => Ip::v6(quote)?,
        _ => return None,
    };
    let &[a, b, c, d] = quoted.payload.first_chunk()?;
    let ports = Ports { source: u16::from_be_bytes([c, d]), destination: u16::from_be_bytes([a, b]) };
    (matches!(quoted.protocol, IpNumber::UDP | IpNumber::TCP) && quoted.offset == 0).then_some(ports)
}

/// RFC 4861, and the multicast listener messages that go with it (RFC 2710, RFC 3810).
fn is_neighbour_discovery(ipv6: &[u8]) -> bool {
    LaxIpv6Slice::from_slice(ipv6).is_ok_and(|(packet, _)| {
        let payload = packet.payload();
        payload.ip_number == IpNumber::IPV6_ICMP && matches!(payload.payload.first(), Some(130..=137 | 143))
    })
}

#[cfg(test)]
pub mod tests {
    use etherparse::{Icmpv6Type, PacketBuilder};
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    pub fn udp_frame(destination: [u8; 4], source_port: u16, destination_port: u16) -> Vec<u8> {
        let ip = PacketBuilder::ethernet2([2; 6], [4; 6]).ipv4([198, 18, 0, 1], destination, 64);
        let mut frame = Vec::new();
        ip.udp(source_port, destination_port).write(&mut frame, &[7; 30]).unwrap();
        frame
    }

    fn icmpv6_frame(kind: u8) -> Vec<u8> {
        let ip = PacketBuilder::ethernet2([2; 6], [4; 6]).ipv6([1; 16], [2; 16], 255);
        let mut frame = Vec::new();
        let icmp = Icmpv6Type::Unknown { type_u8: kind, code_u8: 0, bytes5to8: [0; 4] };
        ip.icmpv6(icmp).write(&mut frame, &[0; 16]).unwrap();
        frame
    }

    #[test]
    fn dns_from_the_probes_port_is_not_a_probe() {
        let is_probe =
            |from, to| Dissector::default().dissect(&udp_frame([1; 4], from, to)).unwrap().is_probe;
        assert!(is_probe(40_000, 7007) && is_probe(7007, 40_000));
        assert!(!is_probe(7007, 53) && !is_probe(53, 7007) && !is_probe(40_000, 5353));
    }

    #[test]
    fn neighbour_discovery_is_housekeeping_but_other_ipv6_is_not() {
        assert_eq!(Dissector::default().dissect(&icmpv6_frame(135)), None);
        let ping = Dissector::default().dissect(&icmpv6_frame(128)).unwrap();
        assert_eq!(ping.destination, Some([2; 16].into()));
    }

    #[test]
    fn a_digest_survives_a_router_but_tells_packets_apart() {
        let sent = udp_frame([1; 4], 40_000, 53);
        let changed = |places: &[usize]| {
            let mut frame = sent.clone();
            places.iter().for_each(|&place| frame[place] ^= 1);
            digest(&frame)
        };
        let (hardware_address, identification, time_to_live, checksum) = (0, 19, 22, 24);
        assert_eq!(changed(&[hardware_address, time_to_live, checksum]), digest(&sent));
        assert_ne!(changed(&[identification]), digest(&sent));
        assert_ne!(changed(&[sent.len() - 1]), digest(&sent));
    }

    #[test]
    fn a_damaged_ipv4_frame_is_still_a_packet() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut dissector = Dissector::default();
        for _ in 0..100_000 {
            let mut frame = udp_frame([1; 4], 40_000, 53);
            frame[23] = [1, 6, 17][random.random_range(0..3)];
            for _ in 0..4 {
                let place = random.random_range(ETHERNET_HEADER_BYTES..frame.len());
                frame[place] = random.random();
            }
            frame.truncate(random.random_range(ETHERNET_HEADER_BYTES..=frame.len()));
            let packet = dissector.dissect(&frame).unwrap();
            assert!(packet.payload(&frame).len().max(packet.payload_bytes) < frame.len());
        }
    }
}
