//! A name server's answers, made into compact denials.

use pqdns_crypto::{Catalogue, ZoneKey};
use pqdns_delivery::OnlineKeys;
use pqdns_wire::{Bytes, Message, Rrsig, Rtype};

use crate::answers::name;
use crate::{Parser, messages, scratch};

pub const COMPACT: Parser = Parser { name: "compact", seeds, check };

fn key() -> ZoneKey {
    let keys = scratch::keys(&name("example."), "ed25519", None);
    ZoneKey::load(keys.keys()[0].private_file.as_ref().unwrap(), &Catalogue::default()).unwrap()
}

thread_local! {
    static KEYS: OnlineKeys = OnlineKeys::new(Vec::new(), vec![key()]).unwrap();
}

fn seeds() -> Vec<Vec<u8>> {
    let key_tag = key().dnskey.tag();
    let ours = |mut answer: Message| {
        for record in
            answer.sections_mut().into_iter().flatten().filter(|record| record.rtype == Rtype::RRSIG)
        {
            record.rdata = Rrsig { key_tag, ..Rrsig::parse(&record.rdata).unwrap() }.rdata();
        }
        answer.encode(true).unwrap()
    };
    messages::cases("ed25519").map(|case| ours(case.answer)).collect()
}

fn check(bytes: &[u8]) -> bool {
    let signed = KEYS.with(|keys| keys.sign(&keys.read(Bytes::copy_from_slice(bytes))?, 0));
    let Some(signed) = signed else { return false };
    assert_eq!(Message::parse(&signed).unwrap().question, Message::parse(bytes).unwrap().question);
    true
}
