//! All exchanges of one server sidecar: from a client's query to the name server and back.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Instant;

use bytes::Bytes;
use pqdns_wire::{Message, Question, Rcode};
use serde::Serialize;

use super::gate::{Admitted, Gate, cookie_refusal, with_cookie};
use super::store::{Budget, Store};
use super::{Outgoing, Reading, Request, Responder, Response, Snapshot};
use crate::packet::{Packet, weight};
use crate::{Cryptography, MAX_QUERY_BYTES, ServerSettings, SettingError, TransportId};

const STATE_FULL: &str = "the server sidecar's state is full";
const ID_IN_USE: &str = "this port and ID belong to another exchange";
const NO_COOKIE: &str = "fragments need a DNS cookie";
const NO_BACKEND: &str = "the name server behind the sidecar gave no answer";

/// Names one exchange.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ExchangeKey {
    client: SocketAddr,
    id: u16,
    question: Option<Question>,
}

#[derive(Debug)]
pub enum Effect {
    Send(SocketAddr, Vec<Outgoing>),
    /// Ask the name server over TCP. [`Server::on_answer`] must follow, whatever comes of it.
    Fetch(ExchangeKey, Bytes),
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ServerCounters {
    pub datagrams: u64,
    pub tcp_queries: u64,
    /// Malformed, oversized or no query: given no reply.
    pub dropped: u64,
    /// Given an error, or sent to TCP, by the sidecar itself.
    pub refused: u64,
    pub snapshots: u64,
    pub backend_failures: u64,
    pub peak_state_bytes: usize,
}

/// A query that came over TCP.
pub struct StreamQuery {
    request: Request,
    /// What to ask the name server.
    pub fetch: Bytes,
}

struct Fetching {
    first: Request,
    /// False while only follow-ups have come.
    first_arrived: bool,
    follow_ups: Vec<Request>,
    bytes: usize,
}

struct Kept {
    query: Message,
    snapshot: Box<dyn Snapshot>,
}

pub struct Server {
    pub transport: TransportId,
    pub certificate: Cryptography,
    responder: Box<dyn Responder>,
    gate: Gate,
    budget: Budget,
    fetching: HashMap<ExchangeKey, Fetching>,
    kept: Store<ExchangeKey, Kept>,
    parts: Store<ExchangeKey, Vec<Option<Vec<u8>>>>,
    counters: ServerCounters,
}

impl Server {
    pub fn new(settings: &ServerSettings) -> Result<Self, SettingError> {
        settings.check()?;
        Ok(Self {
            transport: settings.delivery.carrier(settings.second_delivery).transport,
            certificate: settings.certificate,
            responder: (settings.delivery.responder)(settings),
            gate: Gate::new(settings),
            budget: Budget::new(settings.state_bytes),
            fetching: HashMap::new(),
            kept: Store::new(),
            parts: Store::new(),
            counters: ServerCounters::default(),
        })
    }

    pub fn counters(&self) -> ServerCounters {
        ServerCounters { peak_state_bytes: self.budget.peak, ..self.counters.clone() }
    }

    /// Frees what has outlived its time.
    pub fn expire(&mut self, now: Instant) {
        self.kept.expire(&mut self.budget, now);
        self.parts.expire(&mut self.budget, now);
    }

    pub fn on_datagram(&mut self, client: SocketAddr, bytes: &[u8], now: Instant) -> Option<Effect> {
        self.counters.datagrams += 1;
        self.expire(now);
        let Admitted { mut request, verbatim } = match self.admit(client, bytes) {
            Ok(admitted) => admitted,
            Err(reply) => return reply.map(|reply| Effect::Send(client, vec![reply.into()])),
        };
        match self.responder.read(&request.message) {
            Reading::First => self.first(client, request, verbatim),
            Reading::FollowUp(_) if self.lacks_cookie(&request) => {
                self.refuse(client, cookie_refusal(&request))
            }
            Reading::FollowUp(first) => self.follow_up(client, request, first, now),
            Reading::Part { index, count, data } => {
                let (id, question) = (request.message.header.id(), request.message.question.clone());
                let key = ExchangeKey { client, id, question };
                let held = self.parts.remove(&key, &mut self.budget).filter(|parts| parts.len() == count);
                let mut parts = held.unwrap_or_else(|| vec![None; count]);
                parts[index] = Some(data.to_vec());
                if parts.iter().all(Option::is_some) {
                    request.message =
                        self.responder.join(request.message, parts.into_iter().flatten().flatten().collect());
                    return self.first(client, request, None);
                }
                let bytes = size_of_val(&parts[..]) + parts.iter().flatten().map(Vec::len).sum::<usize>();
                let stored = self.parts.insert(key, parts, bytes, &mut self.budget, now);
                if stored { None } else { self.send_to_tcp(client, &request, STATE_FULL) }
            }
        }
    }

