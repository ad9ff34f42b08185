//! The deliveries' formats, read by both sides of a live exchange.
//!
//! An input's parts are the settings, the name server's answer, and the network's moves. The network then turns
//! faithful, and the exchange must end. If it forged nothing, the answer must have come through unchanged.

mod network;

use std::rc::Rc;

use pqdns_channel::Answer;
use pqdns_crypto::{Catalogue, ZoneKey};
use pqdns_delivery::{Delivery, Settings};
use pqdns_wire::{Edns, Message, Opcode, Record, Rrsig, Rtype};

use self::network::{MOVES, Move, Network};
use crate::answers::{Case, name};
use crate::input::{self, choose};
use crate::{Parser, messages, scratch};

pub const ARRF: Parser =
    Parser { name: "rrfrag", seeds: || seeds(ARRFS), check: |bytes| check(ARRFS, bytes) };
pub const QBF: Parser = Parser { name: "qbf", seeds: || seeds(QBFS), check: |bytes| check(QBFS, bytes) };
pub const MESSAGE_FRAGMENTS: Parser =
    Parser { name: "message-fragments", seeds: || seeds(BURSTS), check: |bytes| check(BURSTS, bytes) };
pub const PARITY: Parser =
    Parser { name: "parity", seeds: || seeds(SHARDS), check: |bytes| check(SHARDS, bytes) };
pub const SL_DNSSEC: Parser =
    Parser { name: "sl-dnssec", seeds: || seeds(KEMS), check: |bytes| check(KEMS, bytes) };

const ARRFS: &[&str] = &["arrf-parallel", "arrf-sequential"];
const QBFS: &[&str] = &["qbf-2rtt", "qbf-1rtt", "qbf-sequential"];
const BURSTS: &[&str] = &["message-fragments"];
const SHARDS: &[&str] = &["parity"];
const KEMS: &[&str] = &["sl-dnssec"];
const SECOND_DELIVERIES: [&str; 6] =
    ["tcp-fallback", "arrf-parallel", "qbf-1rtt", "message-fragments", "atr", "parity"];
const UDP_SIZES: [u16; 5] = [0, 513, 1232, 4096, 20_000];

thread_local! {
    static KEM_KEY: Rc<ZoneKey> = {
        let keys = scratch::keys(&name("example."), "ed25519", Some("ml-kem-512"));
        Rc::new(ZoneKey::load(keys.keys()[1].private_file.as_ref().unwrap(), &Catalogue::default()).unwrap())
    };
}

fn seeds(deliveries: &[&str]) -> Vec<Vec<u8>> {
    let cases = ["falcon-512", "rsa-4096"].into_iter().flat_map(messages::cases);
    let mut seeds = Vec::new();
    for (case, number) in cases.chain(messages::cases("ml-dsa-44-mtl").take(1)).zip(0..) {
        let settings = vec![number, number % 7, 0, u8::from(number % 3 == 2), 0, 0, 0, 0];
        let mut parts = vec![settings, case.answer.encode(case.compress).unwrap()];
        let faithful = input::join(&parts);
        // The same again, but with its datagrams in the input, where they can be mutated.
        let mut network = set_up(deliveries, &parts[0], &parts[1]).unwrap();
        network.settle().unwrap();
        for (to_server, datagram) in &network.sent {
            let forgery = if *to_server { Move::ReplaceRequest } else { Move::ReplaceReply };
            let code = MOVES.iter().position(|&other| other == forgery).unwrap();
            parts.push([&[code as u8], &datagram[..]].concat());
        }
        seeds.extend([faithful, input::join(&parts)]);
    }
    seeds
}

