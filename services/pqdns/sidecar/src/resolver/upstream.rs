//! Runs exchanges: gives each its sockets and timers, and keeps what is known of each server.
//!
//! Every exchange is a task. They share this state, and borrow it only between awaits.

mod download;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use pqdns_channel::{Answer, Failure, ZoneFacts};
use pqdns_delivery::{Action, Exchange, Peer, Settings, TransportId};
use pqdns_metrics::Page;
use pqdns_wire::{Message, Name, show_name};
use serde::Serialize;
use tokio::net::UdpSocket;
use tokio::sync::{Notify, mpsc};

use super::Route;
use super::exchange_log::{Direction, Entry, Event, ExchangeLog, Flow};
use super::metrics::Meter;
use super::ports::{Outstanding, Ports};
use crate::transport::{self, Mode, Note, Pipeline, Protocol};

/// As many as the resolver has queries in progress, with its reserve.
const MAX_EXCHANGES: usize = 4608;
/// Dropped datagrams that one exchange lists. All are counted.
const MAX_LISTED_DROPS: u64 = 256;
const UPKEEP_EVERY: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Default, Serialize)]
pub struct ResolverStats {
    pub exchanges: u64,
    pub failures: u64,
    pub fallbacks: u64,
    pub retransmissions: u64,
    pub reconnects: u64,
    pub outside_address_book: u64,
    /// Malformed, stray, duplicated, oversized or late.
    pub dropped: u64,
}

#[derive(Default)]
struct Host {
    peer: RefCell<Peer>,
    kept: RefCell<HashMap<TransportId, Pipeline>>,
    /// Idle, between two keys of a zone.
    web: Cell<Option<download::Connection>>,
}

pub(super) struct Upstream {
    settings: Rc<Settings>,
    hosts: RefCell<HashMap<SocketAddr, Rc<Host>>>,
    ports: RefCell<Ports>,
    log: Rc<ExchangeLog>,
    stats: RefCell<ResolverStats>,
    /// From the first call of `metrics`.
    meter: RefCell<Option<Meter>>,
    running: Cell<usize>,
    idle: Notify,
    max_running: usize,
}

impl Upstream {
    /// `files` is how many the process may have open.
    pub fn start(settings: Settings, log: Rc<ExchangeLog>, files: usize) -> Rc<Self> {
        let upstream = Rc::new(Self {
            settings: Rc::new(settings),
            hosts: RefCell::default(),
            ports: RefCell::new(Ports::new(files / 3)),
            log,
            stats: RefCell::default(),
            meter: RefCell::default(),
            running: Cell::new(0),
            idle: Notify::new(),
            // An exchange holds up to two sockets.
            max_running: MAX_EXCHANGES.min(files / 4),
        });
        let shared = upstream.clone();
        tokio::task::spawn_local(async move {
            loop {
                tokio::time::sleep(UPKEEP_EVERY).await;
                shared.ports.borrow_mut().close_due(Instant::now());
                shared.log.flush();
            }
        });
        let shared = upstream.clone();
        tokio::task::spawn_local(async move {
            loop {
                shared.ports.borrow_mut().prepare();
                shared.idle.notified().await;
            }
        });
        upstream
    }

    /// Exchanges under way keep what they have; a kept connection closes after the last of them.
    pub fn reset(&self) {
        self.hosts.borrow_mut().clear();
    }

    pub fn is_idle(&self) -> bool {
        self.running.get() == 0
    }

    pub fn count_dropped(&self) {
        self.stats.borrow_mut().dropped += 1;
    }

    pub fn metrics(&self) -> Page {
        let mut stats = self.stats.borrow().clone();
        stats.dropped += self.ports.borrow().late;
        self.meter.borrow_mut().get_or_insert_default().page(&stats)
    }

    pub fn final_stats(&self) -> ResolverStats {
        let (mut stats, mut ports) = (self.stats.borrow().clone(), self.ports.borrow_mut());
        ports.close_all();
        stats.dropped += ports.late;
        stats
    }

    /// Without a route, no packet is sent.
    pub async fn ask(
        &self,
        cause: String,
        route: Option<Route>,
        query: &[u8],
        zone: ZoneFacts,
    ) -> Result<Answer, Failure> {
        let query = Message::parse(query);
        let mut trace = Trace::begin(self, cause, route, query.as_ref().ok(), &zone);
        let result = match (self.admit(route), query) {
            (Err(failure), _) => Err(failure),
            (_, Err(cause)) => Err(Failure::NoAnswer(format!("the query is malformed: {cause}"))),
            (Ok(route), Ok(query)) => {
                self.drive(route, query, zone, &mut trace).await.map_err(Failure::NoAnswer)
            }
        };
        trace.entry.failure = result.as_ref().err().map(ToString::to_string);
        trace.entry.answer_bytes = result.as_ref().ok().map(|answer| answer.message.len());
        result
    }

