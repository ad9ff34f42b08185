//! TCP Fast Open (RFC 7413): the query rides on the SYN, once the server has given a cookie.
//!
//! TurboDNS costs the same round trips, and so has no delivery of its own.

use std::cell::Cell;
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::rc::Rc;
use std::{fs, io, mem};

use nix::sys::socket::{setsockopt, sockopt};
use pqdns_delivery::Cryptography;
use socket2::Socket;
use tokio::net::TcpStream;

use super::tcp::client::{self, Dialer};
use super::tcp::server;
use super::{Connector, Handler, Note, Proof, Protocol, Transport};

const SYSCTL: &str = "/proc/sys/net/ipv4/tcp_fastopen";
const FOR_CLIENTS: u32 = 1;
const FOR_SERVERS: u32 = 2;
/// Of linux/tcp.h: the SYN-ACK acknowledged the SYN's data.
const TCPI_OPT_SYN_DATA: u8 = 32;

pub(super) struct FastOpen;

impl Transport for FastOpen {
    fn protocol(&self) -> Protocol {
        Protocol::Tcp
    }

    fn connector(&self, server: SocketAddr, _: Cryptography) -> io::Result<Rc<dyn Connector>> {
        require(FOR_CLIENTS)?;
        Ok(client::connector(server, Cookie::default()))
    }

    fn listen(&self, address: SocketAddr, _: Cryptography, handler: Rc<Handler>) -> io::Result<()> {
        require(FOR_SERVERS)?;
        server::listen(address, true, handler)
    }
}

/// Otherwise the kernel would make ordinary connections, and say nothing.
fn require(bit: u32) -> io::Result<()> {
    match fs::read_to_string(SYSCTL)?.trim().parse::<u32>() {
        Ok(bits) if bits & bit != 0 => Ok(()),
        _ => Err(io::Error::other("the kernel has TCP Fast Open off; set net.ipv4.tcp_fastopen to 3")),
    }
}

/// The kernel keeps the cookie itself, and goes on keeping it when the sidecar is told to forget.
#[derive(Default)]
struct Cookie {
    was_given: Cell<bool>,
}

impl Dialer for Cookie {
    type Stream = TcpStream;

    fn begin(&self, socket: &Socket, server: SocketAddr) -> io::Result<bool> {
        setsockopt(socket, sockopt::TcpFastOpenConnect, &true)?;
        client::connect(socket, server)?;
        if !self.was_given.get() {
            // A kernel with a cookie holds the SYN back for the first write. It reports only that this one has begun.
            let _ = socket.send(&[]);
        }
        Ok(self.was_given.get())
    }

    async fn finish(&self, stream: TcpStream) -> io::Result<TcpStream> {
        self.was_given.set(true);
        Ok(stream)
    }

    fn socket(stream: &TcpStream) -> &TcpStream {
        stream
    }
}

/// What came of the query in the SYN, once the server has answered. A lost SYN is only a retransmission.
pub(super) fn note(socket: BorrowedFd) -> Option<Note> {
    // SAFETY: `tcp_info` holds only numbers, and the kernel writes at most `length` bytes of it.
    let info = unsafe {
        let (mut info, mut length) = (mem::zeroed::<libc::tcp_info>(), size_of::<libc::tcp_info>() as u32);
        let into = (&raw mut info).cast();
        libc::getsockopt(socket.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_INFO, into, &mut length);
        info
    };
    if info.tcpi_options & TCPI_OPT_SYN_DATA != 0 {
        return Some(Note::Proof(Proof::Earlier));
    }
    // Data that the server did not take is sent again once. A lost SYN makes it twice.
    (info.tcpi_total_retrans <= 1).then_some(Note::FellBack("the server did not take the query in the SYN"))
}

/// `queue` bounds the connections whose handshake is not complete.
pub(super) fn offer(listener: &impl AsRawFd, queue: libc::c_int) -> io::Result<()> {
    let (value, length) = ((&raw const queue).cast(), size_of_val(&queue) as u32);
    // SAFETY: the kernel reads `length` bytes at `value`.
    let status = unsafe {
        libc::setsockopt(listener.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_FASTOPEN, value, length)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
