//! A load's queries in flight: sends them, retries them over TCP after TC, and times them out.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::net::UdpSocket;

use pqdns_timing::{Context, Error, Inbox, Nanos, dropped, now};
use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, sendmmsg};

use super::connections::Connections;
use super::request::{Reply, Request};
use super::tally::Tally;
use super::{Load, Offer};
use crate::outcome::rcode_name;
use crate::udp::open_udp;

const IDS: usize = 1 << 16;
/// Each is used until its IDs run out. Together they have more than any server answers within a timeout.
const SOCKETS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    OverUdp,
    OverTcp,
    Ended,
}

pub struct Flight<'a> {
    load: Load,
    requests: &'a [Request],
    sockets: Vec<UdpSocket>,
    /// Taken out while its datagrams are looked at.
    inbox: Option<Inbox>,
    /// With their deadlines, from the oldest query that has not ended, whose index is `first`, to the newest.
    window: VecDeque<(State, Nanos)>,
    first: usize,
    ended: usize,
    /// Queries that wait for their turn over TCP.
    queue: VecDeque<usize>,
    connections: Connections,
    pub tally: Tally,
}

impl<'a> Flight<'a> {
    pub fn open(load: Load, requests: &'a [Request]) -> Result<Self, Error> {
        let connected = |_| -> io::Result<UdpSocket> {
            let (socket, _) = open_udp(load.server)?;
            socket.connect(load.server).map(|()| socket)
        };
        Ok(Self {
            load,
            requests,
            sockets: (0..SOCKETS).map(connected).collect::<Result<_, _>>().context("opening a socket")?,
            inbox: None,
            window: VecDeque::new(),
            first: 0,
            ended: 0,
            queue: VecDeque::new(),
            connections: Connections::new(load.server, load.hold).context("watching connections")?,
            tally: Tally::default(),
        })
    }

    pub fn outstanding(&self) -> usize {
        self.tally.queries - self.ended
    }

    pub fn is_over(&self) -> bool {
        self.outstanding() == 0 && self.connections.is_empty()
    }

