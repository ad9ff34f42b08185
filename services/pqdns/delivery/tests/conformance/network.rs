//! A requester and a responder, joined by a seeded network in simulated time.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_channel::{Answer, ZoneFacts};
use pqdns_crypto::{Catalogue, Kem, KemKey, Secret, ZoneKey};
use pqdns_delivery::{
    Action, Delivery, Effect, Exchange, ExchangeKey, Outgoing, Peer, Report, Server, ServerSettings,
    Settings, TransportId, Turn,
};
use pqdns_wire::{Message, Name, Question, Rrsig, Rtype};
use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::answers::{Case, name};
use crate::dump;

const BACKEND_DELAY: Duration = Duration::from_micros(50);

#[derive(Debug, Clone, Copy, Default)]
pub struct Path {
    /// One way.
    pub delay: Duration,
    /// Added to the delay, evenly from zero up to this; it reorders.
    pub jitter: Duration,
    pub loss: f64,
    pub duplication: f64,
    /// The chance that junk goes with a datagram.
    pub garbage: f64,
    /// The chance that a datagram has bytes changed. Only DNSSEC can notice that.
    pub corruption: f64,
    /// Of replies.
    pub bits_per_second: Option<u64>,
}

pub struct Lab {
    pub delivery: &'static Delivery,
    pub settings: Settings,
    pub server: Server,
    pub kem_key: Rc<ZoneKey>,
    pub peer: Peer,
    pub path: Path,
    pub now: Instant,
    pub rng: ChaCha8Rng,
    /// Set it when the answer is malformed on purpose, to keep its datagrams from dnspython.
    pub serves_malformed: bool,
    pub client: SocketAddr,
    events: BTreeMap<(Instant, u64), Event>,
    serial: u64,
    link_free_at: Instant,
}

enum Event {
    AtServer(SocketAddr, Bytes),
    AtClient(Bytes),
    Fetched(ExchangeKey, Bytes),
    StreamAnswer(Bytes),
}

#[derive(Default)]
pub struct Run {
    pub result: Option<Result<Answer, String>>,
    pub report: Report,
    /// Datagrams as they were sent, lost or not.
    pub requests: Vec<Bytes>,
    pub replies: Vec<Bytes>,
    pub retransmissions: usize,
    pub elapsed: Duration,
    pub round_trips: usize,
}

pub fn kem(id: &str) -> Kem {
    Catalogue::default().kem(id).unwrap()
}

pub fn kem_key(zone: &Name, kem: Kem) -> Rc<ZoneKey> {
    Rc::new(ZoneKey::new(zone.clone(), 258, Secret::Kem(KemKey::generate(kem).unwrap())))
}

pub fn settings(max_udp_size: u16) -> Settings {
    Settings { max_udp_size, ..Settings::new(Catalogue::default()) }
}

impl Lab {
    /// For the zone `example.`, with default settings and 10 ms each way.
    pub fn of(delivery: &str) -> Self {
        Self::with(delivery, settings(1232))
    }

    pub fn with(delivery: &str, settings: Settings) -> Self {
        Self::new(Delivery::find(delivery).unwrap(), settings, kem_key(&name("example."), kem("ml-kem-512")))
    }

    pub fn new(delivery: &'static Delivery, settings: Settings, kem_key: Rc<ZoneKey>) -> Self {
        settings.check(delivery).unwrap();
        let now = Instant::now();
        let mut lab = Self {
            server: Server::new(&ServerSettings::new(Delivery::DEFAULT)).unwrap(),
            delivery,
            settings,
            kem_key,
            peer: Peer::default(),
            path: Path { delay: Duration::from_millis(10), ..Path::default() },
            now,
            rng: ChaCha8Rng::seed_from_u64(1),
            serves_malformed: false,
            client: "192.0.2.9:1024".parse().unwrap(),
            events: BTreeMap::new(),
            serial: 0,
            link_free_at: now,
        };
        lab.restart_server(|_| {});
        lab
    }

    /// With settings that match the requester's, unless they are changed.
    pub fn restart_server(&mut self, change: impl FnOnce(&mut ServerSettings)) {
        let Settings { max_udp_size, second_delivery, cookies, .. } = self.settings;
        let (kem_keys, default) = (vec![self.kem_key.clone()], ServerSettings::new(self.delivery));
        let mut settings = ServerSettings { max_udp_size, second_delivery, cookies, kem_keys, ..default };
        change(&mut settings);
        self.server = Server::new(&settings).unwrap();
    }

    pub fn start(&mut self, case: &Case) -> Exchange {
        self.start_turn(case, Turn::default())
    }

