//! Runs exchanges: gives each its sockets and timers, and keeps what is known of each server.
//!
//! Every exchange is a task. They share this state, and borrow it only between awaits.

mod download;
mod trace;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_channel::{Answer, Failure, ZoneFacts};
use pqdns_delivery::{Action, Exchange, Peer, Settings, TransportId, Turn};
use pqdns_metrics::Page;
use pqdns_wire::Message;
use serde::Serialize;
use tokio::sync::Notify;

use self::trace::Trace;
use super::Route;
use super::exchange_log::{Direction, ExchangeLog};
use super::metrics::Meter;
use super::pool::Pool;
use super::ports::Ports;
use crate::transport::{self, Connector, Mode, Pipeline, Protocol};

/// As many as the resolver has queries in progress, with its reserve.
const MAX_EXCHANGES: usize = 4608;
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

struct Host {
    peer: RefCell<Peer>,
    connectors: RefCell<HashMap<TransportId, Rc<dyn Connector>>>,
    /// Idle, between two keys of a zone.
    web: Cell<Option<download::Connection>>,
}

enum End {
    Answer(Answer),
    Silence { timeouts: u32 },
}

pub(super) struct Upstream {
    settings: Rc<Settings>,
    hosts: RefCell<HashMap<SocketAddr, Rc<Host>>>,
    ports: Rc<RefCell<Ports>>,
    pool: RefCell<Pool>,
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
            pool: RefCell::new(Pool::new(settings.kept_connections)),
            settings: Rc::new(settings),
            hosts: RefCell::default(),
            ports: Rc::new(Ports::new(files / 3).into()),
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
                shared.pool.borrow_mut().close_idle(Instant::now());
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
        self.pool.borrow_mut().clear();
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

    /// Asks one of a zone's servers, and others while they are silent. Gives the place of the last among `routes`.
    /// Without a route, no packet is sent.
    pub async fn ask(
        &self,
        cause: &str,
        routes: &[Route],
        query: &[u8],
        zone: &ZoneFacts,
    ) -> (usize, Result<Answer, Failure>) {
        let (mut timeouts, mut is_repeat) = (vec![0; routes.len()], false);
        loop {
            let place = if routes.len() > 1 { self.choose(routes, &timeouts, &zone.name) } else { 0 };
            let is_open = |(other, count): (usize, &u32)| other != place && *count <= self.settings.retries;
            let turn = Turn {
                timeouts: timeouts.get(place).copied().unwrap_or(0),
                has_other_servers: timeouts.iter().enumerate().any(is_open),
            };
            let (route, query) = (routes.get(place).copied(), Message::parse(query));
            let mut trace = Trace::begin(self, cause.into(), route, query.as_ref().ok(), zone);
            // The first datagram to a new server repeats a question too.
            trace.entry.retransmissions = u64::from(is_repeat && turn.timeouts == 0);
            let end = match (self.admit(route), query) {
                (Err(failure), _) => Err(failure),
                (_, Err(cause)) => Err(Failure::NoAnswer(format!("the query is malformed: {cause}"))),
                (Ok(route), Ok(query)) => {
                    self.drive(route, query, zone.clone(), turn, &mut trace).await.map_err(Failure::NoAnswer)
                }
            };
            let result = match end {
                Ok(End::Silence { timeouts: count }) => {
                    (timeouts[place], is_repeat) = (count, true);
                    trace.entry.failure = Some("no answer, so a server is chosen again".into());
                    continue;
                }
                Ok(End::Answer(answer)) => Ok(answer),
                Err(failure) => Err(failure),
            };
            trace.entry.failure = result.as_ref().err().map(ToString::to_string);
            trace.entry.answer_bytes = result.as_ref().ok().map(|answer| answer.message.len());
            return (place, result);
        }
    }

    /// No two of the routes lead to one host.
    fn choose(&self, routes: &[Route], timeouts: &[u32], zone: &Bytes) -> usize {
        let hosts = Vec::from_iter(routes.iter().map(|route| self.host(route.host)));
        let mut peers = Vec::from_iter(hosts.iter().map(|host| host.peer.borrow_mut()));
        let mut servers =
            Vec::from_iter(peers.iter_mut().map(|peer| &mut **peer).zip(timeouts.iter().copied()));
        self.settings.choose_server(&mut servers, zone, Instant::now()).unwrap_or(0)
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
        let new = || {
            Rc::new(Host {
                peer: Peer::at(address.ip()).into(),
                connectors: RefCell::default(),
                web: Cell::default(),
            })
        };
        self.hosts.borrow_mut().entry(address).or_insert_with(new).clone()
    }

