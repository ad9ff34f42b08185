//! A requester and a responder, joined by a queue of datagrams that the input may tamper with.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Instant;

use bytes::Bytes;
use pqdns_channel::{Answer, ZoneFacts};
use pqdns_crypto::ZoneKey;
use pqdns_delivery::{
    Action, Delivery, Effect, Exchange, ExchangeKey, Outgoing, Peer, Server, ServerSettings, Settings, Turn,
};
use pqdns_wire::{Edns, Message};

use crate::answers::Case;

const CLIENT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(192, 0, 2, 9)), 1024);
const STATE_BYTES: usize = 1 << 20;
/// Far above what the most fragments take, each asked for as often as the settings allow.
const MAX_EVENTS: usize = 20_000;

/// What becomes of the next datagram, or what happens before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Pass,
    Lose,
    Delay,
    Duplicate,
    TimeOut,
    /// The data is an offset, and bytes to put there.
    Patch,
    /// The data goes in its place, with the exchange's ID and cookie.
    ReplaceRequest,
    ReplaceReply,
}

pub const MOVES: [Move; 8] = {
    use Move::*;
    [Pass, Lose, Delay, Duplicate, TimeOut, Patch, ReplaceRequest, ReplaceReply]
};

#[derive(Clone)]
enum Event {
    /// Whether it goes to the server.
    Datagram(bool, Bytes),
    Fetched(ExchangeKey, Bytes),
}

pub struct Network {
    pub case: Case,
    pub has_forged: bool,
    /// The first few datagrams, each with whether it went to the server.
    pub sent: Vec<(bool, Bytes)>,
    exchange: Exchange,
    peer: Peer,
    server: Server,
    largest_datagram: usize,
    events: VecDeque<Event>,
    now: Instant,
    result: Option<Result<Answer, String>>,
}

impl Network {
    pub fn new(delivery: &'static Delivery, settings: Settings, kem_key: Rc<ZoneKey>, case: Case) -> Self {
        let zone = ZoneFacts {
            name: case.zone.as_octets().clone(),
            algorithms: vec![case.algorithm.number],
            kem_keys: vec![kem_key.dnskey.rdata()],
        };
        let served = ServerSettings {
            max_udp_size: settings.max_udp_size,
            second_delivery: settings.second_delivery,
            cookies: settings.cookies,
            kem_keys: vec![kem_key],
            state_bytes: STATE_BYTES,
            ..ServerSettings::new(delivery)
        };
        let (mut peer, now) = (Peer::default(), Instant::now());
        let exchange = Exchange::start(
            delivery,
            settings.into(),
            case.query.clone(),
            zone,
            Turn::default(),
            &mut peer,
            now,
        );
        let mut network = Self {
            case,
            has_forged: false,
            sent: Vec::new(),
            exchange: exchange.unwrap(),
            peer,
            server: Server::new(&served).unwrap(),
            largest_datagram: delivery.largest_datagram(served.max_udp_size, served.second_delivery).into(),
            events: VecDeque::new(),
            now,
            result: None,
        };
        network.act();
        network
    }

    pub fn play(&mut self, chosen: Move, data: &[u8]) {
        let Some(event) = self.events.pop_front() else { return };
        match (chosen, event) {
            (Move::Pass, event) => self.happen(event),
            (Move::Delay, event) => self.events.push_back(event),
            (Move::TimeOut, event) => {
                self.events.push_front(event);
                self.time_out();
            }
            (_, event @ Event::Fetched(..)) => {
                self.happen(event);
                self.play(chosen, data);
            }
            (Move::Lose, _) => {}
            (Move::Duplicate, event) => self.events.extend([event.clone(), event]),
            (Move::Patch, Event::Datagram(to_server, genuine)) => {
                let (offset, patch) = data.split_first_chunk().unwrap_or((&[0; 2], &[]));
                let (mut bytes, at) = (genuine.to_vec(), usize::from(u16::from_le_bytes(*offset)));
                let start = at % bytes.len().max(1);
                bytes[start..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = *new);
                self.forge(to_server, bytes);
            }
            (Move::ReplaceRequest | Move::ReplaceReply, Event::Datagram(_, genuine)) => {
                self.forge(chosen == Move::ReplaceRequest, disguised(data, &genuine));
            }
        }
    }

