//! The NSEC chain (RFC 4035, 2.3) and the NSEC3 chain (RFC 5155, 7.1).

use pqdns_wire::{Bytes, Nsec, Nsec3, Rtype, TypeBitmap};

use super::Audit;
use crate::node::{Node, Standing};
use crate::nsec3::{self, Hash, Hashing, Link};
use crate::rdata::BASE32;
use crate::store::Stored;
use crate::{Denial, Zone, name};

/// Each is a hash per name. RFC 9276 asks for none, and lets validators refuse any.
const MAX_ITERATIONS: u16 = 500;

pub(super) fn check_nsec(node: &Node, index: usize, zone_has_nsec: bool, audit: &mut Audit) {
    let owner = node.owner;
    match (node.records_of(Rtype::NSEC), zone_has_nsec && node.standing.is_in_chain()) {
        ([], false) => {}
        ([], true) => audit.problem(node.place(), owner, || "has no NSEC record".into()),
        ([stray, ..], false) => {
            audit.problem(stray.place, owner, || "has an NSEC record, but is in no NSEC chain".into())
        }
        ([_, second, ..], true) => {
            audit.problem(second.place, owner, || "has more than one NSEC record".into())
        }
        ([record], true) => {
            let nsec =
                Nsec::parse(&Bytes::copy_from_slice(record.rdata)).expect("data is checked as it is read");
            let (found, next) = (nsec.next.as_slice(), audit.zone.next_in_chain(index));
            if !found.eq_ignore_ascii_case(next) {
                audit.problem(record.place, owner, || {
                    format!("NSEC points to {}, not {}", name::show(found), name::show(next))
                });
            }
            let types = node.bitmap(&[Rtype::NSEC]);
            if nsec.types != types {
                audit.problem(record.place, owner, || {
                    format!("NSEC lists [{}], not [{}]", list(&nsec.types), list(&types))
                });
            }
        }
    }
}

fn list(types: &TypeBitmap) -> String {
    types.iter().map(|rtype| rtype.to_string()).collect::<Vec<_>>().join(" ")
}

/// An NSEC3 record that the zone has.
struct Published {
    hash: Hash,
    node: u32,
    opt_out: bool,
    /// Some name hashes to it.
    claimed: bool,
}

impl Published {
    fn record<'a>(&self, zone: &'a Zone) -> Stored<'a> {
        zone.node(self.node as usize).records_of(Rtype::NSEC3)[0]
    }
}

fn parse_nsec3(record: &Stored) -> Nsec3 {
    Nsec3::parse(&Bytes::copy_from_slice(record.rdata)).expect("data is checked as it is read")
}

pub(super) fn check_nsec3_chain(apex: &Node, audit: &mut Audit) -> Denial {
    let (zone, parameters) = (audit.zone, apex.records_of(Rtype::NSEC3PARAM));
    let hashing = match (parameters.len(), parameters[0].rdata) {
        (1, &[Nsec3::SHA1, 0, high, low, _, ref salt @ ..])
            if u16::from_be_bytes([high, low]) <= MAX_ITERATIONS =>
        {
            Hashing { salt, iterations: u16::from_be_bytes([high, low]) }
        }
        _ => {
            audit.problem(parameters[0].place, apex.owner, || {
                format!("NSEC3PARAM: the chain is unchecked; it takes one record with hash 1, flags 0 and at most {MAX_ITERATIONS} iterations")
            });
            return Denial::Nsec3;
        }
    };
    // Base32hex keeps order, so these are sorted by hash.
    let mut published: Vec<Published> =
        (0..zone.node_count()).filter_map(|index| publish(index, hashing, audit)).collect();
    for link in nsec3::chain(zone, hashing, false) {
        check_name(&link, hashing, &mut published, audit);
    }
    for (entry, next) in published.iter().zip(published.iter().cycle().skip(1)) {
        let (record, owner) = (entry.record(zone), zone.owner(entry.node as usize));
        let found = parse_nsec3(&record).next_hash;
        if found != next.hash[..] {
            let text =
                || format!("NSEC3 points to {}, not {}", BASE32.encode(&found), BASE32.encode(&next.hash));
            audit.problem(record.place, owner, text);
        }
        if !entry.claimed {
            audit.problem(record.place, owner, || "NSEC3 belongs to no name of the zone".into());
        }
    }
    if published.iter().any(|entry| entry.opt_out) { Denial::Nsec3OptOut } else { Denial::Nsec3 }
}

/// The node's NSEC3 record, if it has one that is part of the chain.
fn publish(index: usize, hashing: Hashing, audit: &mut Audit) -> Option<Published> {
    let node = audit.zone.node(index);
    let records = node.rrset(Rtype::NSEC3)?.records;
    let nsec3 = parse_nsec3(&records[0]);
    let hash = BASE32.decode(name::first_label(node.owner)).ok().and_then(|hash| Hash::try_from(hash).ok());
    let same_hashing = (nsec3.hash_algorithm, nsec3.iterations, &nsec3.salt[..])
        == (Nsec3::SHA1, hashing.iterations, hashing.salt);
    let fault = match hash.filter(|_| name::parent(node.owner) == Some(audit.zone.apex())) {
        None => "has an NSEC3 record, but is not a hash directly below the apex",
        Some(_) if records.len() > 1 => "has more than one NSEC3 record",
        Some(_) if !same_hashing => {
            "NSEC3 has another hash algorithm, iteration count or salt than NSEC3PARAM"
        }
        Some(_) if nsec3.flags > Nsec3::OPT_OUT => "NSEC3 has unknown flags, so validators ignore it",
        Some(hash) => {
            return Some(Published { hash, node: index as u32, opt_out: nsec3.flags != 0, claimed: false });
        }
    };
    audit.problem(records[0].place, node.owner, || fault.into());
    None
}

fn check_name(link: &Link, hashing: Hashing, published: &mut [Published], audit: &mut Audit) {
    let (zone, owner) = (audit.zone, link.name(audit.zone));
    let find = |hash: &Hash| published.binary_search_by(|entry| entry.hash.cmp(hash));
    let parent = name::parent(owner).filter(|parent| parent.len() > zone.apex().len());
    let missing_parent = parent.filter(|parent| find(&hashing.hash(parent)).is_err());
    match find(&link.hash) {
        Ok(at) => {
            published[at].claimed = true;
            let (record, types) = (published[at].record(zone), link.bitmap(zone, &[]));
            let found = parse_nsec3(&record).types;
            if found != types {
                audit.problem(record.place, owner, || {
                    format!("NSEC3 lists [{}], not [{}]", list(&found), list(&types))
                });
            }
            // This is what holds an empty non-terminal in an opt-out chain.
            if let Some(parent) = missing_parent {
                audit.problem(record.place, parent, || {
                    format!("has no NSEC3 record, though {} has one", name::show(owner))
                });
            }
        }
        Err(at) => {
            let may_be_left_out =
                link.is_empty_non_terminal() || zone.standing(link.node()) == Standing::InsecureCut;
            // Only the highest name that is left out is ever proved absent (RFC 5155, 7.2.7).
            let covering = published[..at].last().or(published.last());
            let opted_out = missing_parent.is_some() || covering.is_some_and(|entry| entry.opt_out);
            if !(may_be_left_out && opted_out) {
                let text = || format!("has no NSEC3 record (its hash is {})", BASE32.encode(&link.hash));
                audit.problem(zone.node(link.node()).place(), owner, text);
            }
        }
    }
}
