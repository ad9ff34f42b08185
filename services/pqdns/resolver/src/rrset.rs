//! Records grouped by owner and type, with the RRSIGs that cover them.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::net::IpAddr;

use pqdns_wire::{Bytes, Class, Name, Record, Rrsig, Rtype, address, show_name};

use crate::limits;

#[derive(Debug, Clone)]
pub struct Rrset {
    pub owner: Name,
    pub rtype: Rtype,
    /// The lowest of its records'. It overrides theirs.
    pub ttl: u32,
    pub records: Vec<Record>,
    pub signatures: Vec<Record>,
}

impl Rrset {
    pub fn of(record: Record) -> Self {
        let (owner, rtype, ttl) = (record.owner.clone(), record.rtype, record.ttl);
        Self { owner, rtype, ttl, records: vec![record], signatures: Vec::new() }
    }

    /// Groups the records of class IN at or below `zone`, and drops the rest and duplicates. An RRSIG whose
    /// records are absent makes a set with none.
    pub fn group(records: impl IntoIterator<Item = Record>, zone: &Name) -> Vec<Self> {
        let (mut sets, mut places, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
        for mut record in records {
            if record.class != Class::IN || record.rtype == Rtype::OPT || !record.owner.ends_with(zone) {
                continue;
            }
            let (owner, rtype) = (record.owner.clone(), record.covered_type());
            let place = *places.entry((owner.clone(), rtype)).or_insert(sets.len());
            if place == sets.len() {
                sets.push(Self {
                    owner,
                    rtype,
                    ttl: limits::MAX_TTL,
                    records: Vec::new(),
                    signatures: Vec::new(),
                });
            }
            if !seen.insert((place, record.rtype, record.canonical_rdata())) {
                continue;
            }
            // A slice would keep the whole message alive in the cache, uncounted.
            record.rdata = Bytes::copy_from_slice(&record.rdata);
            let set = &mut sets[place];
            if record.rtype == Rtype::RRSIG {
                set.signatures.push(record);
            } else {
                set.ttl = set.ttl.min(usable_ttl(record.ttl));
                set.records.push(record);
            }
        }
        sets
    }

    pub fn rrsigs(&self) -> impl Iterator<Item = Rrsig> {
        self.signatures.iter().filter_map(|record| Rrsig::parse(&record.rdata).ok())
    }

    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.records.iter().filter_map(|record| address(record.rtype, &record.rdata))
    }

    pub fn is_signed_by(&self, zone: &Name) -> bool {
        self.rrsigs().any(|rrsig| rrsig.signer == *zone)
    }

    pub fn bytes(&self) -> usize {
        let records = self.records.iter().chain(&self.signatures);
        size_of::<Self>() + records.map(|record| size_of::<Record>() + record.wire_len()).sum::<usize>()
    }
}

/// A TTL with its top bit set counts as zero (RFC 2181, 8).
pub fn usable_ttl(ttl: u32) -> u32 {
    if ttl >> 31 == 0 { ttl.min(limits::MAX_TTL) } else { 0 }
}

impl fmt::Display for Rrset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", show_name(&self.owner), self.rtype)
    }
}
