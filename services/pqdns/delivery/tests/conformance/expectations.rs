//! What each delivery must achieve on a perfect network. A new delivery needs an arm here.

use pqdns_delivery::Delivery;
use pqdns_wire::{Message, Rrsig, Rtype};

use crate::answers::Case;
use crate::network::{Lab, Run};

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// One round trip, with no need for the mechanism.
    Plain,
    Used {
        round_trips: usize,
    },
    /// Another delivery carried it, and the report says why.
    Fallback,
    /// Another delivery carried it, by design.
    Second,
}

/// The size that no datagram may exceed.
pub fn limit(delivery: &Delivery, max_udp_size: u16, case: &Case) -> usize {
    let limit = if delivery.ignores_max_udp_size { 65_507 } else { max_udp_size.into() };
    if case.query.edns().unwrap().is_some() { limit } else { limit.min(512) }
}

/// For a requester that has seen this answer before.
pub fn expected(lab: &Lab, case: &Case, run: &Run) -> Outcome {
    let limit = limit(lab.delivery, lab.settings.max_udp_size, case);
    let (size, requests) = (case.answer_bytes().unwrap(), run.requests.len());
    let flights = |requests: usize| requests.div_ceil(lab.settings.window);
    let used = |round_trips| Outcome::Used { round_trips };
    match lab.delivery.id {
        "tcp-first" => used(2),
        "tcp-reuse" | "tcp-fast-open" | "tls" | "quic" => used(1),
        "tcp-by-ds" if requests == 0 => used(2),
        "sl-dnssec" => sl_dnssec(case, run, limit),
        "udp" | "atr" if size > limit => Outcome::Fallback,
        "udp" | "atr" if size > lab.settings.max_udp_size.into() => used(1),
        "parity" if size <= limit && with_cookie(case) > limit => used(1),
        _ if size <= limit => Outcome::Plain,
        "tcp-fallback" | "tcp-by-ds" => used(3),
        "tcp-fallback-reuse" => used(2),
        "arrf-sequential" | "arrf-parallel" if !arrf_can(case, limit) => Outcome::Fallback,
        "qbf-sequential" | "qbf-2rtt" | "qbf-1rtt" if !qbf_can(case, limit) => Outcome::Fallback,
        "arrf-sequential" | "qbf-sequential" => used(requests),
        "arrf-parallel" | "qbf-2rtt" => used(1 + flights(requests - 1)),
        "qbf-1rtt" => used(flights(requests)),
        "message-fragments" if case.query.edns().unwrap().is_none() => Outcome::Fallback,
        "message-fragments" => used(1),
        "parity" => parity_shards(case, limit).map_or(Outcome::Fallback, |_| used(1)),
        other => panic!("say here what {other} must achieve"),
    }
}

pub fn observed(run: &Run, expected: &Outcome) -> Outcome {
    match (run.report.used, &run.report.fallback, run.round_trips) {
        (true, None, round_trips) => Outcome::Used { round_trips },
        (false, Some(reason), _) if !reason.is_empty() => Outcome::Fallback,
        (false, None, _) if *expected == Outcome::Second => Outcome::Second,
        (false, None, 1) => Outcome::Plain,
        (_, _, round_trips) => panic!("{:?} after {round_trips} round trips", run.report),
    }
}

/// The answer's size between the sidecars, if it has OPT.
fn with_cookie(case: &Case) -> usize {
    case.answer_bytes().unwrap() + if case.query.edns().unwrap().is_some() { 28 } else { 0 }
}

/// A shard's message has the question, OPT, the cookie and 16 bytes of its own.
fn parity_shards(case: &Case, limit: usize) -> Option<usize> {
    case.query.edns().unwrap().filter(|_| with_cookie(case) <= 65_535)?;
    let room = (limit - case.query.encode(false).unwrap().len() - 28 - 16) & !1;
    Some(with_cookie(case).div_ceil(room)).filter(|&needed| needed <= 126)
}

/// Every record needs a 13-byte RRFRAG at least, and a requester holds at most 65,535 bytes.
fn arrf_can(case: &Case, limit: usize) -> bool {
    let records = || case.answer.records().filter(|record| record.rtype != Rtype::OPT);
    let map_bytes = case.query.encode(false).unwrap().len() + 13 * records().count();
    let large_bytes: usize = records().map(|record| record.wire_len()).filter(|&bytes| bytes > 64).sum();
    map_bytes <= limit && large_bytes <= 65_535
}

/// Fragment 1 must hold all but the signatures and keys, and the name must have room for the last prefix.
fn qbf_can(case: &Case, limit: usize) -> bool {
    let (mut first, mut fields, mut field_bytes) = (case.answer.clone(), 0, 0);
    for record in first.sections_mut().into_iter().flatten() {
        let length = match record.rtype {
            Rtype::RRSIG => Rrsig::parse(&record.rdata).unwrap().signature.len(),
            Rtype::DNSKEY => case.algorithm.public_key_bytes(),
            _ => continue,
        };
        record.rdata.truncate(record.rdata.len() - length);
        (fields, field_bytes) = (fields + 1, field_bytes + length);
    }
    let Some(mut held) =
        limit.checked_sub(first.encode(case.compress).unwrap().len()).filter(|&room| room >= fields)
    else {
        return false;
    };
    let mut later = first;
    for section in later.sections_mut() {
        section.retain(|record| matches!(record.rtype, Rtype::RRSIG | Rtype::DNSKEY | Rtype::OPT));
    }
    let asked = pqdns_wire::show_name(&case.query.question.as_ref().unwrap().name);
    for number in 2.. {
        let Ok(name) = pqdns_wire::parse_name(&format!("?{number}?{asked}")) else { return false };
        // Only FORMERR to one more request shows where a signature of no fixed size ends.
        if held >= field_bytes {
            return true;
        }
        later.question.as_mut().unwrap().name = name;
        match limit.checked_sub(later.encode(case.compress).unwrap().len()) {
            Some(room @ 1..) if number * limit <= 256 << 10 => held += room,
            _ => return false,
        }
        let is_signed = case.answer.records().any(|record| record.rtype == Rtype::RRSIG);
        let is_fixed = if is_signed {
            case.algorithm.has_fixed_sizes()
        } else {
            case.algorithm.family.has_fixed_key_size()
        };
        if held >= field_bytes && is_fixed {
            return true;
        }
    }
    unreachable!()
}

fn sl_dnssec(case: &Case, run: &Run, limit: usize) -> Outcome {
    if case.query.question.as_ref().unwrap().rtype == Rtype::DNSKEY {
        assert!(run.answer().mac_key.is_none());
        return Outcome::Second;
    }
    let answer = Message::parse(&run.answer().message).unwrap();
    let rrsigs = answer
        .records()
        .filter_map(|record| Rrsig::parse(&record.rdata).ok().filter(|_| record.rtype == Rtype::RRSIG));
    let macs = rrsigs.filter(|rrsig| rrsig.algorithm == run.answer().mac_key.as_ref().unwrap().algorithm);
    assert!(macs.count() > 0);
    if run.answer().message.len() <= limit { Outcome::Used { round_trips: 1 } } else { Outcome::Fallback }
}
