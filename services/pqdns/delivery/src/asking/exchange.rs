//! One question put to one server, from the first datagram to the whole answer.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_channel::{Answer, ZoneFacts};
use pqdns_wire::{Message, Question};

use super::flight::{Expiry, Flight};
use super::timers::{Timer, Timers};
use super::{Context, Outcome, Peer, Requester, Step};
use crate::packet::{Packet, uncompressed_len};
use crate::{Delivery, LadderUse, PLAIN_DATAGRAM_BYTES, Settings, TransportId, cookie};

/// What the owner of the sockets must do next.
#[derive(Debug)]
pub enum Action {
    /// All of an exchange's datagrams leave from one port.
    Datagram {
        bytes: Bytes,
        label: String,
        /// Its timer ran out. Asking again with a new cookie is no retransmission.
        repeated: bool,
        has_server_cookie: bool,
    },
    /// Ask on the server's kept connection or a new one, and call [`Exchange::on_stream`].
    Stream {
        transport: TransportId,
        query: Bytes,
        reuse: bool,
        /// Whether a kept connection that this opens leaves Nagle's algorithm on, as Unbound's do.
        nagle: bool,
        /// After this long without the answer, give the connection up and call [`Exchange::on_stream_timeout`].
        wait: Option<Duration>,
    },
    Finish(Result<Answer, String>),
    /// The server is silent or takes no connection, and the question has timed out at it this often. Choose a server again.
    FailOver {
        timeouts: u32,
    },
}

/// How a question stands with one of a zone's servers.
#[derive(Debug, Clone, Copy, Default)]
pub struct Turn {
    pub timeouts: u32,
    /// Whether another server could take the question.
    pub has_other_servers: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// Whether the delivery's own mechanism carried the answer.
    pub used: bool,
    /// Why the delivery fell back to another.
    pub fallback: Option<String>,
    pub ladder: Option<LadderUse>,
}

#[derive(PartialEq, Eq)]
enum Phase {
    Datagrams,
    Stream(TransportId),
    Over,
}

pub struct Exchange {
    settings: Rc<Settings>,
    query: Message,
    question: Question,
    zone: ZoneFacts,
    /// The EDNS size, and that before any timeout lowered it.
    limit: usize,
    full_size: u16,
    carrier: &'static Delivery,
    turn: Turn,
    stream_timeouts: u32,
    /// When the query was put on a connection, if no datagram went before it.
    streamed_first_at: Option<Instant>,
    cookies: bool,
    delivery: &'static Delivery,
    requester: Box<dyn Requester>,
    flight: Flight,
    phase: Phase,
    restarted: bool,
    actions: VecDeque<Action>,
    report: Report,
}

impl Exchange {
    /// Chooses the query's ID and EDNS size. Fails for a query with no question or a malformed OPT.
    pub fn start(
        delivery: &'static Delivery,
        settings: Rc<Settings>,
        mut query: Message,
        zone: ZoneFacts,
        turn: Turn,
        peer: &mut Peer,
        now: Instant,
    ) -> Result<Self, String> {
        let question = query.question.clone().ok_or("the query has no question")?;
        let edns = query.edns().map_err(|cause| format!("the query has a {cause}"))?;
        let largest = delivery.largest_datagram(settings.max_udp_size, settings.second_delivery);
        let full_size = if edns.is_some() { largest } else { largest.min(PLAIN_DATAGRAM_BYTES) };
        cookie::set(&mut query, None);
        let carrier = delivery.carrier(settings.second_delivery);
        let mut exchange = Self {
            cookies: (settings.cookies || carrier.always_uses_cookies) && edns.is_some(),
            flight: Flight::new(settings.window, full_size.into(), turn.timeouts, now),
            carrier,
            settings,
            query,
            question,
            zone,
            limit: full_size.into(),
            full_size,
            turn,
            stream_timeouts: 0,
            streamed_first_at: None,
            delivery,
            requester: (delivery.requester)(),
            phase: Phase::Datagrams,
            restarted: false,
            actions: VecDeque::new(),
            report: Report::default(),
        };
        exchange.begin(peer, now);
        Ok(exchange)
    }

