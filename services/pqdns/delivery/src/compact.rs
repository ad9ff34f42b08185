//! Compact denial of existence (RFC 9824), made from the answers of a server that holds an NSEC chain.
//!
//! Every RRSIG that must be made anew is left with an empty signature.

use bytes::Bytes;
use pqdns_wire::{Message, Name, Nsec, Rcode, Record, Rrsig, Rtype, ToName, TypeBitmap, child};

use crate::rrsigs::rrsig_in;

const NXNAME: Rtype = Rtype::from_int(128);

/// `None` leaves the answer as it is, which is right too: it shows no chain, or has no compact form.
pub(crate) fn compacted(answer: &Message) -> Option<Message> {
    let question = answer.question.as_ref()?;
    if question.rtype == NXNAME {
        let mut refusal = answer.reply(Rcode::FORMERR);
        refusal.set_edns(answer.edns().ok()?.as_ref());
        return Some(refusal);
    }
    let is_of_chain = |record: &Record| record.covered_type() == Rtype::NSEC;
    if question.rtype == Rtype::RRSIG || !answer.records().any(is_of_chain) {
        return None;
    }
    let mut compact = answer.clone();
    compact.authority.retain(|record| !is_of_chain(record));
    for record in compact.sections_mut().into_iter().flatten() {
        if let Some(rrsig) = rrsig_in(record) {
            // An answer from a wildcard is signed as if its name existed, and so needs no proof (3.3).
            if is_of_chain(record) || rrsig.wildcard_source(&record.owner).is_some() {
                record.rdata = unsigned(rrsig, &record.owner);
            }
        } else if is_of_chain(record) {
            record.rdata = minimal(&record.owner, Nsec::parse(&record.rdata).ok()?.types)?;
        }
    }
    let is_negative = answer.authority.iter().any(|record| record.rtype == Rtype::SOA);
    let denied = if is_negative { Some(negative(answer)?) } else { unsigned_delegation(answer) };
    let Some((name, types)) = denied else { return Some(compact) };
    let proof = proof(answer, &name, types)?;
    compact.header.set_rcode(Rcode::NOERROR);
    if is_negative && matches!(question.rtype, Rtype::NSEC | Rtype::ANY) {
        // The record says that it exists itself, so it is the answer.
        compact.authority.clear();
        compact.answer.extend(proof);
    } else {
        compact.authority.extend(proof);
    }
    Some(compact)
}

fn chain(answer: &Message) -> impl Iterator<Item = (&Name, Nsec)> {
    let records = answer.authority.iter().filter(|record| record.rtype == Rtype::NSEC);
    records.filter_map(|record| Some((&record.owner, Nsec::parse(&record.rdata).ok()?)))
}

fn is_delegation(types: &TypeBitmap) -> bool {
    types.contains(Rtype::NS) && !types.contains(Rtype::SOA)
}

/// The name that a negative answer is about, and the types to claim for it (3.1, 3.2).
fn negative(answer: &Message) -> Option<(Name, TypeBitmap)> {
    let mut name = answer.question.as_ref()?.name.clone();
    let aliases = || answer.answer.iter().filter(|record| record.rtype == Rtype::CNAME);
    for _ in aliases() {
        name = aliases().find(|record| record.owner == name).and_then(Record::target).unwrap_or(name);
    }
    if answer.header.rcode() == Rcode::NXDOMAIN {
        return Some((name, TypeBitmap::new([Rtype::RRSIG, Rtype::NSEC, NXNAME])));
    }
    let is_empty_non_terminal =
        chain(answer).any(|(_, nsec)| nsec.next != name && nsec.next.ends_with(&name));
    let is_source = |owner: &Name| {
        let encloser = owner.parent().filter(|_| owner.first().is_wildcard() && !is_empty_non_terminal);
        encloser.is_some_and(|encloser| name.ends_with(&encloser))
    };
    let matching = chain(answer).filter(|(owner, _)| **owner == name || is_source(owner));
    let closest = matching.max_by_key(|(owner, _)| (**owner == name, owner.label_count()));
    let types = closest.map_or_else(|| TypeBitmap::new([Rtype::RRSIG, Rtype::NSEC]), |(_, nsec)| nsec.types);
    Some((name, types))
}

fn unsigned_delegation(answer: &Message) -> Option<(Name, TypeBitmap)> {
    let cut = &answer.authority.iter().find(|record| record.rtype == Rtype::NS)?.owner;
    let (_, nsec) = chain(answer).find(|(owner, nsec)| *owner == cut && is_delegation(&nsec.types))?;
    Some((cut.clone(), nsec.types))
}

/// The data of an NSEC record that covers no other name. At a delegation, the next name is not below it (3.4).
fn minimal(owner: &Name, types: TypeBitmap) -> Option<Bytes> {
    let owner: Name = owner.to_canonical_name();
    let next = match owner.parent().filter(|_| is_delegation(&types)) {
        Some(parent) => child(&[owner.first().as_slice(), &[0]].concat(), &parent),
        None => child(&[0], &owner),
    };
    Some(Nsec { next: next?, types }.rdata())
}

fn unsigned(rrsig: Rrsig, owner: &Name) -> Bytes {
    Rrsig { labels: owner.rrsig_label_count(), signature: Bytes::new(), ..rrsig }.rdata()
}

/// One NSEC record, and an RRSIG for each key that signed the chain of the name's zone.
fn proof(answer: &Message, name: &Name, types: TypeBitmap) -> Option<Vec<Record>> {
    let signatures = || {
        let all = answer.authority.iter().filter_map(|record| Some((record, rrsig_in(record)?)));
        all.filter(|(_, rrsig)| rrsig.type_covered == Rtype::NSEC && name.ends_with(&rrsig.signer))
    };
    let (model, Rrsig { signer, .. }) = signatures().max_by_key(|(_, rrsig)| rrsig.signer.label_count())?;
    let record = |rtype, rdata| Record::new(name.clone(), rtype, model.ttl, rdata);
    let mut proof = vec![record(Rtype::NSEC, minimal(name, types)?)];
    for (_, rrsig) in
        signatures().filter(|(other, rrsig)| other.owner == model.owner && rrsig.signer == signer)
    {
        proof.push(record(Rtype::RRSIG, unsigned(rrsig, name)));
    }
    Some(proof)
}
