//! Merkle Tree Ladder mode: the signature field, and the sidecar's changes to answers that carry it.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_crypto::mtl::{Ladder, Series, Signature, sig_tag};
use pqdns_crypto::{Catalogue, Secret, SigningKey};
use pqdns_delivery::Ladders;
use pqdns_wire::{Message, Record, Rrsig, Rtype};
use pqdns_zone::KeySet;

use crate::answers::{Case, Kind, name};
use crate::{Parser, input, scratch};

/// The parts are signatures, shown in turn to one verifier.
pub const SIGNATURE: Parser =
    Parser { name: "mtl-signature", seeds: signature_seeds, check: verifies_no_other };
/// The parts are a query, its answer, the answer for the SOA, and so on again.
pub const ANSWERS: Parser = Parser { name: "mtl-answers", seeds: answer_seeds, check: only_ladders_change };

const ALGORITHM: &str = "ml-dsa-44-mtl";
const SIGNED: &[u8] = b"signed";
const RANDOMISER: [u8; 16] = [3; 16];

fn key() -> &'static SigningKey {
    static KEYS: LazyLock<KeySet> = LazyLock::new(|| scratch::keys(&name("example."), ALGORITHM, None));
    let Secret::Signing(key) = &KEYS.keys()[0].key.secret else { unreachable!("no KEM was asked for") };
    key
}

/// Three versions of one series: each one's ladder, and its last leaf's full and condensed signatures.
fn versions() -> [(Ladder, [Vec<u8>; 2]); 3] {
    let mut series = Series::generate().unwrap();
    [1, 5, 70].map(|added| {
        let last = (0..added).fold(0, |_, _| series.append(&RANDOMISER, SIGNED));
        let ladder = series.sign(key()).unwrap();
        let signatures = [Some(&ladder), None].map(|ladder| series.signature(last, &RANDOMISER, ladder));
        (ladder, signatures)
    })
}

/// The field with its ladder's own signature, which is most of it, left out.
fn shortened(field: &[u8]) -> Vec<u8> {
    let plain_bytes = Catalogue::default().algorithm("ml-dsa-44").unwrap().signature_bytes();
    [&field[..field.len() - plain_bytes - 4], &[0; 4]].concat()
}

fn signature_seeds() -> Vec<Vec<u8>> {
    let both = |[full, condensed]: [Vec<u8>; 2]| [shortened(&full), input::join(&[full, condensed])];
    versions().into_iter().flat_map(|(_, signatures)| both(signatures)).collect()
}

fn verifies_no_other(bytes: &[u8]) -> bool {
    let algorithm = key().algorithm();
    let verifier = Catalogue::default().verifying_key(algorithm.number, key().public_key()).unwrap();
    let (trusted, sizes) = (verifier.ladders().unwrap(), algorithm.ladder_sizes().unwrap());
    let mut is_accepted = false;
    for field in input::split(bytes).take(8) {
        let likely = sizes.likely(field);
        let Some(Signature { path, ladder }) = Signature::parse(field) else { continue };
        is_accepted = true;
        assert_eq!(path.signature(ladder.as_ref()), field);
        assert!(ladder.is_some() || likely == field.len());
        let is_genuine = ladder.as_ref().is_none_or(|ladder| trusted.learn(ladder));
        assert!(!verifier.verify(b"never signed", field));
        assert!(!verifier.verify(SIGNED, field) || is_genuine && trusted.cover(&path));
        // A signer goes on from the ladder in a file of the zone's last version.
        if let Some(ladder) = ladder.filter(|ladder| ladder.meets(&path).is_some()) {
            let mut series = Series::after(ladder);
            series.append(&RANDOMISER, SIGNED);
            series.lengthened(path, None);
        }
    }
    is_accepted
}

fn answer_seeds() -> Vec<Vec<u8>> {
    let mut rounds = Vec::new();
    let versions = versions();
    for (_, [full, condensed]) in &versions {
        let serve = |kind| {
            let mut answer = Case::of(ALGORITHM, kind).answer;
            change_signatures(&mut answer, |rrsig| {
                if rrsig.type_covered == Rtype::SOA { shortened(full) } else { condensed.clone() }
            });
            answer.encode(true).unwrap()
        };
        let mut query = Case::of(ALGORITHM, Kind::Full).query;
        let mut edns = query.edns().unwrap().unwrap();
        sig_tag::add(&mut edns, &[versions[1].0.tag()]);
        query.set_edns(Some(&edns));
        rounds.push(input::join(&[query.encode(false).unwrap(), serve(Kind::Full), serve(Kind::Nxdomain)]));
    }
    rounds.push(input::join(&rounds));
    rounds
}

fn change_signatures(message: &mut Message, change: impl Fn(&Rrsig) -> Vec<u8>) {
    let is_rrsig = |record: &&mut Record| record.rtype == Rtype::RRSIG;
    for record in message.sections_mut().into_iter().flatten().filter(is_rrsig) {
        let rrsig = Rrsig::parse(&record.rdata).unwrap();
        record.rdata = Rrsig { signature: change(&rrsig).into(), ..rrsig }.rdata();
    }
}

fn without_ladders(answer: &[u8]) -> Option<Message> {
    let mut message = Message::parse(answer).ok()?;
    change_signatures(&mut message, |Rrsig { signature, .. }| {
        Signature::parse(signature).map_or(signature.to_vec(), |parsed| parsed.path.signature(None))
    });
    Some(message)
}

fn only_ladders_change(bytes: &[u8]) -> bool {
    let (mut ladders, mut now) = (Ladders::new(Catalogue::default()), Instant::now());
    let (mut parts, mut is_read) = (input::split(bytes).map(Bytes::copy_from_slice), false);
    while let (Some(query), Some(answer), soa) = (parts.next(), parts.next(), parts.next()) {
        let fitted = ladders.fit(&query, answer.clone(), now);
        let fitted = fitted.unwrap_or_else(|pending| ladders.resume(*pending, soa, now));
        assert_eq!(without_ladders(&fitted), without_ladders(&answer));
        is_read |= Message::parse(&answer).is_ok();
        now += Duration::from_millis(600);
    }
    is_read
}
