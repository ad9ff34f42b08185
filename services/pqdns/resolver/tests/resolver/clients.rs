//! What clients send, and the form of what they get.

use pqdns_resolver::Transport::{Tcp, Udp};
use pqdns_wire::{Class, Edns, Message, Opcode, Rcode, Record, Rtype};

use crate::authority::{TTL, name};
use crate::world::*;

fn www() -> Message {
    query("www.example.test", Rtype::A)
}

fn types(records: &[Record]) -> Vec<Rtype> {
    records.iter().map(|record| record.rtype).collect()
}

#[tokio::test]
async fn ad_is_set_only_for_a_client_that_set_ad_or_do() {
    let (world, mut plain) = (World::new(), www());
    plain.header.set_ad(false);
    assert!(!world.send(&plain, Udp).await.header.ad());
    assert!(world.send(&www(), Udp).await.header.ad());
    assert!(world.send(&with_do(plain), Udp).await.header.ad());
}

#[tokio::test]
async fn signatures_and_proofs_go_only_to_a_client_that_set_do() {
    let (world, plain) = (World::new(), query("x.wild.example.test", Rtype::A));
    let (without, with) = (world.send(&plain, Udp).await, world.send(&with_do(plain), Udp).await);
    assert_eq!((types(&without.answer), types(&without.authority)), (vec![Rtype::A], vec![]));
    assert_eq!(types(&with.answer), [Rtype::A, Rtype::RRSIG]);
    assert_eq!(types(&with.authority), [Rtype::NSEC, Rtype::RRSIG]);
    assert_eq!([without, with].map(|reply| reply.edns().unwrap().unwrap().dnssec_ok), [false, true]);
}

#[tokio::test]
async fn each_client_gets_its_own_spelling() {
    let world = World::new();
    for text in ["WwW.eXample.TEST", "www.example.test"] {
        let reply = world.ask(text).await;
        assert_secure(&reply, Rcode::NOERROR);
        assert_eq!(reply.question.unwrap().name.as_slice(), name(text).as_slice());
        assert_eq!(reply.answer[0].owner.as_slice(), name(text).as_slice());
    }
}

#[tokio::test]
async fn without_edns_a_reply_is_at_most_512_bytes_and_has_no_opt() {
    // Header, question and the record's fixed fields take 46 bytes.
    for (length, fits) in [(466, true), (467, false)] {
        let (world, mut plain) = (World::new(), query("big.example.test", Rtype::NULL));
        world.add(LEAF, Record::new(name("big.example.test"), Rtype::NULL, TTL, vec![0; length]));
        assert_eq!(world.send(&plain, Udp).await.answer.len(), 1);
        plain.set_edns(None);
        let reply = world.send(&plain, Udp).await;
        assert_eq!((reply.header.tc(), reply.answer.len(), reply.additional.len()), (!fits, fits.into(), 0));
        assert_eq!(world.send(&plain, Tcp).await.answer.len(), 1);
    }
}

#[tokio::test]
async fn a_long_reason_is_cut_to_fit_the_clients_size() {
    let (world, mut small) = (World::new(), www());
    world.tamper("", |exchange| exchange.failure = Some(pqdns_channel::Failure::NoAnswer("é".repeat(999))));
    small.set_edns(Some(&Edns::new(0, false)));
    let reply = world.send(&small, Udp).await;
    assert_servfail(&reply, 23, "é");
    assert!(matches!(reply.encode(true).unwrap().len(), 511 | 512));
}

#[tokio::test]
async fn odd_queries_are_refused_without_asking_anyone() {
    type Oddity = fn(&mut Message);
    let cases: [(Oddity, Rcode); 8] = [
        (|query| query.header.set_opcode(Opcode::UPDATE), Rcode::NOTIMP),
        (|query| query.header.set_rd(false), Rcode::REFUSED),
        (|query| query.question.as_mut().unwrap().class = Class::CH, Rcode::REFUSED),
        (|query| query.question.as_mut().unwrap().rtype = Rtype::AXFR, Rcode::REFUSED),
        (|query| query.question.as_mut().unwrap().rtype = Rtype::OPT, Rcode::FORMERR),
        (|query| query.question.as_mut().unwrap().rtype = Rtype::TSIG, Rcode::FORMERR),
        (|query| query.question = None, Rcode::FORMERR),
        (|query| query.additional.push(query.additional[0].clone()), Rcode::FORMERR),
    ];
    let world = World::new();
    for (oddity, rcode) in cases {
        let mut odd = www();
        oddity(&mut odd);
        let header = world.send(&odd, Udp).await.header;
        assert_eq!((header.rcode(), header.id(), header.opcode()), (rcode, ID, odd.header.opcode()));
    }
    assert_eq!((world.traffic().len(), world.resolver.stats().rejected), (0, 8));
}

#[tokio::test]
async fn a_later_edns_version_gets_badvers() {
    let mut later = www();
    later.set_edns(Some(&Edns { version: 1, ..Edns::new(1232, false) }));
    let reply = World::new().send(&later, Udp).await;
    let edns = reply.edns().unwrap().unwrap();
    assert_eq!(
        (edns.extended_rcode, reply.header.rcode(), edns.version, reply.answer.len()),
        (1, Rcode::NOERROR, 0, 0)
    );
}

#[tokio::test]
async fn a_response_or_a_stub_gets_silence_and_a_cut_query_gets_formerr() {
    let (world, whole) = (World::new(), www().encode(true).unwrap());
    let response = www().reply(Rcode::NOERROR).encode(true).unwrap();
    assert_eq!(world.resolver.reply(&response, PORT, Udp).await, None);
    for length in 0..whole.len() {
        let reply = world.resolver.reply(&whole[..length], PORT, Udp).await;
        let rcode = reply.map(|bytes| Message::parse(&bytes).unwrap().header.rcode());
        assert_eq!(rcode, (length >= 12).then_some(Rcode::FORMERR));
    }
}