    /// Takes what the address book has for an exchange that has begun.
    fn admit<T>(&self, entry: Option<T>) -> Result<T, Failure> {
        let Some(entry) = entry else {
            self.stats.borrow_mut().outside_address_book += 1;
            return Err(Failure::OutsideAddressBook);
        };
        if self.running.get() > self.max_running {
            return Err(Failure::NoAnswer(format!("{} exchanges are already under way", self.max_running)));
        }
        Ok(entry)
    }

    fn host(&self, address: SocketAddr) -> Rc<Host> {
        self.hosts.borrow_mut().entry(address).or_default().clone()
    }

    async fn drive(
        &self,
        route: Route,
        query: Message,
        zone: ZoneFacts,
        trace: &mut Trace<'_>,
    ) -> Result<Answer, String> {
        let (host, settings) = (self.host(route.host), self.settings.clone());
        let peer = &host.peer;
        let mut exchange =
            Exchange::start(route.delivery, settings, query, zone, &mut peer.borrow_mut(), Instant::now())?;
        let mut buffer = Vec::new();
        loop {
            trace.entry.used = exchange.report().used;
            trace.entry.ladder = exchange.report().ladder;
            trace.entry.fallback.clone_from(&exchange.report().fallback);
            match exchange.next_action() {
                Some(Action::Finish(result)) => return result,
                Some(Action::Datagram { bytes, label, repeated, has_server_cookie }) => {
                    let at_ns = trace.now_ns();
                    if let Err(cause) = trace.socket(route.host)?.send(&bytes).await {
                        exchange.on_datagram_error(&cause.to_string());
                        continue;
                    }
                    if has_server_cookie && route.delivery.needs_cookie {
                        trace.entry.cookie_ns.get_or_insert(at_ns);
                    }
                    trace.entry.retransmissions += u64::from(repeated);
                    let label = if repeated { label + ", again" } else { label };
                    trace.event(at_ns, Direction::Sent, Protocol::Udp, bytes.len(), label);
                }
                Some(Action::Stream { transport, query, reuse }) => {
                    if !trace.lingers {
                        trace.release_socket();
                    }
                    let open = |mode| Pipeline::new(transport, route.host, mode);
                    let pipeline = if reuse {
                        host.kept.borrow_mut().entry(transport).or_insert_with(|| open(Mode::Kept)).clone()
                    } else {
                        open(Mode::Once)
                    };
                    let answer = trace.stream(&pipeline, transport::find(transport).protocol(), query).await;
                    exchange.on_stream(answer, &mut peer.borrow_mut(), Instant::now());
                }
                None => {
                    let deadline =
                        exchange.deadline(&peer.borrow()).ok_or("the delivery waits for nothing")?;
                    // One byte more than is allowed shows that a datagram was too large.
                    buffer.resize(exchange.largest_reply() + 1, 0);
                    let received =
                        tokio::time::timeout_at(deadline.into(), trace.socket(route.host)?.recv(&mut buffer))
                            .await;
                    let (at_ns, now) = (trace.now_ns(), Instant::now());
                    match received {
                        Ok(Ok(length)) => {
                            let label = exchange.on_datagram(&buffer[..length], &mut peer.borrow_mut(), now);
                            // A flood of strays must not hold the timer off.
                            if label.is_none() && now >= deadline + UPKEEP_EVERY {
                                exchange.on_timeout(&mut peer.borrow_mut(), now);
                            }
                            trace.received(at_ns, length, label);
                        }
                        Ok(Err(cause)) => exchange.on_datagram_error(&cause.to_string()),
                        Err(_) => exchange.on_timeout(&mut peer.borrow_mut(), now),
                    }
                }
            }
        }
    }
}

/// An exchange's socket and log entry. It logs itself when dropped, so also when the sidecar stops.
struct Trace<'a> {
    upstream: &'a Upstream,
    entry: Entry,
    started: Instant,
    socket: Option<(UdpSocket, u16)>,
    /// Whether its socket stays open for late replies.
    lingers: bool,
    dropped: u64,
}