    fn request(&self, index: usize) -> &'a Request {
        &self.requests[index % self.requests.len()]
    }

    fn state(&mut self, index: usize) -> Option<&mut State> {
        self.window.get_mut(index.checked_sub(self.first)?).map(|(state, _)| state)
    }

    /// The next so many.
    pub fn send(&mut self, count: usize) -> Result<(), Error> {
        let (deadline, mut over_udp) = (now() + self.load.timeout, Vec::with_capacity(count));
        for index in self.tally.queries..self.tally.queries + count {
            self.window.push_back((State::OverUdp, deadline));
            if self.request(index).options.tcp { self.move_to_tcp(index) } else { over_udp.push(index) }
        }
        self.tally.queries += count;
        for indices in over_udp.chunk_by(|one, next| one / IDS == next / IDS) {
            self.send_datagrams(indices).context(format_args!("sending to {}", self.load.server))?;
        }
        self.connect()
    }

    /// They share a socket.
    fn send_datagrams(&self, indices: &[usize]) -> io::Result<()> {
        let ids = Vec::from_iter(indices.iter().map(|&index| (index as u16).to_be_bytes()));
        let mut parts = Vec::from_iter(indices.iter().zip(&ids).map(|(&index, id)| {
            ([IoSlice::new(id), IoSlice::new(&self.request(index).after_id)], SendAncillaryBuffer::default())
        }));
        let mut headers =
            Vec::from_iter(parts.iter_mut().map(|(bytes, control)| MMsgHdr::new(bytes, control)));
        let (socket, mut sent) = (&self.sockets[indices[0] / IDS % SOCKETS], 0);
        while sent < headers.len() {
            sent += sendmmsg(socket, &mut headers[sent..], SendFlags::empty())?;
        }
        Ok(())
    }

    fn move_to_tcp(&mut self, index: usize) {
        self.window[index - self.first].0 = State::OverTcp;
        self.tally.over_tcp += 1;
        self.queue.push_back(index);
    }

    fn connect(&mut self) -> Result<(), Error> {
        let most = match self.load.offer {
            Offer::Rate { .. } => usize::MAX,
            Offer::Window { over_tcp, .. } => over_tcp,
        };
        while self.connections.awaited() < most
            && let Some(index) = self.queue.pop_front()
        {
            let query = self.request(index).for_tcp(index as u16);
            if self.state(index) == Some(&mut State::OverTcp)
                && !self.connections.ask(index, query, &mut self.tally)?
            {
                self.fail(index, "connection failed");
            }
        }
        Ok(())
    }

    /// Reads every reply that has come.
    pub fn collect(&mut self) -> Result<(), Error> {
        // Read before the sockets are: a reply that came in time counts, however late this process gets to it.
        let looked = now();
        let mut inbox = self.inbox.take().unwrap_or_default();
        for turn in self.first / IDS..self.tally.queries.div_ceil(IDS) {
            let mut more = true;
            while more {
                more = inbox.fill(&self.sockets[turn % SOCKETS]).context("receiving")?;
                inbox.datagrams().for_each(|(bytes, _)| self.on_datagram(turn, bytes));
            }
        }
        self.inbox = Some(inbox);
        for (index, reply) in self.connections.collect(&mut self.tally).context("reading connections")? {
            self.on_stream(index, reply.as_deref());
        }
        while let Some(&(state, deadline)) = self.window.front()
            && (state == State::Ended || deadline <= looked)
        {
            if state != State::Ended {
                self.connections.close(self.first, &mut self.tally);
                self.fail(
                    self.first,
                    if state == State::OverUdp { "no reply over UDP" } else { "no reply over TCP" },
                );
            }
            self.window.pop_front();
            self.first += 1;
        }
        self.connect()
    }

    /// `turn` counts the times that the IDs have come round.
    fn on_datagram(&mut self, turn: usize, bytes: &[u8]) {
        let Some(&id) = bytes.first_chunk() else { return };
        let index = turn * IDS + usize::from(u16::from_be_bytes(id));
        let is_awaited = self.state(index) == Some(&mut State::OverUdp);
        let Some(reply) = self.request(index).judge(bytes).filter(|_| is_awaited) else { return };
        self.tally.reply_bytes += bytes.len();
        if reply == Reply::Truncated {
            self.tally.truncated += 1;
            self.move_to_tcp(index);
        } else {
            self.conclude(index, reply);
        }
    }

    fn on_stream(&mut self, index: usize, bytes: Option<&[u8]>) {
        let Some(bytes) = bytes else { return self.fail(index, "connection failed") };
        let request = self.request(index);
        let reply = request.judge(bytes).filter(|_| bytes.starts_with(&(index as u16).to_be_bytes()));
        let Some(reply) = reply else { return self.fail(index, "wrong reply over TCP") };
        self.tally.reply_bytes += bytes.len();
        let fits = bytes.len() <= request.options.limit().min(self.load.max_udp_size).into();
        self.tally.truncated_needlessly += usize::from(reply == Reply::Good && !request.options.tcp && fits);
        self.conclude(index, reply);
    }

    fn conclude(&mut self, index: usize, reply: Reply) {
        match reply {
            Reply::Good => {
                self.tally.answered += 1;
                self.end(index);
            }
            Reply::Truncated => self.fail(index, "truncated over TCP"),
            Reply::Error(rcode) => self.fail(index, &rcode_name(rcode.to_int().into())),
        }
    }

    fn fail(&mut self, index: usize, cause: &str) {
        *self.tally.failed.entry(cause.into()).or_default() += 1;
        self.end(index);
    }

    fn end(&mut self, index: usize) {
        self.window[index - self.first].0 = State::Ended;
        self.ended += 1;
    }

    pub fn finish(mut self) -> Result<Tally, Error> {
        let drops = self.sockets.iter().map(dropped).sum::<io::Result<u64>>();
        self.tally.kernel_drops = drops.context("reading a socket's counters")?;
        Ok(self.tally)
    }
}
