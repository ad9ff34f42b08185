//! SL-DNSSEC's validator side.

use std::cell::RefCell;
use std::rc::Rc;

use pqdns_channel::MacKey;
use pqdns_resolver::Transport::Tcp;
use pqdns_wire::{Dnskey, Message, Rcode, Record, Rrsig, Rtype};

use crate::authority::{START, a, name, pointer};
use crate::world::*;

const WWW: &str = "www.example.test";
const LEAF_WWW: &str = "192.0.2.3 www.example.test. A";
const LEAF_KEYS: &str = "192.0.2.3 example.test. DNSKEY";
const KEM_FLAGS: u16 = 258;
const ML_KEM_512: u8 = 118;

fn kem_world() -> World {
    let world = World::new();
    for (zone, kem) in [(ROOT, "ml-kem-1024"), (TLD, "kyber-512"), (LEAF, "ml-kem-512")] {
        world.edit(zone, |zone| zone.publish_kem_key(kem, KEM_FLAGS));
    }
    world
}

fn kem_record(records: &mut [Record]) -> &mut Record {
    records.iter_mut().find(|record| record.rtype == Rtype::DNSKEY && record.rdata[3] == ML_KEM_512).unwrap()
}

/// Makes the leaf MAC its response, and the sidecar hand over the key, whatever was asked.
fn volunteer_mac(exchange: &mut Exchange) {
    let key_tag = Dnskey::parse(&kem_record(&mut exchange.zone.records.clone()).rdata).unwrap().tag();
    exchange.mac_key = Some(MacKey { algorithm: ML_KEM_512, key_tag, key: vec![9; 32] });
    exchange.response = exchange.zone.answer(&exchange.response, exchange.mac_key.as_ref());
}

fn algorithms(reply: &Message) -> Vec<u8> {
    reply.records().filter(|record| record.rtype == Rtype::RRSIG).map(|record| record.rdata[2]).collect()
}

#[tokio::test]
async fn referrals_and_an_answer_validate_by_mac_and_keys_by_signature() {
    let world = kem_world();
    assert_secure(&world.ask(WWW).await, Rcode::NOERROR);
    let asks = world.network.asks.take();
    assert_eq!(Vec::from_iter(asks.iter().map(|ask| ask.zone.kem_keys.len())), [0, 1, 0, 1, 0, 1]);
    assert!(asks.iter().all(|ask| ask.zone.algorithms == [15]));
    assert_eq!((world.resolver.stats().signature_checks, world.resolver.stats().mac_checks), (3, 3));
}

#[tokio::test]
async fn denials_wildcards_and_aliases_validate_by_mac() {
    let world = kem_world();
    for (label, rcode, records) in [
        ("missing", Rcode::NXDOMAIN, 0),
        ("wild", Rcode::NOERROR, 0),
        ("x.wild", Rcode::NOERROR, 1),
        ("alias", Rcode::NOERROR, 2),
    ] {
        let reply = world.ask(&format!("{label}.example.test")).await;
        assert_secure(&reply, rcode);
        assert_eq!(reply.answer.len(), records);
    }
    assert_eq!(world.resolver.stats().signature_checks, 3);
}

#[tokio::test]
async fn a_referral_to_an_unsigned_child_validates_by_mac() {
    let world = kem_world();
    world.edit(TLD, |zone| zone.records.retain(|record| record.rtype != Rtype::DS));
    let reply = world.ask(WWW).await;
    assert_eq!((reply.header.ad(), reply.answer.len(), world.resolver.stats().mac_checks), (false, 1, 2));
    let last = world.network.asks.take().pop().unwrap();
    assert!(last.zone.kem_keys.is_empty() && last.zone.algorithms.is_empty());
}

#[tokio::test]
async fn a_server_that_ignores_the_ciphertext_validates_by_signature() {
    let world = kem_world();
    world.tamper("", |exchange| exchange.response = exchange.zone.answer(&exchange.response, None));
    assert_secure(&world.ask(WWW).await, Rcode::NOERROR);
    world.send(&with_do(query(WWW, Rtype::A)), Tcp).await;
    assert_eq!((world.traffic().len(), world.resolver.stats().mac_checks), (6, 0));
}

