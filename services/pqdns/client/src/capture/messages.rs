//! From a frame to the DNS messages that it completes.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;

use etherparse::{EtherType, IpNumber, Ipv6ExtensionSlice, LaxNetSlice, LaxSlicedPacket, TcpSlice, UdpSlice};
use lru::LruCache;
use pqdns_wire::DNS_PORT;

use super::file::Frame;
use super::fragments::{Ends, Fragment, Fragments};
use super::queries::{Finder, Flow};
use super::streams::Stream;
use super::tunnels;

/// Directions of TCP connections that are followed at once.
const MAX_STREAMS: usize = 16_384;
/// One within the other.
const MAX_TUNNELS: u8 = 4;

pub(super) struct Dissector {
    finder: Finder,
    fragments: Fragments,
    /// Each with the time of its last segment.
    streams: LruCache<Flow, (i128, Stream)>,
    pub unknown_link_type: Option<i32>,
}

impl Dissector {
    pub fn new(finder: Finder) -> Self {
        Self {
            finder,
            fragments: Fragments::new(),
            streams: LruCache::new(NonZeroUsize::new(MAX_STREAMS).expect("it is not 0")),
            unknown_link_type: None,
        }
    }

    pub fn on_frame(&mut self, Frame { link_type, bytes, at_us }: Frame) {
        let cooked = |type_at: usize, length: usize| {
            let ether_type = u16::from_be_bytes(*bytes.get(type_at..)?.first_chunk()?);
            Some(LaxSlicedPacket::from_ether_type(EtherType(ether_type), bytes.get(length..)?))
        };
        let bare = |length: usize| LaxSlicedPacket::from_ip(bytes.get(length..)?).ok();
        // The numbers are tcpdump.org's: Ethernet, BSD loopback, raw IP, and Linux's `any` device.
        let packet = match link_type {
            1 => LaxSlicedPacket::from_ethernet(bytes).ok(),
            0 | 108 => bare(4),
            12 | 101 | 228 | 229 => bare(0),
            113 => cooked(14, 16),
            276 => cooked(0, 20),
            _ => {
                self.unknown_link_type = Some(link_type);
                None
            }
        };
        self.on_packet(packet, at_us, 0);
    }

    pub fn finish(mut self) -> Finder {
        for datagram in self.fragments.unfinished() {
            self.on_payload(datagram.ends, &datagram.payload, datagram.at_us, 0);
        }
        while let Some(ended) = self.streams.pop_lru() {
            self.end_stream(ended);
        }
        self.finder
    }

    fn on_packet(&mut self, packet: Option<LaxSlicedPacket>, at_us: i128, depth: u8) -> Option<()> {
        let packet = packet.filter(|_| depth <= MAX_TUNNELS)?;
        let Some(net) = &packet.net else {
            return self.on_packet(tunnels::within_frame(&packet), at_us, depth + 1);
        };
        let (from, to, fragment): (IpAddr, IpAddr, _) = match net {
            LaxNetSlice::Ipv4(packet) => {
                let header = packet.header();
                let (id, offset) = (header.identification().into(), header.fragments_offset());
                let fragment = Fragment { id, offset, more: header.more_fragments() };
                (header.source_addr().into(), header.destination_addr().into(), Some(fragment))
            }
            LaxNetSlice::Ipv6(packet) => {
                let fragment =
                    packet.extensions().clone().into_iter().find_map(|extension| match extension {
                        Ipv6ExtensionSlice::Fragment(header) => Fragment::of_ipv6(&header),
                        _ => None,
                    });
                (packet.header().source_addr().into(), packet.header().destination_addr().into(), fragment)
            }
            LaxNetSlice::Arp(_) => return None,
        };
        let carried = net.ip_payload_ref()?;
        let ends = (from, to, carried.ip_number);
        match fragment.filter(|fragment| fragment.more || fragment.offset.value() > 0) {
            Some(fragment) => {
                let datagram = self.fragments.add(ends, fragment, carried.payload, at_us)?;
                self.on_payload(datagram.ends, &datagram.payload, datagram.at_us, depth)
            }
            None => self.on_payload(ends, carried.payload, at_us, depth),
        }
    }

    fn on_payload(
        &mut self,
        (from, to, protocol): Ends,
        payload: &[u8],
        at_us: i128,
        depth: u8,
    ) -> Option<()> {
        let flow = |from_port, to_port, tcp| {
            let (from, to) = (SocketAddr::new(from, from_port), SocketAddr::new(to, to_port));
            (from_port == DNS_PORT || to_port == DNS_PORT).then_some(Flow { from, to, tcp })
        };
        match protocol {
            IpNumber::UDP => {
                let udp = UdpSlice::from_slice_lax(payload).ok()?;
                if let Some(flow) = flow(udp.source_port(), udp.destination_port(), false) {
                    self.finder.on_message(flow, udp.payload(), at_us);
                    return Some(());
                }
            }
            IpNumber::TCP => {
                let tcp = TcpSlice::from_slice(payload).ok()?;
                self.on_segment(flow(tcp.source_port(), tcp.destination_port(), true)?, &tcp, at_us);
            }
            _ => {}
        }
        self.on_packet(tunnels::within_ip(protocol, payload), at_us, depth + 1)
    }

    fn on_segment(&mut self, flow: Flow, tcp: &TcpSlice, at_us: i128) {
        if !tcp.syn() && tcp.payload().is_empty() {
            return;
        }
        let sequence = tcp.sequence_number().wrapping_add(tcp.syn().into());
        let is_new = self.streams.peek(&flow).is_none_or(|(_, stream)| tcp.syn() && stream.first != sequence);
        if is_new && let Some(ended) = self.streams.push(flow, (at_us, Stream::new(sequence, tcp.syn()))) {
            self.end_stream(ended);
        }
        if let Some((last_us, stream)) = self.streams.get_mut(&flow) {
            *last_us = at_us;
            stream.add(sequence, tcp.payload(), &mut |message| self.finder.on_message(flow, message, at_us));
        }
    }

    fn end_stream(&mut self, (flow, (at_us, stream)): (Flow, (i128, Stream))) {
        stream.finish(&mut |message| self.finder.on_message(flow, message, at_us));
    }
}