impl<'a> Trace<'a> {
    fn begin(
        upstream: &'a Upstream,
        cause: String,
        route: Option<Route>,
        query: Option<&Message>,
        zone: &ZoneFacts,
    ) -> Self {
        upstream.running.update(|count| count + 1);
        let question = query.and_then(|query| query.question.as_ref());
        let (started, since_epoch) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let entry = Entry {
            cause,
            host: route.map(|route| route.host),
            zone: Name::from_octets(zone.name.clone()).ok().map(|name| show_name(&name)),
            name: question.map(|question| show_name(&question.name)),
            rtype: question.map(|question| question.rtype.to_string()),
            delivery: route.map(|route| route.delivery.id),
            started_ns: since_epoch.as_nanos() as u64,
            failure: Some("the sidecar stopped first".into()),
            ..Entry::default()
        };
        let second = upstream.settings.second_delivery;
        let lingers = route.is_none_or(|route| !route.delivery.carrier(second).sends_extra_responses);
        Self { upstream, entry, started, socket: None, lingers, dropped: 0 }
    }

    fn now_ns(&self) -> u64 {
        self.entry.started_ns + self.started.elapsed().as_nanos() as u64
    }

    fn socket(&mut self, host: SocketAddr) -> Result<&UdpSocket, String> {
        let (socket, _) = match &mut self.socket {
            Some(open) => open,
            none => {
                let opened = self.upstream.ports.borrow_mut().open(host, Instant::now());
                let (socket, port) = opened.map_err(|cause| format!("no UDP socket to {host}: {cause}"))?;
                self.entry.flows.push(Flow { protocol: Protocol::Udp, port });
                none.insert((socket, port))
            }
        };
        Ok(socket)
    }

    fn release_socket(&mut self) {
        if let Some((socket, port)) = self.socket.take() {
            let outstanding =
                if self.lingers { Outstanding::of(&self.entry) } else { Outstanding::ExtraResponses };
            self.upstream.ports.borrow_mut().release(socket, port, outstanding, Instant::now());
        }
    }

    fn event(&mut self, at_ns: u64, direction: Direction, protocol: Protocol, bytes: usize, label: String) {
        self.entry.events.push(Event { at_ns, direction, protocol, bytes, label });
    }

    fn received(&mut self, at_ns: u64, bytes: usize, label: Option<String>) {
        self.dropped += u64::from(label.is_none());
        if let Some(label) = label.or_else(|| (self.dropped <= MAX_LISTED_DROPS).then(|| "dropped".into())) {
            self.event(at_ns, Direction::Received, Protocol::Udp, bytes, label);
        }
    }

    async fn stream(
        &mut self,
        pipeline: &Pipeline,
        protocol: Protocol,
        query: Bytes,
    ) -> Result<Bytes, String> {
        let (sender, mut notes) = mpsc::unbounded_channel();
        let query_bytes = query.len();
        pipeline.ask(query, move |note| drop(sender.send((Instant::now(), note))));
        while let Some((at, note)) = notes.recv().await {
            let at_ns = self.entry.started_ns + (at - self.started).as_nanos() as u64;
            match note {
                Note::Socket { port, reopened } => {
                    self.entry.flows.push(Flow { protocol, port });
                    self.entry.reconnects += u64::from(reopened);
                }
                Note::Sent => self.event(at_ns, Direction::Sent, protocol, query_bytes, "query".into()),
                Note::Done(answer) => {
                    if let Ok(bytes) = answer.as_ref().map(Bytes::len) {
                        self.event(at_ns, Direction::Received, protocol, bytes, "reply to query".into());
                    }
                    return answer;
                }
            }
        }
        Err("the sidecar is stopping".into())
    }
}

impl Drop for Trace<'_> {
    fn drop(&mut self) {
        self.entry.finished_ns = self.now_ns();
        self.release_socket();
        let (upstream, entry) = (self.upstream, std::mem::take(&mut self.entry));
        upstream.running.update(|count| count - 1);
        if upstream.running.get() == 0 {
            upstream.idle.notify_one();
        }
        let mut stats = upstream.stats.borrow_mut();
        stats.exchanges += 1;
        stats.failures += u64::from(entry.failure.is_some());
        stats.fallbacks += u64::from(entry.fallback.is_some());
        stats.retransmissions += entry.retransmissions;
        stats.reconnects += entry.reconnects;
        stats.dropped += self.dropped;
        if let Some(meter) = upstream.meter.borrow_mut().as_mut() {
            meter.count(&entry);
        }
        upstream.log.add(entry);
    }
}
