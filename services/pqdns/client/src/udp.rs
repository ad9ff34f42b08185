//! The socket that queries leave by.

use std::io;
use std::net::{SocketAddr, UdpSocket};

use pqdns_timing::prepare;
use pqdns_wire::any_address;

/// Not connected, so an ICMP error about one query cannot surface in a call made for another.
pub fn open_udp(server: SocketAddr) -> io::Result<(UdpSocket, u16)> {
    let socket = UdpSocket::bind((any_address(server), 0))?;
    prepare(&socket)?;
    let port = socket.local_addr()?.port();
    Ok((socket, port))
}