    /// The name server's answer, with the ID of the fetch, or `None` if there is none. Returns what to send.
    pub fn on_answer(
        &mut self,
        key: ExchangeKey,
        answer: Option<Bytes>,
        now: Instant,
    ) -> Vec<(SocketAddr, Outgoing)> {
        let Some(Fetching { first, first_arrived, follow_ups, bytes }) = self.fetching.remove(&key) else {
            return Vec::new();
        };
        self.budget.give_back(bytes);
        let client = key.client;
        let error = |request: &Request, rcode, reason| request.fit(request.reply(rcode), reason);
        let Some(answer) = self.whole_answer(&first, answer) else {
            let waiting = first_arrived.then_some(&first).into_iter().chain(&follow_ups);
            return waiting
                .map(|request| (client, error(request, Rcode::SERVFAIL, Some(NO_BACKEND)).into()))
                .collect();
        };
        let header = answer.message.header;
        let unkept = |responder: &dyn Responder,
                      to_first: Vec<Outgoing>,
                      refusal: &dyn Fn(&Request) -> Bytes| {
            let reply = |request| responder.without_snapshot(request, &to_first[0].bytes, refusal(request));
            let to_follow_ups = follow_ups.iter().filter_map(reply).collect();
            (to_first, to_follow_ups)
        };
        // Not `no_such_fragment`, which would claim that the answer ends there.
        let truncated = |responder: &dyn Responder, reason| {
            let to_first = vec![first.truncation_of(header, reason).into()];
            unkept(responder, to_first, &|request| error(request, Rcode::REFUSED, None))
        };
        let (to_first, to_follow_ups): (Vec<Outgoing>, Vec<Bytes>) = match self.deliver(&first, answer) {
            Response::Truncate(reason) => truncated(self.responder.as_ref(), reason),
            Response::Datagrams(datagrams) => unkept(self.responder.as_ref(), datagrams, &|request| {
                self.responder.no_such_fragment(request)
            }),
            Response::Snapshot(snapshot) => {
                let bytes = snapshot.weight() + weight(&first.message);
                let (opening, kept) =
                    (opening(snapshot.as_ref()), Kept { query: first.message.clone(), snapshot });
                if self.kept.insert(key.clone(), kept, bytes, &mut self.budget, now) {
                    self.counters.snapshots += 1;
                    (opening, follow_ups.iter().filter_map(|request| self.serve(&key, request)).collect())
                } else {
                    self.counters.refused += 1;
                    truncated(self.responder.as_ref(), Some(STATE_FULL))
                }
            }
        };
        let replies =
            to_first.into_iter().filter(|_| first_arrived).chain(to_follow_ups.into_iter().map(Into::into));
        replies.map(|reply| (client, reply)).collect()
    }

    /// `Err` holds the reply to send instead, if any.
    pub fn on_stream_query(
        &mut self,
        client: SocketAddr,
        bytes: &[u8],
    ) -> Result<StreamQuery, Option<Bytes>> {
        self.counters.tcp_queries += 1;
        let Admitted { request, verbatim, .. } = self.admit(client, bytes)?;
        let fetch = self.backend_query(&request, verbatim).ok_or(None)?;
        Ok(StreamQuery { request, fetch })
    }

    pub fn on_stream_answer(
        &mut self,
        StreamQuery { request, .. }: StreamQuery,
        answer: Option<Bytes>,
    ) -> Bytes {
        match self.whole_answer(&request, answer) {
            Some(answer) => with_cookie(&request, &answer).unwrap_or(answer).bytes,
            None => request.fit(request.reply(Rcode::SERVFAIL), Some(NO_BACKEND)),
        }
    }

    fn admit(&mut self, client: SocketAddr, bytes: &[u8]) -> Result<Admitted, Option<Bytes>> {
        self.gate.admit(client, bytes).inspect_err(|reply| match reply {
            Some(_) => self.counters.refused += 1,
            None => self.counters.dropped += 1,
        })
    }

    fn lacks_cookie(&self, request: &Request) -> bool {
        self.gate.needs_cookies() && !request.has_valid_cookie
    }

    fn key(&self, client: SocketAddr, first: &Message) -> ExchangeKey {
        let question = first.question.clone().filter(|_| self.responder.follow_ups_name_the_question());
        ExchangeKey { client, id: first.header.id(), question }
    }

    fn first(&mut self, client: SocketAddr, request: Request, verbatim: Option<Bytes>) -> Option<Effect> {
        let key = self.key(client, &request.message);
        let lacks_cookie = self.lacks_cookie(&request);
        match (self.kept.get(&key), self.fetching.get_mut(&key)) {
            (None, None) => self.fetch(key, request, None, verbatim),
            (Some(kept), _) if kept.query == request.message => {
                if lacks_cookie && !kept.snapshot.unasked().is_empty() {
                    return self.refuse(client, cookie_refusal(&request));
                }
                Some(Effect::Send(client, opening(kept.snapshot.as_ref())))
            }
            (_, Some(fetching)) if fetching.first.message == request.message => {
                fetching.first_arrived = true;
                None
            }
            _ => self.send_to_tcp(client, &request, ID_IN_USE),
        }
    }

