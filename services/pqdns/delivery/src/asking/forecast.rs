//! How large an answer must be, from what the resolver knows of its zone's algorithms.

use pqdns_crypto::Algorithm;
use pqdns_crypto::mtl::sig_tag;
use pqdns_wire::{MAX_MESSAGE_BYTES, Rtype};

use super::Context;
use crate::packet::uncompressed_len;

/// A record's fixed fields, and a typical owner and signer.
pub(crate) const RECORD_BYTES: usize = 60;

fn rows<'a>(cx: &'a Context) -> impl Iterator<Item = Algorithm> + 'a {
    cx.zone.algorithms.iter().filter_map(|&number| cx.settings.catalogue.algorithm_by_number(number))
}

/// With no ladder listed, a signature in ladder mode will be full.
pub(crate) fn has_full_signature(cx: &Context) -> bool {
    let lists_ladders = cx.query.edns().ok().flatten().is_some_and(|edns| !sig_tag::read(&edns).is_empty());
    !lists_ladders && rows(cx).any(|row| row.has_ladders)
}

/// The sizes that the algorithms settle in the least answer: one signature of each, and for DNSKEY two keys as well.
pub(crate) fn fields(cx: &Context) -> Vec<usize> {
    let (keys, is_full) = (if cx.question.rtype == Rtype::DNSKEY { 2 } else { 0 }, has_full_signature(cx));
    let mut sizes = Vec::new();
    // Keys too large for two to fit a message must travel by reference.
    let fits = |bytes: usize| bytes <= MAX_MESSAGE_BYTES / 2;
    for row in rows(cx) {
        if row.family.has_fixed_key_size() && fits(row.public_key_bytes()) {
            sizes.extend(vec![row.public_key_bytes(); keys]);
        }
        if (row.has_fixed_sizes() && fits(row.signature_bytes())) || (row.has_ladders && is_full) {
            sizes.push(row.signature_bytes());
        }
    }
    sizes
}

pub(crate) fn least_answer_bytes(cx: &Context) -> usize {
    let is_signed = cx.query.edns().is_ok_and(|edns| edns.is_some_and(|edns| edns.dnssec_ok));
    let fields = if is_signed { fields(cx) } else { Vec::new() };
    uncompressed_len(cx.query) + fields.iter().map(|bytes| bytes + RECORD_BYTES).sum::<usize>()
}
