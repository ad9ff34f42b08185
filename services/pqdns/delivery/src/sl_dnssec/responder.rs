use std::collections::HashMap;
use std::rc::Rc;

use bytes::Bytes;
use pqdns_crypto::{Secret, ZoneKey};
use pqdns_wire::{Message, Name, Rrsig};

use super::ciphertext::{self, Ciphertext, is_replaceable};
use crate::packet::Packet;
use crate::rrsigs::remade;
use crate::serving::{Reading, Request, Responder, Response};
use crate::{Operation, ServerSettings};

pub(crate) struct Authenticator {
    /// By key tag and algorithm, which is all that a ciphertext says of its key.
    keys: HashMap<(u16, u8), Vec<Rc<ZoneKey>>>,
    second: Box<dyn Responder>,
}

impl Authenticator {
    pub fn new(settings: &ServerSettings) -> Self {
        let mut keys = HashMap::<_, Vec<_>>::new();
        for key in &settings.kem_keys {
            keys.entry((key.dnskey.tag(), key.dnskey.algorithm)).or_default().push(key.clone());
        }
        Self { keys, second: (settings.second_delivery.responder)(settings) }
    }

    /// Among 300 zones, two keys share a tag about every other time. The zone closest above the name then decides.
    fn key_for(&self, ciphertext: &Ciphertext, name: &Name) -> Option<&ZoneKey> {
        let keys = self.keys.get(&(ciphertext.key_tag, ciphertext.algorithm))?;
        keys.iter().map(Rc::as_ref).max_by_key(|key| (name.ends_with(&key.owner), key.owner.label_count()))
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
        let ciphertext = Ciphertext::find(query).filter(|found| found.count == 1)?;
        let question = query.question.as_ref()?;
        let ZoneKey { owner, secret, .. } = self.key_for(&ciphertext, &question.name)?;
        let Secret::Kem(secret) = secret else { return None };
        let (hash, shared_secret) = (secret.kem().hash, secret.decapsulate(&ciphertext.data).ok()?);
        Operation::Decapsulation.count();
        let key = ciphertext.mac_key(hash, &shared_secret, owner, question);
        let amended = remade(
            answer,
            |rrsig| is_replaceable(rrsig, owner),
            |rrsig, rrset| {
                let rrsig = Rrsig { algorithm: ciphertext.algorithm, key_tag: ciphertext.key_tag, ..rrsig };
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

    fn without_snapshot(&self, follow_up: &Request, to_first: &Bytes, refusal: Bytes) -> Option<Bytes> {
        self.second.without_snapshot(follow_up, to_first, refusal)
    }
}
