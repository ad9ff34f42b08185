//! The open TCP connections, each for one query.

use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::time::Duration;

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use nix::libc::{EADDRINUSE, EADDRNOTAVAIL, EINPROGRESS};
use pqdns_timing::{Context, Error, MICROSECOND, Nanos, now};
use pqdns_wire::{MAX_MESSAGE_BYTES, TCP_LENGTH_BYTES, any_address};
use socket2::{Domain, Socket, Type};

use super::tally::Tally;

const MAX_OPEN_CONNECTIONS: usize = 16_000;
/// They take turns. Left to itself, the kernel would rest each in TIME_WAIT for up to a minute, which would limit the
/// rate. A socket that is bound to its port may take it over at once.
const PORTS: RangeInclusive<u16> = 10_000..=65_535;
const EVENTS: usize = 256;

struct Connection {
    stream: TcpStream,
    unsent: Vec<u8>,
    reply: Vec<u8>,
    /// When the handshake was found to have ended.
    established: Option<Nanos>,
    is_held: bool,
}

pub struct Connections {
    server: SocketAddr,
    hold: Nanos,
    poll: Poll,
    events: Events,
    /// By the index of the query.
    open: HashMap<usize, Connection>,
    /// When each answered connection is to be closed, in order.
    closing: VecDeque<(Nanos, usize)>,
    awaited: usize,
    ports: std::iter::Cycle<RangeInclusive<u16>>,
    buffer: Vec<u8>,
}

impl Connections {
    pub fn new(server: SocketAddr, hold: Nanos) -> io::Result<Self> {
        Ok(Self {
            server,
            hold,
            poll: Poll::new()?,
            events: Events::with_capacity(EVENTS),
            open: HashMap::new(),
            closing: VecDeque::new(),
            awaited: 0,
            ports: PORTS.cycle(),
            buffer: vec![0; TCP_LENGTH_BYTES + MAX_MESSAGE_BYTES],
        })
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Those whose reply has yet to come.
    pub fn awaited(&self) -> usize {
        self.awaited
    }

    /// Whether the server has not refused it already. An error is this host's.
    pub fn ask(&mut self, index: usize, query: Vec<u8>, tally: &mut Tally) -> Result<bool, Error> {
        if self.open.len() == MAX_OPEN_CONNECTIONS {
            return Err(Error::Failed(format!(
                "more than {MAX_OPEN_CONNECTIONS} connections would be open; lower the rate, or close them sooner"
            )));
        }
        let stream = self.connect().context(format_args!("opening connection {}", self.open.len() + 1))?;
        let mut connection =
            Connection { stream, unsent: query, reply: Vec::new(), established: None, is_held: false };
        if connection.send().is_err() {
            return Ok(false);
        }
        let interest = match connection.unsent.is_empty() {
            true => Interest::READABLE,
            false => Interest::READABLE | Interest::WRITABLE,
        };
        let watching = self.poll.registry().register(&mut connection.stream, Token(index), interest);
        watching.context("watching a connection")?;
        self.open.insert(index, connection);
        self.awaited += 1;
        tally.most_connections = tally.most_connections.max(self.open.len());
        Ok(true)
    }

    fn connect(&mut self) -> io::Result<TcpStream> {
        for port in self.ports.by_ref().take(PORTS.len()) {
            let socket = Socket::new(Domain::for_address(self.server), Type::STREAM.nonblocking(), None)?;
            socket.set_reuse_address(true)?;
            let bound = socket.bind(&SocketAddr::new(any_address(self.server), port).into());
            match bound.and_then(|()| socket.connect(&self.server.into())) {
                Err(error) if matches!(error.raw_os_error(), Some(EADDRINUSE | EADDRNOTAVAIL)) => {}
                Err(error) if error.raw_os_error() != Some(EINPROGRESS) => return Err(error),
                _ => return Ok(TcpStream::from_std(socket.into())),
            }
        }
        Err(ErrorKind::AddrNotAvailable.into())
    }

    /// The queries whose connection has now given its reply, or has failed. Closes those that were held long enough.
    pub fn collect(&mut self, tally: &mut Tally) -> io::Result<Vec<(usize, Option<Vec<u8>>)>> {
        let mut ended = Vec::new();
        let mut more = !self.open.is_empty();
        while more {
            self.poll.poll(&mut self.events, Some(Duration::ZERO))?;
            let ready: Vec<_> = self.events.iter().map(|event| event.token().0).collect();
            more = ready.len() == EVENTS;
            for index in ready {
                ended.extend(self.advance(index, tally).map(|reply| (index, reply)));
            }
        }
        let looked = now();
        while let Some(&(_, index)) = self.closing.front().filter(|(due, _)| *due <= looked) {
            self.closing.pop_front();
            self.close(index, tally);
        }
        Ok(ended)
    }

    fn advance(&mut self, index: usize, tally: &mut Tally) -> Option<Option<Vec<u8>>> {
        let connection = self.open.get_mut(&index)?;
        match connection.send().and_then(|()| connection.receive(&mut self.buffer)) {
            Ok(None) => None,
            Ok(Some(reply)) => {
                connection.is_held = true;
                self.awaited -= 1;
                self.closing.push_back((now() + self.hold, index));
                Some(Some(reply))
            }
            Err(_) => {
                let was_held = connection.is_held;
                tally.closed_by_server += usize::from(was_held);
                self.close(index, tally);
                (!was_held).then_some(None)
            }
        }
    }

    /// If the query has a connection.
    pub fn close(&mut self, index: usize, tally: &mut Tally) {
        if let Some(connection) = self.open.remove(&index) {
            self.awaited -= usize::from(!connection.is_held);
            tally.connection_us += connection.established.map_or(0, |since| (now() - since) / MICROSECOND);
        }
    }
}

impl Connection {
    fn send(&mut self) -> io::Result<()> {
        while !self.unsent.is_empty() {
            match self.stream.write(&self.unsent) {
                Ok(length) => drop(self.unsent.drain(..length)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
            self.established.get_or_insert_with(now);
        }
        Ok(())
    }

    /// Gives the reply once, when it is whole.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<Vec<u8>>> {
        loop {
            match self.stream.read(buffer) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(_) if self.is_held => continue,
                Ok(length) => self.reply.extend(&buffer[..length]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(error) => return Err(error),
            }
            if let Some((&length, rest)) = self.reply.split_first_chunk()
                && let Some(reply) = rest.get(..u16::from_be_bytes(length).into())
            {
                let reply = reply.to_vec();
                self.reply = Vec::new();
                return Ok(Some(reply));
            }
        }
    }
}
