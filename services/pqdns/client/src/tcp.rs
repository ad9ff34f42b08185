//! One query over a TCP connection of its own, without blocking.

use std::io::{self, ErrorKind, Write};
use std::net::SocketAddr;
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags};
use pqdns_timing::{Received, prepare, receive};
use pqdns_wire::TCP_LENGTH_BYTES;
use socket2::{Domain, Socket, Type};

pub struct Connection {
    socket: Socket,
    unsent: Vec<u8>,
    reply: Vec<u8>,
}

impl Connection {
    /// An error is this host's. What the server does to the connection comes out of `advance`.
    pub fn open(server: SocketAddr, query: &[u8]) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(server), Type::STREAM.nonblocking(), None)?;
        prepare(&socket)?;
        match socket.connect(&server.into()) {
            Err(error) if error.raw_os_error() != Some(nix::libc::EINPROGRESS) => return Err(error),
            _ => {}
        }
        let unsent = [&(query.len() as u16).to_be_bytes(), query].concat();
        Ok(Self { socket, unsent, reply: Vec::new() })
    }

    pub fn poll_fd(&self) -> PollFd<'_> {
        PollFd::new(
            self.socket.as_fd(),
            if self.unsent.is_empty() { PollFlags::POLLIN } else { PollFlags::POLLOUT },
        )
    }

    /// Does what can be done now. Once the reply is whole, returns it and the arrival of its last part.
    pub fn advance(&mut self, buffer: &mut [u8]) -> io::Result<Option<(&[u8], Received)>> {
        while !self.unsent.is_empty() {
            match self.socket.write(&self.unsent) {
                Ok(length) => drop(self.unsent.drain(..length)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(error) => return Err(error),
            }
        }
        while let Some(received) = receive(&self.socket, buffer)? {
            if received.length == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            self.reply.extend(&buffer[..received.length]);
            let end = self
                .reply
                .first_chunk()
                .map(|&length| TCP_LENGTH_BYTES + usize::from(u16::from_be_bytes(length)));
            if let Some(end) = end.filter(|&end| end <= self.reply.len()) {
                return Ok(Some((&self.reply[TCP_LENGTH_BYTES..end], received)));
            }
        }
        Ok(None)
    }
}
