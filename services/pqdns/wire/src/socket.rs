//! What every program that sends or captures DNS knows of its sockets.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

pub const DNS_PORT: u16 = 53;
/// Before each message over TCP (RFC 1035, 4.2.2).
pub const TCP_LENGTH_BYTES: usize = 2;

/// The address to bind, of the peer's version of IP.
pub fn any_address(peer: SocketAddr) -> IpAddr {
    if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() }
}
