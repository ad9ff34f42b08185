//! The RRsets that the signer would write, name by name. A signature is only noted.

use std::borrow::Cow;

use pqdns_wire::Rtype;

use crate::node::Standing;
use crate::nsec3::{self, Hashing, Link};
use crate::sign::NSEC3PARAM;
use crate::{Denial, Zone};

#[derive(PartialEq, Eq)]
pub(super) struct WrittenRrset<'z> {
    pub rtype: Rtype,
    pub ttl: u32,
    /// In canonical order. Empty for the DNSKEY set, which depends on the keys.
    pub records: Vec<Cow<'z, [u8]>>,
    pub is_signed: bool,
}

impl WrittenRrset<'_> {
    pub fn is_key_set(&self) -> bool {
        self.records.is_empty()
    }
}

pub(super) struct Owner<'z> {
    pub name: Cow<'z, [u8]>,
    pub sets: Vec<WrittenRrset<'z>>,
}

pub(super) struct SignedZone<'z> {
    zone: &'z Zone,
    denial: Denial,
    denial_ttl: u32,
    /// Empty with NSEC.
    links: Vec<Link>,
}

impl<'z> SignedZone<'z> {
    pub fn new(zone: &'z Zone, denial: Denial) -> Self {
        let links = match denial {
            Denial::Nsec => Vec::new(),
            _ => nsec3::chain(zone, Hashing::default(), denial == Denial::Nsec3OptOut),
        };
        Self { zone, denial, denial_ttl: zone.denial_ttl(), links }
    }

    pub fn apex(&self) -> &'z [u8] {
        self.zone.apex()
    }

    pub fn soa(&self) -> &'z [u8] {
        self.zone.soa().rdata
    }

    /// The zone's own names, in canonical order.
    pub fn names(&self) -> impl Iterator<Item = Owner<'z>> {
        let nodes = 0..self.zone.node_count();
        nodes.filter(|&index| self.zone.standing(index) != Standing::BelowDname).map(|index| self.name(index))
    }

    /// The owners of NSEC3 records, in canonical order.
    pub fn hashes(&self) -> impl Iterator<Item = Owner<'z>> {
        self.links.iter().zip(self.links.iter().cycle().skip(1)).map(|(link, next)| {
            let types = link.bitmap(self.zone, &nsec3::ADDED_AT_APEX);
            // Of the right length, and equal where the real ones are: the flags are the same throughout.
            let rdata = [&NSEC3PARAM[..], &[next.hash.len() as u8], &next.hash, types.as_slice()].concat();
            let name = nsec3::owner(&link.hash, self.apex()).into();
            Owner { name, sets: vec![self.made(Rtype::NSEC3, vec![rdata.into()])] }
        })
    }

    fn name(&self, index: usize) -> Owner<'z> {
        let node = self.zone.node(index);
        let own = node.rrsets().map(|rrset| WrittenRrset {
            rtype: rrset.rtype(),
            ttl: rrset.ttl(),
            records: rrset.records.iter().map(|record| record.rdata.into()).collect(),
            is_signed: node.standing.signs(rrset.rtype()),
        });
        let mut sets = Vec::from_iter(own);
        if index == 0 {
            sets.push(self.made(Rtype::DNSKEY, Vec::new()));
        }
        if self.denial == Denial::Nsec && node.standing.is_in_chain() {
            let rdata = [self.zone.next_in_chain(index), self.zone.nsec_types(&node).as_slice()].concat();
            sets.push(self.made(Rtype::NSEC, vec![rdata.into()]));
        } else if index == 0 {
            sets.push(self.made(Rtype::NSEC3PARAM, vec![NSEC3PARAM.as_slice().into()]));
        }
        Owner { name: node.owner.into(), sets }
    }

    fn made(&self, rtype: Rtype, records: Vec<Cow<'z, [u8]>>) -> WrittenRrset<'z> {
        WrittenRrset { rtype, ttl: self.denial_ttl, records, is_signed: true }
    }
}