    pub fn start_turn(&mut self, case: &Case, turn: Turn) -> Exchange {
        let zone = ZoneFacts {
            name: case.zone.as_octets().clone(),
            algorithms: vec![case.algorithm.number],
            kem_keys: vec![self.kem_key.dnskey.rdata()],
        };
        let settings = Rc::new(self.settings.clone());
        Exchange::start(self.delivery, settings, case.query.clone(), zone, turn, &mut self.peer, self.now)
            .unwrap()
    }

    /// Runs one exchange, from a port of its own, until it has ended and the network is quiet.
    pub fn ask(&mut self, case: &Case) -> Run {
        self.client.set_port(self.client.port() + 1);
        let (mut exchange, mut run, started) = (self.start(case), Run::default(), self.now);
        loop {
            while let Some(action) = exchange.next_action() {
                self.act(action, case, &mut run);
                run.elapsed = self.now - started;
            }
            let next = self.events.first_key_value().map(|(&(at, _), _)| at);
            if let Some(deadline) = exchange.deadline().filter(|&due| next.is_none_or(|next| due < next)) {
                self.now = self.now.max(deadline);
                exchange.on_timeout(&mut self.peer, self.now);
                continue;
            }
            let Some(((at, _), event)) = self.events.pop_first() else { break };
            self.now = at;
            match event {
                Event::AtClient(bytes) if run.result.is_some() => drop(exchange.on_spare(&bytes)),
                Event::AtClient(bytes) => drop(exchange.on_datagram(&bytes, &mut self.peer, at)),
                Event::StreamAnswer(bytes) => exchange.on_stream(Ok(bytes), &mut self.peer, at),
                Event::AtServer(client, bytes) => match self.server.on_datagram(client, &bytes, at) {
                    Some(Effect::Send(client, replies)) => {
                        replies.into_iter().for_each(|reply| self.reply(client, reply, &mut run))
                    }
                    Some(Effect::Fetch(key, query)) => {
                        self.after(BACKEND_DELAY, Event::Fetched(key, case.serve(&query)))
                    }
                    None => {}
                },
                Event::Fetched(key, answer) => {
                    for (client, reply) in self.server.on_answer(key, Some(answer), at) {
                        self.reply(client, reply, &mut run);
                    }
                }
            }
        }
        assert!(run.result.is_some(), "the exchange hangs");
        run.report = exchange.report().clone();
        run.round_trips = run.elapsed.div_duration_f64(2 * self.path.delay).round() as usize;
        run
    }

    fn act(&mut self, action: Action, case: &Case, run: &mut Run) {
        match action {
            Action::Finish(result) => assert!(run.result.replace(result).is_none(), "it ended twice"),
            Action::FailOver { .. } => unreachable!("there is one server"),
            Action::Datagram { bytes, repeated, .. } => {
                run.retransmissions += usize::from(repeated);
                self.record(&bytes, &mut run.requests);
                self.transmit(bytes, Duration::ZERO, true);
            }
            // A handshake unless the connection is kept or opens fast, then one round trip whatever the size.
            Action::Stream { transport, query, reuse, .. } => {
                let reuse = reuse || transport == TransportId::TcpFastOpen;
                let query = self.server.on_stream_query(self.client, &query).ok().unwrap();
                let fetched = case.serve(&query.fetch);
                let answer = self.server.on_stream_answer(query, Some(fetched));
                self.after(self.path.delay * if reuse { 2 } else { 4 }, Event::StreamAnswer(answer));
            }
        }
    }

    fn reply(&mut self, client: SocketAddr, Outgoing { bytes, mut delay }: Outgoing, run: &mut Run) {
        if client != self.client {
            return;
        }
        if let Some(rate) = self.path.bits_per_second {
            let on_wire = Duration::from_micros(bytes.len() as u64 * 8_000_000 / rate);
            self.link_free_at = self.link_free_at.max(self.now + delay) + on_wire;
            delay = self.link_free_at - self.now;
        }
        // A reply to junk with another ID travels on as a stray, but is no part of the exchange.
        if run.requests.iter().any(|request| request[..2] == bytes[..2]) {
            self.record(&bytes, &mut run.replies);
        }
        self.transmit(bytes, delay, false);
    }

    fn record(&self, datagram: &Bytes, sent: &mut Vec<Bytes>) {
        sent.push(datagram.clone());
        // An error reply echoes whatever a corrupted request held.
        if self.path.corruption == 0.0 && !self.serves_malformed {
            dump::keep(datagram);
        }
    }

