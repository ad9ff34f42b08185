use std::collections::HashMap;
use std::rc::Rc;

use bytes::Bytes;
use pqdns_crypto::{Secret, ZoneKey};
use pqdns_wire::{Message, Record, Rrsig, Rtype};

use super::ciphertext::{self, Ciphertext, is_replaceable};
use crate::ServerSettings;
use crate::packet::Packet;
use crate::serving::{Reading, Request, Responder, Response};

pub(crate) struct Authenticator {
    key: Rc<ZoneKey>,
    key_tag: u16,
    second: Box<dyn Responder>,
}

impl Authenticator {
    pub fn new(settings: &ServerSettings) -> Self {
        let key = settings.kem_key.clone().expect("checked settings hold a KEM key");
        Self { key_tag: key.dnskey.tag(), key, second: (settings.second_delivery.responder)(settings) }
    }

    fn with_macs(&self, section: &[Record], mac: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Option<Vec<Record>> {
        let mut rrsets = HashMap::<_, Vec<&Record>>::new();
        for record in section {
            rrsets.entry((&record.owner, record.rtype, record.class)).or_default().push(record);
        }
        let replace = |record: &Record| {
            let rrsig = (record.rtype == Rtype::RRSIG).then(|| Rrsig::parse(&record.rdata).ok()).flatten();
            let rrsig = rrsig.filter(|rrsig| is_replaceable(rrsig, &self.key.owner));
            // An answer to a query for type RRSIG lacks the RRsets, so there is nothing to compute a MAC over.
            let rrset = rrsig
                .as_ref()
                .and_then(|rrsig| rrsets.get(&(&record.owner, rrsig.type_covered, record.class)));
            let (Some(rrsig), Some(rrset)) = (rrsig, rrset) else { return Some(record.clone()) };
            let mut rrsig = Rrsig { algorithm: self.key.dnskey.algorithm, key_tag: self.key_tag, ..rrsig };
            rrsig.signature = mac(&rrsig.signing_input(rrset.iter().copied()))?.into();
            Some(Record { rdata: rrsig.rdata(), ..record.clone() })
        };
        section.iter().map(replace).collect()
    }
}

impl Responder for Authenticator {
    fn read(&self, request: &Message) -> Reading {
        match Ciphertext::find(request) {
            None => self.second.read(request),
            Some(Ciphertext { count: 1, .. }) => Reading::First,
            Some(Ciphertext { index, count, data, .. }) => Reading::Part { index, count, data },
        }
    }

    fn follow_ups_name_the_question(&self) -> bool {
        self.second.follow_ups_name_the_question()
    }

    fn join(&self, part: Message, data: Bytes) -> Message {
        match (Ciphertext::find(&part), ciphertext::strip(&part)) {
            (Some(found), Some(plain)) => Ciphertext { index: 0, count: 1, data, ..found }.added_to(&plain),
            _ => part,
        }
    }

    fn amend_query(&self, query: &Message) -> Option<Message> {
        ciphertext::strip(query)
    }

    /// A ciphertext for some other key leaves the signatures in place, so that the answer still validates.
    fn amend_answer(&self, query: &Message, answer: &Message) -> Option<Message> {
        let Secret::Kem(secret) = &self.key.secret else { return None };
        let ours = (self.key_tag, self.key.dnskey.algorithm, 1);
        let ciphertext =
            Ciphertext::find(query).filter(|found| (found.key_tag, found.algorithm, found.count) == ours)?;
        let (hash, shared_secret) = (secret.kem().hash, secret.decapsulate(&ciphertext.data).ok()?);
        let key = ciphertext.mac_key(hash, &shared_secret, &self.key.owner, query.question.as_ref()?)?;
        let mut amended = answer.clone();
        for section in amended.sections_mut() {
            *section = self.with_macs(section, |input| hash.hmac(&key, input).ok())?;
        }
        (amended != *answer).then_some(amended)
    }

    fn deliver(&self, first: &Request, answer: &Packet) -> Response {
        self.second.deliver(first, answer)
    }

    fn no_such_fragment(&self, follow_up: &Request) -> Bytes {
        self.second.no_such_fragment(follow_up)
    }
}
