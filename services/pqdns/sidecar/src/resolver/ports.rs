//! A UDP port of its own for every exchange.
//!
//! A port rests for longer than a responder's state lives, so that no exchange meets another's snapshot, and so
//! that a port in a packet trace names one exchange. The kernel's own choice would repeat within seconds.
//! Only when no port is free is a rest cut short, and only after an exchange that left nothing behind.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};
use std::{fs, io};

use pqdns_delivery::STATE_LIFE;
use pqdns_wire::any_address;
use socket2::{Domain, SockRef};
use tokio::net::UdpSocket;

use super::exchange_log::Entry;
use crate::daemon;
use crate::transport::Protocol;

/// A request may still be on its way when its exchange ends, and start the state's life afresh.
const REST: Duration = STATE_LIFE.saturating_add(Duration::from_secs(2));
const SHORT_REST: Duration = Duration::from_secs(1);
/// A socket stays open this long after its exchange, so that a late reply causes no ICMP error.
const LINGER: Duration = Duration::from_secs(5);
const MAX_LINGERING: usize = 8192;
const LINGER_BUFFER_BYTES: usize = 64 << 10;
/// Ports that other programs hold, skipped in one go.
const MAX_BIND_ATTEMPTS: usize = 64;

/// What may still come of an exchange that has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outstanding {
    /// Its only request had its only reply, so the responder has no state and nothing is on its way.
    Nothing,
    /// Late replies, and a snapshot.
    LateReplies,
    /// Responses that nobody waits for. The socket closes now, and the kernel answers them with an ICMP error.
    ExtraResponses,
}

impl Outstanding {
    /// For a delivery that sends one response to a request.
    pub fn of(Entry { events, failure, fallback, .. }: &Entry) -> Self {
        let datagrams = events.iter().filter(|event| matches!(event.protocol, Protocol::Udp)).count();
        if datagrams == 2 && failure.is_none() && fallback.is_none() {
            Self::Nothing
        } else {
            Self::LateReplies
        }
    }
}

pub(super) struct Ports {
    free: Vec<u16>,
    /// Both with the time of release.
    resting: VecDeque<(Instant, u16)>,
    resting_lightly: VecDeque<(Instant, u16)>,
    lingering: VecDeque<(Instant, std::net::UdpSocket)>,
    /// Of lingering sockets. One that is lent out takes a place.
    max_lingering: usize,
    /// That of the last exchange, and a socket of it that is not yet bound.
    domain: Domain,
    spare: Option<UdpSocket>,
    /// Datagrams that came after their exchange had ended.
    pub late: u64,
}

/// The range that the system sets aside for such ports.
fn ephemeral_range() -> RangeInclusive<u16> {
    let text = fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
    match text.split_whitespace().map(str::parse).collect::<Vec<_>>()[..] {
        [Ok(low), Ok(high)] => low..=high,
        _ => 32_768..=60_999,
    }
}

fn pop_rested(queue: &mut VecDeque<(Instant, u16)>, rest: Duration, now: Instant) -> Option<(Instant, u16)> {
    queue.front().filter(|(released, _)| *released + rest <= now)?;
    queue.pop_front()
}

impl Ports {
    pub fn new(max_files: usize) -> Self {
        Self {
            free: ephemeral_range().collect(),
            resting: VecDeque::new(),
            resting_lightly: VecDeque::new(),
            lingering: VecDeque::new(),
            max_lingering: MAX_LINGERING.min(max_files),
            domain: Domain::IPV4,
            spare: None,
            late: 0,
        }
    }

    /// A socket on a random port, connected, so that the kernel drops what comes from anyone else.
    pub fn open(&mut self, host: SocketAddr, now: Instant) -> io::Result<(UdpSocket, u16)> {
        let any = any_address(host);
        if self.domain != Domain::for_address(host) {
            (self.domain, self.spare) = (Domain::for_address(host), None);
        }
        for _ in 0..MAX_BIND_ATTEMPTS {
            let Some(port) = self.choose(now) else { break };
            let socket =
                self.spare.take().map_or_else(|| daemon::unbound_udp(self.domain), Ok).and_then(|socket| {
                    SockRef::from(&socket).bind(&SocketAddr::new(any, port).into())?;
                    SockRef::from(&socket).connect(&host.into())?;
                    Ok(socket)
                });
            match socket {
                Ok(socket) => return Ok((socket, port)),
                Err(cause) if cause.kind() == io::ErrorKind::AddrInUse => self.resting.push_back((now, port)),
                Err(cause) => {
                    self.free.push(port);
                    return Err(cause);
                }
            }
        }
        let seconds = REST.as_secs();
        Err(io::Error::other(format!(
            "every UDP port was used in the last {seconds} s; widen ip_local_port_range"
        )))
    }

    /// Does the slowest part of `open` beforehand. If it fails, `open` will say why.
    pub fn prepare(&mut self) {
        self.spare = self.spare.take().or_else(|| daemon::unbound_udp(self.domain).ok());
    }