    fn transmit(&mut self, mut bytes: Bytes, held: Duration, to_server: bool) {
        let (Path { delay, jitter, loss, duplication, garbage, corruption, .. }, client) =
            (self.path, self.client);
        let arrival =
            |from, bytes| if to_server { Event::AtServer(from, bytes) } else { Event::AtClient(bytes) };
        if self.rng.random_bool(garbage) {
            let junk = self.junk(&bytes);
            self.after(held + delay, arrival(client, junk));
            // A stranger may send anything, even with the same ID.
            let forged = self.corrupted(&bytes);
            self.after(held + delay, Event::AtServer(SocketAddr::new(client.ip(), 53), forged));
        }
        if self.rng.random_bool(corruption) {
            bytes = self.corrupted(&bytes);
        }
        for _ in 0..1 + usize::from(self.rng.random_bool(duplication)) {
            if !self.rng.random_bool(loss) {
                let late = jitter.mul_f64(self.rng.random());
                self.after(held + delay + late, arrival(client, bytes.clone()));
            }
        }
    }

    fn after(&mut self, wait: Duration, event: Event) {
        self.serial += 1;
        self.events.insert((self.now + wait, self.serial), event);
    }

    /// Mostly near the front, where the structure is.
    fn corrupted(&mut self, genuine: &[u8]) -> Bytes {
        let mut bytes = genuine.to_vec();
        for _ in 0..self.rng.random_range(1..4) {
            let reach = if self.rng.random() { bytes.len() } else { bytes.len().min(120) };
            bytes[self.rng.random_range(2..reach)] ^= 1 << self.rng.random_range(0..8);
        }
        bytes.into()
    }

    /// Something like `genuine` that must not be taken for it.
    fn junk(&mut self, genuine: &[u8]) -> Bytes {
        let mut bytes = genuine.to_vec();
        match self.rng.random_range(0..6) {
            0 => bytes.truncate(self.rng.random_range(0..genuine.len())),
            1 => bytes.resize(genuine.len() + self.rng.random_range(1..5000), 0),
            2 => self.rng.fill_bytes(&mut bytes[3..]),
            3 => bytes[2] ^= 0x80,
            4 => {
                bytes = self.corrupted(genuine).into();
                bytes[0] = bytes[0].wrapping_add(1);
            }
            _ => match Message::parse(genuine) {
                Ok(mut message) if message.header.qr() => {
                    message.question = Some(Question::new(name("other.example."), Rtype::TXT));
                    bytes = message.encode(true).unwrap_or_default();
                }
                _ => bytes.clear(),
            },
        }
        bytes.into()
    }
}

impl Run {
    pub fn answer(&self) -> &Answer {
        self.result.as_ref().unwrap().as_ref().unwrap()
    }

    pub fn failure(&self) -> Option<&str> {
        self.result.as_ref().unwrap().as_ref().err().map(String::as_str)
    }

    pub fn fallback(&self) -> &str {
        self.report.fallback.as_deref().unwrap_or_default()
    }

    /// Ethernet frames, sent and received.
    pub fn frame_bytes(&self) -> (usize, usize) {
        let total = |datagrams: &[Bytes]| datagrams.iter().map(|datagram| datagram.len() + 42).sum();
        (total(&self.requests), total(&self.replies))
    }

    /// Asserts that this is the server's answer, byte for byte. With a MAC key, each of the zone's signatures on
    /// anything but keys must have become the right MAC, unless `macs` says that none may have.
    pub fn assert_answers(&self, case: &Case, macs: bool) {
        let (Answer { message, mac_key }, mut expected) = (self.answer(), case.answer.clone());
        if let Some(key) = mac_key.as_ref().filter(|_| macs) {
            let hash = Catalogue::default().kem_by_number(key.algorithm).unwrap().hash;
            for (section, original) in expected.sections_mut().into_iter().zip(case.answer.sections()) {
                for record in section.iter_mut().filter(|record| record.rtype == Rtype::RRSIG) {
                    let rrsig = Rrsig::parse(&record.rdata).unwrap();
                    if rrsig.signer == case.zone && rrsig.type_covered != Rtype::DNSKEY {
                        let mut mac = Rrsig { algorithm: key.algorithm, key_tag: key.key_tag, ..rrsig };
                        let rrset = original
                            .iter()
                            .filter(|it| it.owner == record.owner && it.rtype == mac.type_covered);
                        mac.signature = hash.hmac(&key.key, &mac.signing_input(rrset)).into();
                        record.rdata = mac.rdata();
                    }
                }
            }
        }
        assert!(message[2..] == expected.encode(case.compress).unwrap()[2..], "this is another answer");
    }
}
