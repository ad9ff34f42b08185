use std::rc::Rc;

use bytes::Bytes;
use pqdns_crypto::{Secret, ZoneKey};
use pqdns_wire::{Message, Rrsig};

use super::ciphertext::{self, Ciphertext, is_replaceable};
use crate::packet::Packet;
use crate::rrsigs::remade;
use crate::serving::{Reading, Request, Responder, Response};
use crate::{Operation, ServerSettings};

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
        Operation::Decapsulation.count();
        let key = ciphertext.mac_key(hash, &shared_secret, &self.key.owner, query.question.as_ref()?);
        let amended = remade(
            answer,
            |rrsig| is_replaceable(rrsig, &self.key.owner),
            |rrsig, rrset| {
                let rrsig = Rrsig { algorithm: self.key.dnskey.algorithm, key_tag: self.key_tag, ..rrsig };
                let mac = hash.hmac(&key, &rrsig.signing_input(rrset.iter().copied()));
                Operation::Mac.count();
                Some(Rrsig { signature: mac.into(), ..rrsig })
            },
        )?;
        (amended != *answer).then_some(amended)
    }

    fn deliver(&self, first: &Request, answer: &Packet) -> Response {
        self.second.deliver(first, answer)
    }

    fn no_such_fragment(&self, follow_up: &Request) -> Bytes {
        self.second.no_such_fragment(follow_up)
    }
}