    /// Asks from the start, under a new ID, so that a late reply to an earlier attempt passes for none to this one.
    fn begin(&mut self, peer: &mut Peer, now: Instant) {
        self.query.header.set_id(self.query.header.id() ^ rand::random_range(1..=u16::MAX));
        let (timeouts, over_ipv6) = (self.flight.silences().unwrap_or(0), peer.over_ipv6);
        let lowered = self.timer(peer, now).edns_size(timeouts, over_ipv6);
        self.offer(lowered.filter(|_| self.follows_timers()).unwrap_or(u16::MAX).min(self.full_size));
        self.phase = Phase::Datagrams;
        // Even a bare truncated reply repeats the query, and adds the server's cookie.
        let cookie_bytes = if self.cookies { cookie::MAX_OPTION_BYTES } else { 0 };
        let step = match self.call(peer, now, |requester, cx| requester.start(cx)) {
            Step::Wait if uncompressed_len(&self.query) + cookie_bytes > self.limit => {
                Step::Fallback(format!("the query does not fit {} bytes", self.limit))
            }
            step => step,
        };
        self.streamed_first_at = matches!(step, Step::Stream { .. }).then_some(now);
        self.follow(step, peer, now);
    }

    fn begin_again(&mut self, peer: &mut Peer, now: Instant) {
        self.requester = (self.delivery.requester)();
        self.begin(peer, now);
    }

    fn offer(&mut self, size: u16) {
        self.limit = size.into();
        let Ok(Some(mut edns)) = self.query.edns() else { return };
        edns.udp_size = size;
        if let Some(query_option) = self.carrier.query_option {
            let option = query_option(size);
            edns.options.retain(|(code, _)| *code != option.0);
            edns.options.push(option);
        }
        self.query.set_edns(Some(&edns));
    }