    /// Passes everything on until the exchange has ended and the network is quiet.
    pub fn settle(&mut self) -> Result<Answer, String> {
        for _ in 0..MAX_EVENTS {
            match (self.events.pop_front(), &self.result) {
                (Some(event), _) => self.happen(event),
                (None, None) => assert!(self.time_out(), "the exchange waits, and has no timer"),
                (None, Some(result)) => {
                    assert!(self.server.counters().peak_state_bytes <= STATE_BYTES);
                    return result.clone();
                }
            }
        }
        panic!("the exchange does not end");
    }

    fn forge(&mut self, to_server: bool, bytes: Vec<u8>) {
        self.has_forged = true;
        self.happen(Event::Datagram(to_server, bytes.into()));
    }

    fn time_out(&mut self) -> bool {
        let Some(deadline) = self.exchange.deadline() else { return false };
        self.now = self.now.max(deadline);
        self.exchange.on_timeout(&mut self.peer, self.now);
        self.act();
        true
    }

    fn happen(&mut self, event: Event) {
        let replies: Vec<Outgoing> = match event {
            Event::Datagram(false, bytes) => {
                self.exchange.on_datagram(&bytes, &mut self.peer, self.now);
                return self.act();
            }
            Event::Datagram(true, bytes) => match self.server.on_datagram(CLIENT, &bytes, self.now) {
                Some(Effect::Send(_, replies)) => replies,
                Some(Effect::Fetch(key, query)) => {
                    return self.events.push_front(Event::Fetched(key, self.case.serve(&query)));
                }
                None => return,
            },
            Event::Fetched(key, answer) => {
                let replies = self.server.on_answer(key, Some(answer), self.now);
                replies.into_iter().map(|(_, reply)| reply).collect()
            }
        };
        replies.into_iter().for_each(|reply| self.send(false, reply.bytes));
    }

    fn act(&mut self) {
        while let Some(action) = self.exchange.next_action() {
            match action {
                Action::FailOver { .. } => unreachable!("there is one server"),
                Action::Datagram { bytes, .. } => self.send(true, bytes),
                Action::Finish(result) => assert!(self.result.replace(result).is_none(), "it ended twice"),
                Action::Stream { query, .. } => {
                    let answer = match self.server.on_stream_query(CLIENT, &query) {
                        Ok(query) => {
                            let served = self.case.serve(&query.fetch);
                            Ok(self.server.on_stream_answer(query, Some(served)))
                        }
                        Err(refusal) => refusal.ok_or("closed".into()),
                    };
                    self.exchange.on_stream(answer, &mut self.peer, self.now);
                }
            }
        }
    }

    fn send(&mut self, to_server: bool, bytes: Bytes) {
        // Without EDNS, 512 bytes are allowed whatever the setting.
        assert!(bytes.len() <= self.largest_datagram.max(512), "a datagram has {} bytes", bytes.len());
        if self.sent.len() < 12 {
            self.sent.push((to_server, bytes.clone()));
        }
        self.events.push_back(Event::Datagram(to_server, bytes));
    }
}

/// IDs and cookies are random, so no input could hold the right ones.
fn disguised(forged: &[u8], genuine: &[u8]) -> Vec<u8> {
    let cookie = |bytes| Message::parse(bytes).ok()?.edns().ok()??.option(Edns::COOKIE).cloned();
    let mut bytes = forged.to_vec();
    bytes.iter_mut().zip(genuine).take(2).for_each(|(byte, id)| *byte = *id);
    if let Some(right) = cookie(genuine)
        && let Some(wrong) = cookie(forged)
        && let Some(at) = memchr::memmem::rfind(forged, &wrong)
    {
        bytes[at..at + wrong.len()].iter_mut().zip(right).for_each(|(byte, new)| *byte = new);
    }
    bytes
}