#[tokio::test]
async fn a_client_that_sets_do_or_cd_gets_signatures_fetched_again() {
    let plain = query("x.wild.example.test", Rtype::A);
    for (strict, expected) in [(with_do(plain.clone()), vec![15, 15]), (with_cd(plain.clone()), vec![])] {
        let world = kem_world();
        assert_eq!(algorithms(&world.send(&plain, Tcp).await), [0u8; 0]);
        world.traffic();
        let reply = world.send(&strict, Tcp).await;
        assert_secure(&reply, Rcode::NOERROR);
        assert_eq!(algorithms(&reply), expected);
        assert_eq!(Vec::from_iter(world.network.asks.take().iter().map(|ask| ask.zone.kem_keys.len())), [0]);
        world.send(&plain, Tcp).await;
        assert_eq!(world.traffic().len(), 0);
    }
}

#[tokio::test]
async fn questions_for_keys_or_signatures_offer_no_kem_key() {
    let world = kem_world();
    world.ask(WWW).await;
    world.traffic();
    for rtype in [Rtype::DNSKEY, Rtype::RRSIG, Rtype::ANY] {
        world.send(&query("example.test", rtype), Tcp).await;
        assert_eq!(world.network.asks.take()[0].zone.kem_keys.len(), 0);
    }
}

#[tokio::test]
async fn a_revoked_or_non_zone_kem_key_is_not_offered() {
    for flags in [KEM_FLAGS | Dnskey::REVOKE, 2] {
        let world = World::new();
        world.edit(LEAF, |zone| zone.publish_kem_key("ml-kem-512", flags));
        assert_secure(&world.ask(WWW).await, Rcode::NOERROR);
        assert!(world.network.asks.take().iter().all(|ask| ask.zone.kem_keys.is_empty()));
    }
}

async fn assert_refused(step: &str, code: u16, reason: &str, tamper: impl Fn(&mut Exchange) + 'static) {
    let world = kem_world();
    world.tamper(step, tamper);
    assert_servfail(&world.ask(WWW).await, code, reason);
}

#[tokio::test]
async fn the_z_bit_excuses_neither_unsigned_nor_forged_data() {
    assert_refused(LEAF_WWW, 10, "no signature", |exchange| {
        exchange.response.header.set_z(true);
        exchange.response.answer.truncate(1);
    })
    .await;
    assert_refused(LEAF_WWW, 6, "wrong MAC", |exchange| {
        exchange.response.header.set_z(true);
        exchange.response.answer[0] = a(WWW, [6; 4]);
    })
    .await;
}

#[tokio::test]
async fn an_added_or_changed_record_is_bogus() {
    assert_refused(LEAF_WWW, 6, "wrong MAC", |exchange| exchange.response.answer.push(a(WWW, [6; 4]))).await;
    assert_refused(LEAF_WWW, 6, "wrong MAC", |exchange| exchange.response.answer[0] = a(WWW, [6; 4])).await;
    assert_refused("192.0.2.2 www", 6, "DS: the RRSIG of key", |exchange| {
        let ds = &mut exchange.response.authority[1];
        ds.rdata = [&ds.rdata[..], &[0]].concat().into();
    })
    .await;
}

#[tokio::test]
async fn an_empty_or_shortened_mac_is_bogus() {
    for cut in [1, 32] {
        assert_refused(LEAF_WWW, 6, "wrong MAC", move |exchange| {
            let rdata = &mut exchange.response.answer[1].rdata;
            rdata.truncate(rdata.len() - cut);
        })
        .await;
    }
}

#[tokio::test]
async fn a_mac_replayed_for_another_question_is_bogus() {
    let (world, taped) = (kem_world(), Rc::new(RefCell::new(Vec::new())));
    let tape = taped.clone();
    // The alias's answer ends with the very RRset that the second question asks for.
    world.tamper("192.0.2.3 alias", move |exchange| {
        *tape.borrow_mut() = exchange.response.answer[2..].to_vec()
    });
    world.tamper(LEAF_WWW, move |exchange| exchange.response.answer = taped.take());
    assert_secure(&world.ask("alias.example.test").await, Rcode::NOERROR);
    assert_servfail(&world.ask(WWW).await, 6, "wrong MAC");
}

