//! The queries in flight: sends them, matches their replies, and times them out.
//!
//! A port and an ID are never used twice. The clients' sockets take turns, and move on by one each time the IDs
//! come round. Sockets stay open to the end, so a late reply can only ever meet its own query.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags};
use pqdns_timing::{
    Context, Error, Inbox, Lateness, MILLISECOND, Nanos, Received, UnixOffset, dropped, now, wait_until,
};
use pqdns_wire::{MAX_MESSAGE_BYTES, Message, Question, show_name};

use crate::outcome::{Outcome, Verdict};
use crate::query;
use crate::run::Target;
use crate::tcp::Connection;
use crate::udp::open_udp;

const IDS: usize = 1 << 16;
const MAX_CONNECTIONS: usize = 768;
/// UDP and TCP together: below the usual limit of 1,024 open files.
const MAX_SOCKETS: usize = 1000;

struct Query {
    /// Where its latency counts from.
    start: Nanos,
    deadline: Nanos,
    truncated: bool,
    verdict: Option<Verdict>,
}

pub struct Stub<'a> {
    server: SocketAddr,
    timeout: Nanos,
    clients: usize,
    questions: &'a [Question],
    /// Random, so that two runs against one resolver are unlikely to share a `cause` even on the same port.
    first_id: u16,
    /// Each with its port.
    sockets: Vec<(UdpSocket, u16)>,
    /// From the oldest query not yet handed out, whose index is `finished`, to the newest.
    window: VecDeque<Query>,
    finished: usize,
    connections: BTreeMap<usize, Connection>,
    /// Taken out while its datagrams are looked at.
    inbox: Option<Inbox>,
    buffer: Vec<u8>,
    pub lateness: Lateness,
}

impl<'a> Stub<'a> {
    pub fn open(target: Target, questions: &'a [Question]) -> Result<Self, Error> {
        let (Target { server, timeout_ms, .. }, clients) = (target, usize::from(target.clients));
        let sockets = (0..questions.len().div_ceil(IDS).max(clients)).map(|_| open_udp(server));
        Ok(Self {
            server,
            timeout: Nanos::from(timeout_ms) * MILLISECOND,
            clients,
            questions,
            first_id: RandomState::new().hash_one(0) as u16,
            sockets: sockets.collect::<Result<_, _>>().context("opening a socket")?,
            window: VecDeque::new(),
            finished: 0,
            connections: BTreeMap::new(),
            inbox: Some(Inbox::default()),
            buffer: vec![0; MAX_MESSAGE_BYTES],
            lateness: Lateness::default(),
        })
    }

    pub fn sent(&self) -> usize {
        self.finished + self.window.len()
    }

    pub fn finished(&self) -> usize {
        self.finished
    }

    fn id(&self, index: usize) -> u16 {
        self.first_id.wrapping_add(index as u16)
    }

    fn socket_of(&self, index: usize) -> usize {
        (index % IDS % self.clients + index / IDS) % self.sockets.len()
    }

    /// The query that has this socket and ID, whether or not it was ever sent.
    fn index_of(&self, socket: usize, id: u16) -> usize {
        let (place, sockets) = (usize::from(id.wrapping_sub(self.first_id)), self.sockets.len());
        (socket + sockets - place % self.clients) % sockets * IDS + place
    }

    /// Sends the next question. Its timeout counts from now even if its latency counts from `scheduled`: the
    /// server must not be failed for this process's lateness.
    pub fn send_next(&mut self, scheduled: Option<Nanos>) -> Result<(), Error> {
        let index = self.sent();
        let bytes = query::recursive(self.id(index), &self.questions[index]);
        let sent = now();
        let sending = self.sockets[self.socket_of(index)].0.send_to(&bytes, self.server);
        sending.context(format_args!("sending to {}", self.server))?;
        if let Some(scheduled) = scheduled {
            self.lateness.record(sent - scheduled);
        }
        let start = scheduled.unwrap_or(sent);
        self.window.push_back(Query {
            start,
            deadline: sent + self.timeout,
            truncated: false,
            verdict: None,
        });
        Ok(())
    }

    fn busy_sockets(&self) -> std::ops::Range<usize> {
        match self.clients {
            1 => self.finished / IDS..self.sent().div_ceil(IDS),
            _ => 0..self.sockets.len(),
        }
    }

