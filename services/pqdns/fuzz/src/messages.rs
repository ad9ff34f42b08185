//! DNS messages, and the data of their DNSSEC records.

use pqdns_crypto::{Catalogue, mtl::sig_tag};
use pqdns_delivery::quic_stream::{framed, unframed};
use pqdns_wire::{
    Bytes, Dnskey, Ds, Message, Nsec, Nsec3, Record, Rrsig, Rtype, TypeBitmap, WireError, parse_name,
    show_name,
};

use crate::Parser;
use crate::answers::{Case, KINDS, Kind};

pub const MESSAGE: Parser = Parser { name: "message", seeds, check: reads_back };
pub const QUIC_STREAM: Parser = Parser {
    name: "quic-stream",
    seeds: || seeds().iter().map(|message| framed(message)).collect(),
    check: |bytes| unframed(bytes).inspect(|message| assert_eq!(framed(message), bytes)).is_some(),
};

/// An answer of each kind that makes a small input. Every other one is compressed.
pub fn cases(algorithm: &str) -> impl Iterator<Item = Case> + use<> {
    let algorithm = Catalogue::default().algorithm(algorithm).unwrap();
    let kinds = KINDS.into_iter().filter(|&kind| kind != Kind::Largest);
    kinds.map(move |kind| Case::new(algorithm, kind, (kind as u8).is_multiple_of(2)))
}

fn seeds() -> Vec<Vec<u8>> {
    cases("ecdsa-p256").map(|case| case.answer.encode(case.compress).unwrap()).collect()
}

fn reads_back(bytes: &[u8]) -> bool {
    let Ok(message) = Message::parse(bytes) else { return false };
    for compress in [false, true] {
        match message.encode(compress) {
            Ok(encoded) => assert_eq!(Message::parse(&encoded).as_ref(), Ok(&message)),
            Err(error) => assert!(matches!(error, WireError::TooLarge(_)), "{error}"),
        }
    }
    if let Ok(Some(edns)) = message.edns() {
        let _ = (edns.extended_error(), sig_tag::read(&edns));
        assert_eq!(pqdns_wire::Edns::from_record(&edns.to_record()), Ok(edns));
    }
    message.records().for_each(record_reads_back);
    true
}

fn record_reads_back(record: &Record) {
    assert_eq!(Record::from_wire(&record.to_wire().unwrap().into()).as_ref(), Ok(record));
    assert_eq!(parse_name(&show_name(&record.owner)).unwrap().as_slice(), record.owner.as_slice());
    assert!(record.canonical_rdata().eq_ignore_ascii_case(&record.rdata));
    let _ = (record.target(), record.covered_type());
    let rdata = &record.rdata;
    let with_types = |types: &TypeBitmap, again: Bytes| {
        assert!(TypeBitmap::new(types.iter()).iter().eq(types.iter()));
        assert!(types.iter().all(|rtype| types.contains(rtype)));
        again
    };
    let again = match record.rtype {
        Rtype::DNSKEY => Dnskey::parse(rdata).map(|key| (key.tag(), key.rdata()).1),
        Rtype::DS => Ds::parse(rdata).map(|ds| ds.rdata()),
        Rtype::RRSIG => Rrsig::parse(rdata).map(|rrsig| (rrsig.signing_input([record]), rrsig.rdata()).1),
        Rtype::NSEC => Nsec::parse(rdata).map(|nsec| with_types(&nsec.types, nsec.rdata())),
        Rtype::NSEC3 => Nsec3::parse(rdata).map(|nsec3| with_types(&nsec3.types, nsec3.rdata())),
        _ => return,
    };
    assert!(again.ok().is_none_or(|again| again == rdata));
}
