//! One question put to one server, from the first datagram to the whole answer.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use bytes::Bytes;
use pqdns_channel::{Answer, ZoneFacts};
use pqdns_wire::{Message, Question};

use super::flight::Flight;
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
    },
    Finish(Result<Answer, String>),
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
    limit: usize,
    cookies: bool,
    transport: TransportId,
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
        delivery: &Delivery,
        settings: Rc<Settings>,
        mut query: Message,
        zone: ZoneFacts,
        peer: &mut Peer,
        now: Instant,
    ) -> Result<Self, String> {
        let question = query.question.clone().ok_or("the query has no question")?;
        let mut edns = query.edns().map_err(|cause| format!("the query has a {cause}"))?;
        let carrier = delivery.carrier(settings.second_delivery);
        let mut size = delivery.largest_datagram(settings.max_udp_size, settings.second_delivery);
        match &mut edns {
            Some(edns) => {
                edns.udp_size = size;
                if let Some(query_option) = carrier.query_option {
                    let option = query_option(size);
                    edns.options.retain(|(code, _)| *code != option.0);
                    edns.options.push(option);
                }
            }
            None => size = size.min(PLAIN_DATAGRAM_BYTES),
        }
        query.set_edns(edns.as_ref());
        cookie::set(&mut query, None);
        query.header.set_id(rand::random());
        let mut exchange = Self {
            cookies: settings.cookies && edns.is_some(),
            flight: Flight::new(settings.window, size.into(), now),
            settings,
            query,
            question,
            zone,
            limit: size.into(),
            transport: carrier.transport,
            requester: (delivery.requester)(),
            phase: Phase::Datagrams,
            restarted: false,
            actions: VecDeque::new(),
            report: Report::default(),
        };
        // Even a bare truncated reply repeats the query, and adds the server's cookie.
        let cookie_bytes = if exchange.cookies { cookie::MAX_OPTION_BYTES } else { 0 };
        let step = match exchange.call(peer, now, |requester, cx| requester.start(cx)) {
            Step::Wait if uncompressed_len(&exchange.query) + cookie_bytes > exchange.limit => {
                Step::Fallback(format!("the query does not fit {size} bytes"))
            }
            step => step,
        };
        exchange.follow(step, peer, now);
        Ok(exchange)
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
    pub fn deadline(&self, peer: &Peer) -> Option<Instant> {
        self.flight.deadline(&self.settings, peer).filter(|_| self.phase == Phase::Datagrams)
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
                    self.fall_back(reason);
                }
                return Some("BADCOOKIE".into());
            }
        }
        let step = self.call(peer, now, |requester, cx| requester.on_reply(&reply, cx));
        if matches!(step, Step::Ignore) {
            return None;
        }
        let label =
            self.flight.last_answered.take().map_or("reply".into(), |label| format!("reply to {label}"));
        self.follow(step, peer, now);
        Some(label)
    }

    pub fn on_timeout(&mut self, peer: &mut Peer, now: Instant) {
        if self.phase == Phase::Datagrams
            && let Err(reason) = self.flight.expire(&self.settings, peer, now, &mut self.actions)
        {
            // The silence may be a server that no longer does cookies, whose replies we drop.
            peer.forget_server_cookie();
            self.fall_back(reason);
        }
    }

    /// The UDP socket failed, as it does after an ICMP error.
    pub fn on_datagram_error(&mut self, cause: &str) {
        if self.phase == Phase::Datagrams {
            self.fall_back(format!("UDP failed: {cause}"));
        }
    }

    pub fn on_stream(&mut self, answer: Result<Bytes, String>, peer: &mut Peer, now: Instant) {
        let Phase::Stream(transport) = self.phase else { return };
        let name = || format!("{transport:?}").to_uppercase();
        let answer = match answer.map(|bytes| self.response(bytes)) {
            Ok(Some(answer)) => answer,
            Ok(None) => return self.fail(format!("the answer over {} is malformed", name())),
            Err(cause) => return self.fail(format!("{} failed: {cause}", name())),
        };
        let step =
            self.call(peer, now, |requester, cx| requester.on_stream_answer(Outcome::new(answer, true), cx));
        self.follow(step, peer, now);
    }

    fn response(&self, bytes: Bytes) -> Option<Packet> {
        let ours = self.query.header;
        Packet::parse(bytes).ok().filter(|Packet { message: Message { header, .. }, .. }| {
            header.qr() && header.id() == ours.id() && header.opcode() == ours.opcode()
        })
    }

    fn call(
        &mut self,
        peer: &mut Peer,
        now: Instant,
        method: impl FnOnce(&mut dyn Requester, &mut Context) -> Step,
    ) -> Step {
        let Self { query, question, zone, settings, flight, .. } = self;
        let (limit, cookies) = (self.limit, self.cookies);
        let mut cx = Context { query, question, zone, settings, limit, cookies, peer, flight, now };
        method(self.requester.as_mut(), &mut cx)
    }

    fn follow(&mut self, step: Step, peer: &mut Peer, now: Instant) {
        match step {
            Step::Wait | Step::Ignore => {
                let cookie = self.cookies.then_some(&peer.cookie);
                if let Err(reason) = self.flight.launch(cookie, now, &mut self.actions) {
                    self.fall_back(reason);
                }
            }
            Step::Done(outcome) => self.finish(outcome),
            Step::Stream { reuse } => self.stream(self.transport, reuse),
            Step::Fallback(reason) => self.fall_back(reason),
            Step::Restart(delivery, reason) => {
                // Late replies to the earlier attempt must not pass for replies to this one.
                self.query.header.set_id(self.query.header.id() ^ rand::random_range(1..=u16::MAX));
                self.flight = Flight::new(self.settings.window, self.limit, now);
                self.requester = (delivery.requester)();
                (self.phase, self.restarted) = (Phase::Datagrams, true);
                self.note_fallback(reason);
                let step = self.call(peer, now, |requester, cx| requester.start(cx));
                self.follow(step, peer, now);
            }
        }
    }

    /// The first reason is the one that explains the rest.
    fn note_fallback(&mut self, reason: Option<String>) {
        self.report.fallback = self.report.fallback.take().or(reason);
    }

    fn fall_back(&mut self, reason: String) {
        if !self.settings.tcp_fallback {
            return self.fail(format!("{reason}, and fallback to TCP is off"));
        }
        self.note_fallback(Some(reason));
        self.stream(TransportId::Tcp, false);
    }

    fn stream(&mut self, transport: TransportId, reuse: bool) {
        match self.requester.stream_query(&self.query).encode(false) {
            Ok(query) => {
                self.enter(Phase::Stream(transport), Action::Stream { transport, query: query.into(), reuse })
            }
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
