//! Puts one question to a zone's servers, one after another, until a response is of use.

pub mod ladders;

use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::Instant;

use pqdns_channel::{Answer, Ask, Call, Failure, Reply, ZoneFacts};
use pqdns_crypto::mtl::{Tag, sig_tag};
use pqdns_wire::{Edns, Message, Name, Question, Rtype, ToName, show_name};

use crate::engine::{QueryFlags, Resolver};
use crate::fault::{Code, Fault, Result};
use crate::keys::ZoneKeys;
use crate::limits;
use crate::reader::Reader;
use crate::response::{Response, unusable};
use crate::verify::Verifier;
use crate::work::Work;
use crate::zone::{Preferred, Zone};

/// The sidecar puts its own in.
const EDNS_SIZE: u16 = 1232;

pub struct Fetch<'a> {
    resolver: &'a Resolver,
    work: &'a Work,
    zone: &'a Zone,
    keys: Option<&'a ZoneKeys>,
    question: Question,
    offers_kem: bool,
    dnssec_ok: bool,
    /// Each with the time until which it is the server's.
    addresses: VecDeque<(IpAddr, Instant)>,
    lookups: VecDeque<(&'a Name, Rtype)>,
    tried: Vec<(IpAddr, Instant)>,
    outside: usize,
    /// Whether the first address is asked without the others.
    is_alone: bool,
    worst: Option<Fault>,
}

impl<'a> Fetch<'a> {
    /// With no `keys`, responses are read without validation.
    pub fn new(
        resolver: &'a Resolver,
        work: &'a Work,
        zone: &'a Zone,
        keys: Option<&'a ZoneKeys>,
        question: &Question,
    ) -> Self {
        let preferred = zone.preferred.get().filter(|server| server.until > resolver.clock.now());
        let glue = zone.servers.addresses.iter().map(|&address| (address, zone.expires));
        let lookups = |rtype| zone.servers.glueless.iter().map(move |name| (name, rtype));
        Self {
            resolver,
            work,
            zone,
            keys,
            // In lower case, so that one client's spelling does not reach another through the cache.
            question: Question::new(question.name.to_canonical_name(), question.rtype),
            offers_kem: false,
            dnssec_ok: true,
            is_alone: preferred.is_some_and(|server| server.is_alone),
            addresses: preferred
                .map(|server| (server.address, server.until))
                .into_iter()
                .chain(glue)
                .collect(),
            lookups: lookups(Rtype::A).chain(lookups(Rtype::AAAA)).collect(),
            tried: Vec::new(),
            outside: 0,
            worst: None,
        }
    }

    /// Offers the zone's KEM keys and lists its ladders, unless the answer may hold keys or is to hold signatures.
    pub fn allowing_macs(self, allowed: bool) -> Self {
        let signatures_only = matches!(self.question.rtype, Rtype::DNSKEY | Rtype::RRSIG | Rtype::ANY);
        Self { offers_kem: allowed && !signatures_only, ..self }
    }

    /// For data that a digest vouches for.
    pub fn without_signatures(self) -> Self {
        Self { dnssec_ok: false, ..self }
    }

    /// The first response that `read` takes.
    pub async fn settle<T>(mut self, read: impl Fn(&Response, Reader) -> Result<T>) -> Result<T> {
        loop {
            let response = self.next().await?;
            match read(&response, self.reader(&response)) {
                Ok(value) => {
                    self.accept();
                    return Ok(value);
                }
                Err(fault) => self.reject(fault),
            }
        }
    }

    /// Another server's response or, when there is none left, the most telling fault.
    pub async fn next(&mut self) -> Result<Response> {
        while self.tried.len() - self.outside < limits::SERVER_ATTEMPTS
            && let Some((server, until)) = self.next_address().await
        {
            if let Err(fault) = self.work.spend_ask() {
                self.note(fault);
                break;
            }
            let (server, reply) = self.ask_any(server, until).await?;
            let fault = match reply {
                Reply::Answer(answer) => match self.parse(answer, &self.question, server) {
                    Ok(response) => match self.gather_ladders(&response).await {
                        Ok(()) => return Ok(response),
                        Err(fault) => fault.about("getting the zone's ladder").during_validation(),
                    },
                    Err(fault) => fault,
                },
                Reply::Failure(Failure::OutsideAddressBook) => {
                    self.outside += 1;
                    self.work.refund_ask();
                    continue;
                }
                Reply::Failure(Failure::NoAnswer(why)) => Fault::new(Code::NetworkError, why),
                Reply::ResetDone | Reply::Body(_) | Reply::FromOther(..) => {
                    Fault::new(Code::Other, "the sidecar replied to another call")
                }
            };
            self.reject(fault);
        }
        let zone = show_name(&self.zone.name);
        Err(self.worst.take().unwrap_or_else(|| match self.outside {
            0 => unusable(format!("no name server of {zone} has an address")),
            count => {
                unusable(format!("every name server address of {zone} ({count}) is outside the testbed"))
            }
        }))
    }