#[tokio::test]
async fn a_mac_on_a_dnskey_set_is_bogus() {
    assert_refused(LEAF_KEYS, 9, "matches no trusted DNSKEY", volunteer_mac).await;

    let world = kem_world();
    world.ask(WWW).await;
    world.tamper(LEAF_KEYS, volunteer_mac);
    assert_servfail(
        &world.send(&query("example.test", Rtype::DNSKEY), Tcp).await,
        6,
        "cannot check signatures",
    );
}

#[tokio::test]
async fn a_swapped_kem_key_is_bogus_and_never_used() {
    let world = kem_world();
    world.tamper(LEAF_KEYS, |exchange| {
        let record = kem_record(&mut exchange.response.answer);
        record.rdata =
            Dnskey { public_key: vec![8; 800].into(), ..Dnskey::parse(&record.rdata).unwrap() }.rdata();
    });
    assert_servfail(&world.ask(WWW).await, 6, "DNSKEY: the RRSIG of key");
    assert_eq!(world.traffic().last().unwrap(), LEAF_KEYS);
}

#[tokio::test]
async fn a_mac_for_a_key_that_was_not_offered_is_bogus() {
    assert_refused(LEAF_WWW, 9, "matches no trusted DNSKEY", |exchange| {
        exchange.mac_key.as_mut().unwrap().key_tag ^= 1;
        exchange.response = exchange.zone.answer(&exchange.response, exchange.mac_key.as_ref());
    })
    .await;
}

#[tokio::test]
async fn a_mac_in_an_expired_rrsig_is_bogus() {
    let world = kem_world();
    world.ask("mail.example.test").await;
    world.edit(LEAF, |zone| zone.expiration = START - 1);
    assert_servfail(&world.ask(WWW).await, 7, "has expired");
}

#[tokio::test]
async fn a_mac_in_another_zones_name_is_bogus() {
    assert_refused(LEAF_WWW, 10, "no signature by example.test.", |exchange| {
        let [data, record] = &mut exchange.response.answer[..] else { panic!("one record and its RRSIG") };
        let mut rrsig = Rrsig { signer: name("test"), ..Rrsig::parse(&record.rdata).unwrap() };
        let key = &exchange.mac_key.as_ref().unwrap().key;
        rrsig.signature = pqdns_crypto::Hash::Sha256.hmac(key, &rrsig.signing_input([&*data])).into();
        record.rdata = rrsig.rdata();
    })
    .await;
}

#[tokio::test]
async fn a_parents_mac_does_not_vouch_for_its_childs_data() {
    let world = kem_world();
    world.add(TLD, pointer("in.test", Rtype::CNAME, WWW));
    world.tamper("192.0.2.2 in.test", |exchange| {
        let forged = [a(WWW, [6; 4])];
        let rrsig = exchange.zone.rrsig(&forged, exchange.mac_key.as_ref());
        exchange.response.answer.extend(forged.into_iter().chain([rrsig]));
    });
    world.ask("mail.example.test").await;
    assert_eq!(world.ask("in.test").await.answer[1], a(WWW, [203, 0, 113, 1]));
}

#[tokio::test]
async fn an_unasked_mac_is_bogus_and_reaches_no_client() {
    let (world, strict) = (kem_world(), with_do(query(WWW, Rtype::A)));
    world.tamper(LEAF_WWW, volunteer_mac);
    assert_servfail(&world.send(&strict, Tcp).await, 6, "cannot check signatures");
    let reply = world.send(&with_cd(strict), Tcp).await;
    assert_eq!((reply.answer.len(), reply.header.ad(), algorithms(&reply)), (1, false, vec![]));
}

#[tokio::test]
async fn macs_do_not_excuse_a_missing_proof() {
    for label in ["x.wild", "missing"] {
        let world = kem_world();
        world.tamper(".3 ", |exchange| {
            exchange.response.authority.retain(|record| record.covered_type() != Rtype::NSEC)
        });
        assert_servfail(&world.ask(&format!("{label}.example.test")).await, 12, "no NSEC");
    }
}