fn set_up(deliveries: &[&str], settings: &[u8], answer: &[u8]) -> Option<Network> {
    let &[which, second, size, flags, chosen, copies, high, low] = settings else { return None };
    let delivery = Delivery::find(choose(which, deliveries)).unwrap();
    let settings = Settings {
        max_udp_size: choose(size, &UDP_SIZES).max(delivery.min_udp_size),
        second_delivery: Delivery::find(choose(second, &SECOND_DELIVERIES)).unwrap(),
        cookies: flags & 1 != 0,
        window: if flags & 2 != 0 { 2 } else { 128 },
        ..Settings::new(Catalogue::default())
    };
    let mut message = Message::parse(answer).ok()?;
    let compress = message.encode(false).ok()?.len() > answer.len();
    // One record grows and repeats, so that a short input reaches the limits of a message.
    let mut records = message.answer.iter().enumerate().filter(|(_, record)| record.rtype != Rtype::OPT);
    if let Some((at, record)) = records.nth(chosen.into()).filter(|_| flags >> 4 == 0xf) {
        let rdata = [&record.rdata[..], &vec![low; u16::from_be_bytes([high, low]).into()]].concat().into();
        let grown = vec![Record { rdata, ..record.clone() }; usize::from(copies) + 1];
        message.answer.splice(at..=at, grown);
    }
    message.header.set_qr(true);
    message.header.set_tc(false);
    message.header.set_opcode(Opcode::QUERY);

    let mut query = Message::query(0, message.question.clone()?);
    query.set_edns(message.edns().ok()?.map(|edns| Edns::new(1232, edns.dnssec_ok)).as_ref());
    let algorithm = settings.catalogue.algorithm("falcon-512").unwrap();
    let case = Case { algorithm, zone: name("example."), query, answer: message, compress };
    case.answer_bytes()?;
    Some(Network::new(delivery, settings, KEM_KEY.with(Rc::clone), case))
}

fn check(deliveries: &[&str], bytes: &[u8]) -> bool {
    let mut parts = input::split(bytes);
    let network = parts.next().zip(parts.next()).and_then(|(head, answer)| set_up(deliveries, head, answer));
    let Some(mut network) = network else { return false };
    for (&code, data) in parts.filter_map(<[u8]>::split_first) {
        network.play(choose(code, &MOVES), data);
    }
    let Ok(answer) = network.settle() else { return false };
    let message = Message::parse(&answer.message).unwrap();
    assert!(!message.header.tc() && message.question == network.case.query.question);
    // The sidecar itself refuses transfers.
    let is_served = !matches!(message.question.as_ref().unwrap().rtype, Rtype::AXFR | Rtype::IXFR);
    if is_served && !network.has_forged {
        assert_is_unchanged(message, &network.case.answer, &answer);
    }
    true
}

/// But for the ID, OPT, which belongs to the hop, and RRSIGs that have become the right MACs.
fn assert_is_unchanged(mut message: Message, served: &Message, Answer { mac_key, .. }: &Answer) {
    let mut expected = served.clone();
    for section in expected.sections_mut().into_iter().zip(served.sections()).zip(message.sections()) {
        let ((records, originals), delivered) = section;
        let is_data = |record: &&Record| record.rtype != Rtype::OPT;
        let records = records.iter_mut().filter(|record| record.rtype != Rtype::OPT);
        for (record, found) in records.zip(delivered.iter().filter(is_data)) {
            let Some(key) = mac_key.as_ref().filter(|_| record.rtype == Rtype::RRSIG && record != found)
            else {
                continue;
            };
            let rrsig = Rrsig::parse(&record.rdata).unwrap();
            let mac = Rrsig { algorithm: key.algorithm, key_tag: key.key_tag, ..rrsig };
            let covered = (&record.owner, mac.type_covered, record.class);
            let rrset = originals.iter().filter(|other| (&other.owner, other.rtype, other.class) == covered);
            let hash = Catalogue::default().kem_by_number(key.algorithm).unwrap().hash;
            let signature = hash.hmac(&key.key, &mac.signing_input(rrset)).into();
            record.rdata = Rrsig { signature, ..mac }.rdata();
        }
    }
    for each in [&mut message, &mut expected] {
        each.header.set_id(0);
        each.set_edns(None);
    }
    assert_eq!(message, expected);
}