    /// The sidecar chooses among this server and the others that are left. The one that it ends on counts as tried.
    async fn ask_any(&mut self, server: IpAddr, until: Instant) -> Result<(IpAddr, Reply)> {
        let is_left =
            |address: &IpAddr| *address != server && self.tried.iter().all(|(tried, _)| tried != address);
        let others = self.addresses.iter().map(|(address, _)| *address).filter(is_left);
        let others = if self.is_alone && self.tried.is_empty() { Vec::new() } else { others.collect() };
        let ask = Ask { others, ..self.ask(server, &self.question, &self.tags())? };
        let (chosen, reply) = match self.resolver.upstream.call(Call::Ask(ask)).await {
            Reply::FromOther(other, result) => {
                self.addresses.push_front((server, until));
                let known = self.addresses.iter().copied().find(|(address, _)| *address == other);
                (known.unwrap_or((server, until)), result.map_or_else(Reply::Failure, Reply::Answer))
            }
            reply => ((server, until), reply),
        };
        self.tried.push(chosen);
        Ok((chosen.0, reply))
    }

    fn parse(&self, answer: Answer, question: &Question, server: IpAddr) -> Result<Response> {
        Response::parse(answer, question, &self.zone.name, server, self.resolver.clock.now())
    }

    pub fn reader<'r>(&'r self, response: &'r Response) -> Reader<'r> {
        let catalogue = &self.resolver.catalogue;
        let verifier = self.keys.map(|keys| {
            let mac = response.mac_key.as_ref().filter(|_| self.offers_kem).and_then(|mac| {
                keys.kem_keys(catalogue)
                    .find(|key| (key.dnskey.algorithm, key.tag) == (mac.algorithm, mac.key_tag))?;
                Some((mac, catalogue.kem_by_number(mac.algorithm)?.hash))
            });
            let now = self.resolver.clock.unix_seconds();
            let post_quantum_only = keys.post_quantum_only;
            Verifier { zone: &self.zone.name, keys: &keys.keys, mac, post_quantum_only, work: self.work, now }
        });
        Reader::new(response, self.zone, catalogue, verifier)
    }

    /// The last response was of use, so its server is remembered.
    pub fn accept(&self) {
        let is_alone = self.is_alone || self.tried.len() - self.outside > 1;
        self.zone.preferred.set(self.tried.last().map(|&(address, until)| Preferred {
            address,
            until,
            is_alone,
        }));
    }

    pub fn reject(&mut self, fault: Fault) {
        match self.tried.last() {
            Some((server, _)) if !fault.in_validation => {
                let Question { name, rtype, .. } = &self.question;
                self.note(fault.about(format_args!("asking {server} for {} {rtype}", show_name(name))));
            }
            _ => self.note(fault),
        }
    }

    /// Bogus data is a finding. Short of that, a private fault must survive, lest the failure be shared.
    fn note(&mut self, fault: Fault) {
        let rank = |fault: &Fault| (fault.is_bogus(), fault.private, fault.in_validation);
        if self.worst.as_ref().is_none_or(|worst| rank(&fault) > rank(worst)) {
            self.worst = Some(fault);
        }
    }

    fn ask(&self, server: IpAddr, question: &Question, tags: &[Tag]) -> Result<Ask> {
        let (mut query, mut edns) =
            (Message::query(0, question.clone()), Edns::new(EDNS_SIZE, self.dnssec_ok));
        sig_tag::add(&mut edns, tags);
        query.set_edns(Some(&edns));
        let query = query.encode(false).map_err(|cause| Fault::new(Code::Other, cause.to_string()))?;
        let mut algorithms: Vec<u8> = match self.keys.filter(|_| question.rtype != Rtype::DNSKEY) {
            Some(keys) => keys.data_algorithms().collect(),
            None => self.zone.ds.iter().map(|ds| ds.algorithm).collect(),
        };
        algorithms.sort_unstable();
        algorithms.dedup();
        let kem_keys = self
            .keys
            .filter(|_| self.offers_kem && *question == self.question)
            .map(|keys| keys.kem_rdata(&self.resolver.catalogue));
        let name = self.zone.name.as_slice().to_ascii_lowercase().into();
        let zone = ZoneFacts { name, algorithms, kem_keys: kem_keys.unwrap_or_default() };
        Ok(Ask { cause: self.work.cause.clone(), server, others: Vec::new(), query: query.into(), zone })
    }

    /// Servers without glue are looked up only once every known address has failed.
    async fn next_address(&mut self) -> Option<(IpAddr, Instant)> {
        loop {
            while let Some(next) = self.addresses.pop_front() {
                if self.tried.iter().all(|(tried, _)| *tried != next.0) {
                    return Some(next);
                }
            }
            let (name, rtype) = self.lookups.pop_front()?;
            if let Err(fault) = self.look_up(name, rtype).await {
                self.lookups.retain(|(other, _)| *other != name);
                let reason = format!("name server {}: {}", show_name(name), fault.reason);
                self.note(Fault { private: fault.private, ..unusable(reason) });
            }
        }
    }

    async fn look_up(&mut self, name: &Name, rtype: Rtype) -> Result<()> {
        let depth = self.work.depth.get();
        if depth >= limits::DEPTH {
            return Err(Fault::over_budget(limits::DEPTH, "nested look-ups of name servers"));
        }
        // An address is as good as glue, which is never signed: what its server says is validated.
        let flags = QueryFlags { signatures: false, unchecked: true };
        self.work.depth.set(depth + 1);
        let answer = self.resolver.follow(self.work, Question::new(name.clone(), rtype), flags).await;
        self.work.depth.set(depth);
        if let Some(last) = answer?.0.last() {
            let found = last.answer.iter().flat_map(|set| set.addresses());
            self.addresses.extend(found.take(limits::GLUE_ADDRESSES).map(|address| (address, last.expires)));
        }
        Ok(())
    }
}
