//! Inside a pod there is no far side to relay to. The pod's filters divert its packets to the ports, and these
//! sockets put each back on its way without passing the filters again.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};

use nix::net::if_::if_nametoindex;
use pqdns_timing::{Context, Error};
use socket2::{Domain, Protocol, SockAddr, Socket, Type};

use super::config::Pod;
use super::packet::ETHERNET_HEADER_BYTES;
use super::port::{link_address, set_option};

/// Places in an IPv4 header (RFC 791).
const IDENTIFICATION: std::ops::Range<usize> = 4..6;
const DESTINATION: std::ops::Range<usize> = 16..20;

pub struct RawSockets {
    address: Ipv4Addr,
    interface: SockAddr,
    wire: Socket,
    stack: Socket,
}

impl RawSockets {
    pub fn open(pod: &Pod) -> Result<Self, Error> {
        let place = format!("pod interface {}", pod.interface);
        let index = if_nametoindex(pod.interface.as_str())
            .map_err(|_| Error::BadInput(format!("{place} does not exist")))?;
        let open = || -> io::Result<Self> {
            let wire = Socket::new(Domain::PACKET, Type::RAW.nonblocking(), None)?;
            set_option(&wire, libc::PACKET_QDISC_BYPASS, 1)?;
            let whole_packets = Some(Protocol::from(libc::IPPROTO_RAW));
            let stack = Socket::new(Domain::IPV4, Type::RAW.nonblocking(), whole_packets)?;
            pqdns_timing::prepare(&wire)?;
            pqdns_timing::prepare(&stack)?;
            Ok(Self { address: pod.address, interface: link_address(index, libc::ETH_P_IP), wire, stack })
        };
        open().context(format_args!("{place}: opening raw sockets"))
    }

    /// Takes an IPv4 frame.
    pub fn send(&self, frame: &[u8]) -> io::Result<()> {
        let packet = &frame[ETHERNET_HEADER_BYTES..];
        if packet[DESTINATION] == self.address.octets() { self.receive(packet) } else { self.transmit(frame) }
    }

    fn receive(&self, packet: &[u8]) -> io::Result<()> {
        let own = SocketAddrV4::new(self.address, 0).into();
        if packet[IDENTIFICATION] != [0, 0] {
            return self.stack.send_to(packet, &own).map(drop);
        }
        // The kernel would replace a zero by a new number in each fragment of a datagram (raw(7)).
        let mut packet = packet.to_vec();
        packet[IDENTIFICATION].copy_from_slice(&[0x80, 0]);
        self.stack.send_to(&packet, &own).map(drop)
    }

    fn transmit(&self, frame: &[u8]) -> io::Result<()> {
        self.wire.send_to(frame, &self.interface).map(drop)
    }
}