    fn busy_fds(&self) -> impl Iterator<Item = PollFd<'_>> {
        let sockets = self.sockets[self.busy_sockets()].iter();
        sockets.map(|(socket, _)| PollFd::new(socket.as_fd(), PollFlags::POLLIN))
    }

    /// Those that may hold a reply. Among many, one poll costs less than a read of each.
    fn ready_sockets(&self) -> Result<Vec<usize>, Error> {
        if self.clients == 1 {
            return Ok(self.busy_sockets().collect());
        }
        let mut fds: Vec<_> = self.busy_fds().collect();
        wait_until(&mut fds, Some(0)).context("looking for replies")?;
        Ok(self
            .busy_sockets()
            .zip(fds)
            .filter(|(_, fd)| fd.any() != Some(false))
            .map(|pair| pair.0)
            .collect())
    }

    /// Sleeps until something arrives, the oldest query times out, or `until` comes.
    pub fn wait(&self, until: Option<Nanos>) -> Result<(), Error> {
        let mut fds: Vec<_> =
            self.busy_fds().chain(self.connections.values().map(Connection::poll_fd)).collect();
        let deadline = self.window.front().map(|query| query.deadline).into_iter().chain(until).min();
        wait_until(&mut fds, deadline).context("waiting for replies")
    }

    /// Reads every reply that has come, and returns the outcomes that are now known, in order.
    pub fn collect(&mut self) -> Result<Vec<Outcome>, Error> {
        // Read before the sockets are: a reply that came in time counts, however late this process gets to it.
        let looked = now();
        let mut inbox = self.inbox.take().unwrap_or_default();
        for socket in self.ready_sockets()? {
            let mut more = true;
            while more {
                more = inbox.fill(&self.sockets[socket].0).context("receiving")?;
                inbox
                    .datagrams()
                    .try_for_each(|(bytes, received)| self.on_datagram(socket, bytes, received))?;
            }
        }
        self.inbox = Some(inbox);
        self.advance_connections();

        let (mut outcomes, offset) = (Vec::new(), UnixOffset::measure());
        while self.window.front().is_some_and(|query| query.verdict.is_some() || query.deadline <= looked) {
            let query = self.window.pop_front().expect("the window has a front");
            let (index, question) = (self.finished, &self.questions[self.finished]);
            self.connections.remove(&index);
            self.finished += 1;
            outcomes.push(Outcome {
                index,
                name: show_name(&question.name),
                rtype: question.rtype,
                cause: (self.sockets[self.socket_of(index)].1, self.id(index)),
                sent_ns: offset.to_unix(query.start),
                verdict: query.verdict.unwrap_or_default(),
                truncated: query.truncated,
            });
        }
        Ok(outcomes)
    }

    fn on_datagram(&mut self, socket: usize, bytes: &[u8], received: &Received) -> Result<(), Error> {
        let Some(reply) = query::parse_reply(bytes) else { return Ok(()) };
        let index = self.index_of(socket, reply.header.id());
        let Some(query) = index.checked_sub(self.finished).and_then(|place| self.window.get_mut(place))
        else {
            return Ok(());
        };
        let question = &self.questions[index];
        let awaited = query.verdict.is_none() && !query.truncated && received.arrived <= query.deadline;
        if !awaited || received.from != Some(self.server) || reply.question.as_ref() != Some(question) {
            return Ok(());
        }
        self.lateness.record(received.read - received.arrived);
        if !reply.header.tc() {
            query.verdict = Some(query.judge(&reply, received));
            return Ok(());
        }
        query.truncated = true;
        let most = MAX_CONNECTIONS.min(MAX_SOCKETS - self.sockets.len());
        if self.connections.len() >= most {
            let problem = format!("more than {most} queries are waiting over TCP; lower the rate");
            return Err(Error::Failed(problem));
        }
        let connection = Connection::open(self.server, &query::recursive(reply.header.id(), question));
        self.connections.insert(index, connection.context(format_args!("connecting to {}", self.server))?);
        Ok(())
    }

    fn advance_connections(&mut self) {
        self.connections.retain(|&index, connection| {
            let query = &mut self.window[index - self.finished];
            let id = self.first_id.wrapping_add(index as u16);
            query.verdict = Some(match connection.advance(&mut self.buffer) {
                Ok(None) => return true,
                Ok(Some((bytes, received))) => {
                    self.lateness.record(received.read - received.arrived);
                    let reply = query::parse_reply(bytes).filter(|_| received.arrived <= query.deadline);
                    let reply = reply.filter(|reply| query::answers(reply, id, &self.questions[index]));
                    reply.map(|reply| query.judge(&reply, &received)).unwrap_or_default()
                }
                Err(_) => Verdict::default(),
            });
            false
        });
    }

    /// Replies that the kernel dropped because this process did not read them soon enough.
    pub fn kernel_drops(&self) -> Result<u64, Error> {
        let drops = self.sockets.iter().map(|(socket, _)| dropped(socket));
        drops.sum::<io::Result<u64>>().context("reading a socket's counters")
    }
}

impl Query {
    fn judge(&self, reply: &Message, received: &Received) -> Verdict {
        // A timestamp from before the query means that the Unix clock was set while the reply waited.
        let arrived = if received.arrived > self.start { received.arrived } else { received.read };
        Verdict::of(reply, arrived - self.start)
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn a_socket_and_an_id_name_one_query_however_often_the_ids_come_round() {
        let questions = vec![Question::new(pqdns_wire::Name::root(), pqdns_wire::Rtype::A); 3 * IDS + 5];
        for clients in [1, 2, 3, 7] {
            let target = Target { server: (Ipv4Addr::LOCALHOST, 53).into(), timeout_ms: 1, clients };
            let stub = Stub::open(target, &questions).unwrap();
            assert!((0..questions.len()).all(|n| stub.index_of(stub.socket_of(n), stub.id(n)) == n));
        }
    }
}