    fn choose(&mut self, now: Instant) -> Option<u16> {
        for queue in [&mut self.resting, &mut self.resting_lightly] {
            while let Some((_, port)) = pop_rested(queue, REST, now) {
                self.free.push(port);
            }
        }
        if !self.free.is_empty() {
            return Some(self.free.swap_remove(rand::random_range(..self.free.len())));
        }
        let (released, port) = pop_rested(&mut self.resting_lightly, SHORT_REST, now)?;
        // Its own socket may linger still.
        self.close_due(released + LINGER);
        Some(port)
    }

    pub fn release(&mut self, socket: UdpSocket, port: u16, outstanding: Outstanding, now: Instant) {
        let queue =
            if outstanding == Outstanding::Nothing { &mut self.resting_lightly } else { &mut self.resting };
        queue.push_back((now, port));
        if outstanding != Outstanding::ExtraResponses
            && let Ok(socket) = socket.into_std()
            && SockRef::from(&socket).set_recv_buffer_size(LINGER_BUFFER_BYTES).is_ok()
        {
            self.lingering.push_back((now + LINGER, socket));
        }
        if self.lingering.len() > self.max_lingering {
            self.close_oldest();
        }
    }

    /// Whether an exchange that has ended may keep its socket for a while.
    pub fn lend(&mut self) -> bool {
        let Some(fewer) = self.max_lingering.checked_sub(1) else { return false };
        self.max_lingering = fewer;
        if self.lingering.len() > fewer {
            self.close_oldest();
        }
        true
    }

    pub fn take_back(&mut self, socket: UdpSocket, port: u16, now: Instant) {
        self.max_lingering += 1;
        self.release(socket, port, Outstanding::LateReplies, now);
    }

    pub fn close_due(&mut self, now: Instant) {
        while self.lingering.front().is_some_and(|(until, _)| *until <= now) {
            self.close_oldest();
        }
    }

    pub fn close_all(&mut self) {
        self.close_due(Instant::now() + LINGER);
    }

    fn close_oldest(&mut self) {
        if let Some((_, socket)) = self.lingering.pop_front() {
            // Bounded, in case they keep coming.
            self.late += (0..1024).take_while(|_| socket.recv(&mut [0]).is_ok()).count() as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::{IpAddr, Ipv4Addr};

    use super::super::exchange_log::{Direction, Event};
    use super::*;

    /// Nothing is sent.
    const HOST: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 53);

    /// Ports of which one has served an exchange, and none is free.
    fn exhausted(outstanding: Outstanding, now: Instant) -> (Ports, u16) {
        let mut ports = Ports::new(8);
        let (socket, port) = ports.open(HOST, now).unwrap();
        ports.release(socket, port, outstanding, now);
        ports.free.clear();
        ports.resting.retain(|(_, resting)| *resting == port);
        (ports, port)
    }

    #[tokio::test]
    async fn with_no_port_free_only_an_exchange_that_left_nothing_has_a_short_rest() {
        let rests = [
            (Outstanding::Nothing, SHORT_REST),
            (Outstanding::LateReplies, REST),
            (Outstanding::ExtraResponses, REST),
        ];
        for (outstanding, rest) in rests {
            let now = Instant::now();
            let (mut ports, port) = exhausted(outstanding, now);
            let early = now + rest - Duration::from_millis(1);
            ports.close_due(early);
            assert!(ports.open(HOST, early).unwrap_err().to_string().contains("every UDP port was used"));
            assert_eq!(ports.open(HOST, now + rest).unwrap().1, port);
        }
    }

    #[test]
    fn only_one_request_with_its_reply_leaves_nothing() {
        use Protocol::{Tcp, Udp};
        let event = |&protocol: &Protocol| Event {
            at_ns: 0,
            direction: Direction::Sent,
            protocol,
            bytes: 0,
            label: String::new(),
        };
        let entry = |protocols: &[Protocol]| Entry {
            events: protocols.iter().map(event).collect(),
            ..Entry::default()
        };
        let cases = [
            (entry(&[Udp, Udp]), true),
            (entry(&[Udp, Udp, Tcp, Tcp]), true),
            (entry(&[Udp, Udp, Udp]), false),
            (Entry { failure: Some("no reply".into()), ..entry(&[Udp, Udp]) }, false),
            (Entry { fallback: Some("no reply".into()), ..entry(&[Udp, Udp, Tcp, Tcp]) }, false),
        ];
        for (index, (entry, leaves_nothing)) in cases.iter().enumerate() {
            assert_eq!(Outstanding::of(entry) == Outstanding::Nothing, *leaves_nothing, "case {index}");
        }
    }

    #[tokio::test]
    async fn no_rest_is_cut_short_while_a_port_is_free() {
        let now = Instant::now();
        let (mut ports, port) = exhausted(Outstanding::Nothing, now);
        ports.free.push(port ^ 1);
        assert_eq!([(); 3].map(|()| ports.choose(now + SHORT_REST)), [Some(port ^ 1), Some(port), None]);
    }
}