    fn follow_up(
        &mut self,
        client: SocketAddr,
        request: Request,
        first: Option<Message>,
        now: Instant,
    ) -> Option<Effect> {
        let key = self.key(client, first.as_ref().unwrap_or(&request.message));
        if let Some(fetching) = self.fetching.get_mut(&key) {
            let bytes = weight(&request.message);
            if !self.budget.take(bytes) {
                // With TC, so that it cannot be taken for the name server's answer.
                return self.refuse(client, request.fit(request.truncated(Rcode::REFUSED), None));
            }
            fetching.bytes += bytes;
            fetching.follow_ups.push(request);
            return None;
        }
        match first {
            Some(message) if self.kept.get(&key).is_none() => {
                self.fetch(key, Request { message, ..request.clone() }, Some(request), None)
            }
            _ => {
                self.kept.refresh(&key, now);
                Some(Effect::Send(client, vec![self.serve(&key, &request)?.into()]))
            }
        }
    }

    fn serve(&mut self, key: &ExchangeKey, follow_up: &Request) -> Option<Bytes> {
        let snapshot = self.kept.get(key).map(|kept| &kept.snapshot);
        if snapshot.is_some_and(|snapshot| snapshot.is_void(follow_up)) {
            return None;
        }
        snapshot.and_then(|snapshot| snapshot.follow_up(follow_up)).or_else(|| {
            self.counters.refused += 1;
            Some(self.responder.no_such_fragment(follow_up))
        })
    }

    /// `early` is the follow-up that overtook `first`, if one did.
    fn fetch(
        &mut self,
        key: ExchangeKey,
        first: Request,
        early: Option<Request>,
        verbatim: Option<Bytes>,
    ) -> Option<Effect> {
        let query = self.backend_query(&first, verbatim)?;
        let bytes = weight(&first.message) + early.as_ref().map_or(0, |early| weight(&early.message));
        if !self.budget.take(bytes) {
            return self.send_to_tcp(key.client, early.as_ref().unwrap_or(&first), STATE_FULL);
        }
        let fetching =
            Fetching { first, first_arrived: early.is_none(), follow_ups: Vec::from_iter(early), bytes };
        self.fetching.insert(key.clone(), fetching);
        Some(Effect::Fetch(key, query))
    }

    fn backend_query(&mut self, request: &Request, verbatim: Option<Bytes>) -> Option<Bytes> {
        let encoded = match (self.responder.amend_query(&request.message), verbatim) {
            (None, Some(verbatim)) => return Some(verbatim),
            (amended, _) => amended.as_ref().unwrap_or(&request.message).encode(false),
        };
        let query = encoded.ok().filter(|query| query.len() <= MAX_QUERY_BYTES);
        self.counters.dropped += u64::from(query.is_none());
        query.map(Into::into)
    }

    fn whole_answer(&mut self, request: &Request, answer: Option<Bytes>) -> Option<Packet> {
        let asked = &request.message.question;
        let answer = answer.and_then(|bytes| Packet::parse(bytes).ok());
        // An error may come without the question.
        let answer =
            answer.filter(|answer| answer.message.question.is_none() || answer.message.question == *asked);
        let answer =
            answer.and_then(|answer| match self.responder.amend_answer(&request.message, &answer.message) {
                Some(amended) => Packet::encode(amended, answer.is_compressed()).ok(),
                None => Some(answer),
            });
        self.counters.backend_failures += u64::from(answer.is_none());
        answer
    }

    fn deliver(&self, first: &Request, mut answer: Packet) -> Response {
        if answer.message.header.tc() {
            return Response::Truncate(Some("the answer exceeds 65,535 bytes"));
        }
        if first.cookie().is_some() {
            let Some(with_cookie) = with_cookie(first, &answer) else {
                return Response::Truncate(Some("the answer has no room for a cookie"));
            };
            answer = with_cookie;
        }
        match self.responder.deliver(first, &answer) {
            Response::Snapshot(_) if self.gate.needs_cookies() && first.cookie().is_none() => {
                Response::Truncate(Some(NO_COOKIE))
            }
            // Like follow-ups, further responses go only to an address that has proved itself.
            Response::Snapshot(snapshot) if self.lacks_cookie(first) && !snapshot.unasked().is_empty() => {
                Response::Datagrams(vec![cookie_refusal(first).into()])
            }
            response => response,
        }
    }

    fn send_to_tcp(&mut self, client: SocketAddr, request: &Request, reason: &str) -> Option<Effect> {
        self.refuse(client, request.fit(request.truncated(Rcode::NOERROR), Some(reason)))
    }

    fn refuse(&mut self, client: SocketAddr, reply: Bytes) -> Option<Effect> {
        self.counters.refused += 1;
        Some(Effect::Send(client, vec![reply.into()]))
    }
}

/// All that a first query brings.
fn opening(snapshot: &dyn Snapshot) -> Vec<Outgoing> {
    [snapshot.first()].into_iter().chain(snapshot.unasked().iter().cloned()).map(Into::into).collect()
}