    fn timer<'a>(&self, peer: &'a mut Peer, now: Instant) -> &'a mut dyn Timer {
        peer.timers.of(self.settings.timers, &self.zone.name, now)
    }

    fn follows_timers(&self) -> bool {
        self.settings.retransmit_timer.is_none()
    }

    pub fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Larger datagrams are dropped. A stock server reads a smaller EDNS size as 512 (RFC 6891, 6.2.3).
    pub fn largest_reply(&self) -> usize {
        self.limit.max(PLAIN_DATAGRAM_BYTES.into())
    }

    /// When to call [`Self::on_timeout`].
    pub fn deadline(&self) -> Option<Instant> {
        self.flight.deadline().filter(|_| self.phase == Phase::Datagrams)
    }

    /// Takes a datagram from the server's address and port. Returns what it was, or `None` if it was dropped.
    pub fn on_datagram(&mut self, bytes: &[u8], peer: &mut Peer, now: Instant) -> Option<String> {
        if self.phase != Phase::Datagrams || bytes.len() > self.largest_reply() {
            return None;
        }
        let reply = self.response(Bytes::copy_from_slice(bytes))?;
        let edns = reply.message.edns().ok()?;
        if self.cookies {
            if !peer.accept_cookie(cookie::of(&reply.message)) {
                return None;
            }
            let rcode = (edns.map_or(0, |edns| edns.extended_rcode), reply.message.header.rcode().to_int());
            if rcode == cookie::BADCOOKIE {
                if let Err(reason) = self.flight.renew_cookie(&peer.cookie, now, &mut self.actions) {
                    self.fall_back(reason, peer, now);
                }
                return Some("BADCOOKIE".into());
            }
        }
        let step = self.call(peer, now, |requester, cx| requester.on_reply(&reply, cx));
        if matches!(step, Step::Ignore) {
            return None;
        }
        self.timer(peer, now).received(bytes.len());
        let label =
            self.flight.last_answered.take().map_or("reply".into(), |label| format!("reply to {label}"));
        self.follow(step, peer, now);
        Some(label)
    }

    /// After the answer: for how long to go on calling [`Self::on_spare`], if any is due.
    pub fn wait_for_spares(&self, peer: &mut Peer, now: Instant) -> Option<Duration> {
        self.requester.awaits_spares().then(|| self.settings.wait(self.timer(peer, now), 0))
    }

    /// Takes a datagram that came after the answer. Returns whether more are due.
    pub fn on_spare(&mut self, bytes: &[u8]) -> bool {
        if let Some(reply) = self.response(Bytes::copy_from_slice(bytes)) {
            self.requester.on_spare(&reply);
        }
        self.requester.awaits_spares()
    }

    pub fn on_timeout(&mut self, peer: &mut Peer, now: Instant) {
        if self.phase != Phase::Datagrams {
            return;
        }
        let (timer, reports_silence) =
            (self.timer(peer, now), self.follows_timers() || self.turn.has_other_servers);
        let expiry = self.flight.expire(&self.settings, timer, reports_silence, now, &mut self.actions);
        match (expiry, self.flight.silences().filter(|_| self.turn.has_other_servers)) {
            (Expiry::Repeated, _) => {}
            (Expiry::Silence(timeouts), Some(_)) if self.settings.turn_ends(timeouts) => {
                self.enter(Phase::Over, Action::FailOver { timeouts });
            }
            (Expiry::Silence(timeouts), _) => {
                self.flight.clear(timeouts);
                self.begin_again(peer, now);
            }
            (Expiry::Exhausted(_), Some(_)) => {
                self.enter(Phase::Over, Action::FailOver { timeouts: self.settings.retries + 1 });
            }
            (Expiry::Exhausted(reason), None) => {
                // The silence may be a server that no longer does cookies, whose replies we drop.
                peer.forget_server_cookie();
                self.fall_back(reason, peer, now);
            }
        }
    }

    /// The UDP socket failed, as it does after an ICMP error.
    pub fn on_datagram_error(&mut self, cause: &str, peer: &mut Peer, now: Instant) {
        if self.phase == Phase::Datagrams {
            self.fall_back(format!("UDP failed: {cause}"), peer, now);
        }
    }

    /// Both resolvers then ask from the start, and not over TCP again.
    pub fn on_stream_timeout(&mut self, peer: &mut Peer, now: Instant) {
        let Phase::Stream(transport) = self.phase else { return };
        if self.goes_elsewhere(&format!("{transport} failed: no answer"), true, peer, now) {
            return;
        }
        self.stream_timeouts += 1;
        if self.stream_timeouts > self.settings.retries {
            return self
                .fail(format!("{transport} failed: no answer after {} retries", self.settings.retries));
        }
        self.flight = Flight::new(self.settings.window, self.full_size.into(), 0, now);
        self.begin_again(peer, now);
    }

    pub fn on_stream(&mut self, answer: Result<Bytes, String>, peer: &mut Peer, now: Instant) {
        let Phase::Stream(transport) = self.phase else { return };
        let answer = match answer.map(|bytes| self.response(bytes)) {
            Ok(Some(answer)) => answer,
            Ok(None) => return self.fail(format!("the answer over {transport} is malformed")),
            Err(cause) => {
                let reason = format!("{transport} failed: {cause}");
                if !self.goes_elsewhere(&reason, false, peer, now) {
                    self.fail(reason);
                }
                return;
            }
        };
        if let Some(since) = self.streamed_first_at {
            self.timer(peer, now).measured(now - since);
        }
        let step =
            self.call(peer, now, |requester, cx| requester.on_stream_answer(Outcome::new(answer, true), cx));
        self.follow(step, peer, now);
    }

    /// After a connection has failed: whether the question goes to another server, or by another way to this one.
    fn goes_elsewhere(&mut self, reason: &str, timed_out: bool, peer: &mut Peer, now: Instant) -> bool {
        match self.call(peer, now, |requester, cx| requester.on_stream_failure(reason, timed_out, cx)) {
            _ if self.turn.has_other_servers => self.leave_stream(peer, now),
            Some(step) => self.follow(step, peer, now),
            None => return false,
        }
        true
    }

    /// Ends this server's turn. A client has no time for a second wait on TCP at a server that has shown no sign of life.
    fn leave_stream(&mut self, peer: &mut Peer, now: Instant) {
        let after_datagrams = self.streamed_first_at.is_none();
        self.timer(peer, now).stream_failed(after_datagrams);
        let last = self.settings.retries + 1;
        let end_of_turn = (self.turn.timeouts + 1..last).find(|count| self.settings.turn_ends(*count));
        let timeouts = end_of_turn.filter(|_| after_datagrams).unwrap_or(last);
        self.enter(Phase::Over, Action::FailOver { timeouts });
    }

    fn response(&self, bytes: Bytes) -> Option<Packet> {
        let ours = self.query.header;
        Packet::parse(bytes).ok().filter(|Packet { message: Message { header, .. }, .. }| {
            header.qr() && header.id() == ours.id() && header.opcode() == ours.opcode()
        })
    }

    fn call<T>(
        &mut self,
        peer: &mut Peer,
        now: Instant,
        method: impl FnOnce(&mut dyn Requester, &mut Context) -> T,
    ) -> T {
        let Self { query, question, zone, settings, flight, .. } = self;
        let (limit, cookies) = (self.limit, self.cookies);
        let mut cx = Context { query, question, zone, settings, limit, cookies, peer, flight, now };
        method(self.requester.as_mut(), &mut cx)
    }

    fn follow(&mut self, step: Step, peer: &mut Peer, now: Instant) {
        match step {
            Step::Wait | Step::Ignore => {
                let cookie = self.cookies.then_some(&peer.cookie);
                let timer = peer.timers.of(self.settings.timers, &self.zone.name, now);
                if let Err(reason) = self.flight.launch(cookie, &self.settings, timer, now, &mut self.actions)
                {
                    self.fall_back(reason, peer, now);
                }
            }
            Step::Done(outcome) => self.finish(outcome),
            Step::Stream { reuse } => self.stream(self.carrier.transport, reuse, peer, now),
            Step::Fallback(reason) => self.fall_back(reason, peer, now),
            Step::Restart(delivery, reason) => {
                let timeouts = self.flight.silences().unwrap_or(0);
                self.flight = Flight::new(self.settings.window, self.full_size.into(), timeouts, now);
                (self.delivery, self.carrier, self.restarted) = (delivery, delivery, true);
                self.note_fallback(reason);
                self.begin_again(peer, now);
            }
        }
    }

    /// The first reason is the one that explains the rest.
    pub fn note_fallback(&mut self, reason: Option<String>) {
        self.report.fallback = self.report.fallback.take().or(reason);
    }

    fn fall_back(&mut self, reason: String, peer: &mut Peer, now: Instant) {
        if !self.settings.tcp_fallback {
            return self.fail(format!("{reason}, and fallback to TCP is off"));
        }
        self.note_fallback(Some(reason));
        // Unbound keeps its connections, and BIND opens one for each query.
        self.stream(TransportId::Tcp, self.settings.timers == Timers::Unbound, peer, now);
    }

    fn stream(&mut self, transport: TransportId, reuse: bool, peer: &mut Peer, now: Instant) {
        let wait = self.follows_timers().then(|| self.timer(peer, now).stream_wait());
        let nagle = self.settings.is_like_unbound() && self.streamed_first_at.is_none();
        match self.requester.stream_query(&self.query).encode(false) {
            Ok(query) => self.enter(
                Phase::Stream(transport),
                Action::Stream { transport, query: query.into(), reuse, nagle, wait },
            ),
            Err(cause) => self.fail(format!("the query cannot be sent: {cause}")),
        }
    }

    fn finish(&mut self, Outcome { mut answer, used, fallback, mac_key }: Outcome) {
        let header = answer.message.header;
        if header.tc() {
            return self.fail("the answer is truncated even over TCP: it exceeds 65,535 bytes".into());
        }
        if answer.message.question.as_ref() != Some(&self.question) {
            return self.fail(format!("the server answered {} without our question", header.rcode()));
        }
        let compress = answer.is_compressed();
        if cookie::set(&mut answer.message, None)
            && let Ok(bytes) = answer.message.encode(compress)
        {
            answer.bytes = bytes.into();
        }
        self.note_fallback(fallback);
        self.report.ladder = LadderUse::of(&answer.message, &self.settings.catalogue);
        self.report.used = used && !self.restarted && self.report.fallback.is_none();
        self.enter(Phase::Over, Action::Finish(Ok(Answer { message: answer.bytes, mac_key })));
    }

    fn fail(&mut self, cause: String) {
        self.enter(Phase::Over, Action::Finish(Err(cause)));
    }

    /// Datagrams that have not left yet are no longer wanted.
    fn enter(&mut self, phase: Phase, action: Action) {
        self.phase = phase;
        self.actions.clear();
        self.actions.push_back(action);
    }
}