    fn connector(&self, transport: TransportId, server: SocketAddr) -> io::Result<Rc<dyn Connector>> {
        let host = self.host(server);
        let mut connectors = host.connectors.borrow_mut();
        Ok(match connectors.entry(transport) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place
                .insert(transport::find(transport).connector(server, self.settings.key_exchange)?)
                .clone(),
        })
    }

    /// Does beforehand what a first query would wait for, and fails if the route's transport cannot work here.
    pub fn prepare(&self, route: &Route) -> io::Result<()> {
        let carrier = route.delivery.carrier(self.settings.second_delivery);
        carrier.prepare();
        transport::find(carrier.transport).connector(route.host, self.settings.key_exchange).map(drop)
    }

    async fn drive(
        &self,
        route: Route,
        query: Message,
        zone: ZoneFacts,
        turn: Turn,
        trace: &mut Trace<'_>,
    ) -> Result<End, String> {
        let (host, settings) = (self.host(route.host), self.settings.clone());
        let peer = &host.peer;
        let mut exchange = Exchange::start(
            route.delivery,
            settings,
            query,
            zone,
            turn,
            &mut peer.borrow_mut(),
            Instant::now(),
        )?;
        let mut buffer = Vec::new();
        loop {
            trace.entry.used = exchange.report().used;
            trace.entry.ladder = exchange.report().ladder;
            trace.entry.fallback.clone_from(&exchange.report().fallback);
            match exchange.next_action() {
                Some(Action::Finish(result)) => {
                    // The server gives anyone an answer that needs no fragments.
                    if !trace.entry.used {
                        trace.entry.cookie_ns = None;
                    }
                    if let Some(wait) = exchange.wait_for_spares(&mut peer.borrow_mut(), Instant::now()) {
                        trace.pass_on_spares(exchange, wait);
                    }
                    return result.map(End::Answer);
                }
                Some(Action::FailOver { timeouts }) => return Ok(End::Silence { timeouts }),
                Some(Action::Datagram { bytes, label, repeated, has_server_cookie }) => {
                    let at_ns = trace.now_ns();
                    if let Err(cause) = trace.socket(route.host)?.send(&bytes).await {
                        exchange.on_datagram_error(
                            &cause.to_string(),
                            &mut peer.borrow_mut(),
                            Instant::now(),
                        );
                        continue;
                    }
                    if has_server_cookie && route.delivery.needs_cookie {
                        trace.entry.cookie_ns.get_or_insert(at_ns);
                    }
                    trace.entry.retransmissions += u64::from(repeated);
                    let label = if repeated { label + ", again" } else { label };
                    trace.event(at_ns, Direction::Sent, Protocol::Udp, bytes.len(), label);
                }
                Some(Action::Stream { transport, query, reuse, nagle, wait }) => {
                    if !trace.lingers {
                        trace.release_socket();
                    }
                    let connector =
                        self.connector(transport, route.host).map_err(|cause| cause.to_string())?;
                    let pipeline = if reuse {
                        self.pool.borrow_mut().connection(
                            transport,
                            route.host,
                            connector,
                            nagle,
                            Instant::now(),
                        )
                    } else {
                        Rc::new(Pipeline::new(connector, Mode::Once))
                    };
                    let answer =
                        trace.stream(&pipeline, transport::find(transport).protocol(), query, wait).await;
                    exchange.note_fallback(trace.entry.fallback.take());
                    match answer {
                        Some(answer) => exchange.on_stream(answer, &mut peer.borrow_mut(), Instant::now()),
                        None => {
                            // Otherwise the next turn counts it.
                            trace.entry.retransmissions += u64::from(!turn.has_other_servers);
                            exchange.on_stream_timeout(&mut peer.borrow_mut(), Instant::now());
                        }
                    }
                }
                None => {
                    let deadline = exchange.deadline().ok_or("the delivery waits for nothing")?;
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
                        Ok(Err(cause)) => {
                            exchange.on_datagram_error(&cause.to_string(), &mut peer.borrow_mut(), now)
                        }
                        Err(_) => exchange.on_timeout(&mut peer.borrow_mut(), now),
                    }
                }
            }
        }
    }
}
