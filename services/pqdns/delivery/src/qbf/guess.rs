//! How many requests `qbf-1rtt` sends before it has seen anything.

use std::collections::HashMap;

use bytes::Bytes;
use pqdns_crypto::mtl::sig_tag;
use pqdns_wire::{MAX_MESSAGE_BYTES, Rtype};

use super::format::Length;
use crate::asking::Context;
use crate::packet::uncompressed_len;

/// Zones and types remembered per server. Beyond it, learning starts afresh.
const MAX_REMEMBERED: usize = 16_384;
/// A record's fixed fields, and a typical owner and signer.
const RECORD_BYTES: usize = 60;

/// How many requests a server's last answer took, by zone and query type.
#[derive(Default)]
struct Counts(HashMap<(Bytes, Rtype), usize>);

/// What the last answer of this type from the zone took. Before there is one, what the least answer would take:
/// one signature, and for DNSKEY two keys as well.
pub(super) fn requests(cx: &mut Context) -> usize {
    if let Some(&count) = cx.peer.state::<Counts>().0.get(&(cx.zone.name.clone(), cx.question.rtype)) {
        return count;
    }
    let types: &[Rtype] = match cx.question.rtype {
        Rtype::DNSKEY => &[Rtype::DNSKEY, Rtype::DNSKEY, Rtype::RRSIG],
        _ => &[Rtype::RRSIG],
    };
    let catalogue = &cx.settings.catalogue;
    let signing = cx.zone.algorithms.iter().filter(|&&number| catalogue.kem_by_number(number).is_none());
    let lengths =
        signing.flat_map(|&number| types.iter().map(move |&rtype| Length::of(rtype, number, &[], catalogue)));
    // Keys too large for two to fit a message must travel by reference.
    let mut fixed: Vec<usize> = lengths
        .filter(|length| matches!(*length, Length::Exactly(bytes) if bytes <= MAX_MESSAGE_BYTES / 2))
        .map(Length::bytes)
        .collect();
    // With no ladder listed, a signature will be full, and it takes one more request to find its end.
    let lists_ladders = cx.query.edns().ok().flatten().is_some_and(|edns| !sig_tag::read(&edns).is_empty());
    let rows = cx.zone.algorithms.iter().filter_map(|&number| catalogue.algorithm_by_number(number));
    let full: Vec<usize> =
        rows.filter(|row| row.has_ladders && !lists_ladders).map(|row| row.signature_bytes()).collect();
    fixed.extend(&full);
    match cx.limit.checked_sub(uncompressed_len(cx.query) + RECORD_BYTES * fixed.len()) {
        Some(room @ 1..) => fixed.iter().sum::<usize>().div_ceil(room) + usize::from(!full.is_empty()),
        _ => 1,
    }
}

pub(super) fn learn(cx: &mut Context, requests: usize) {
    let counts = &mut cx.peer.state::<Counts>().0;
    if counts.len() >= MAX_REMEMBERED {
        counts.clear();
    }
    counts.insert((cx.zone.name.clone(), cx.question.rtype), requests);
}
