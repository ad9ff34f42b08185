//! What a testbed needs to know of a zone before it is signed.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::PathBuf;

use pqdns_crypto::Catalogue;
use pqdns_wire::{Name, Rtype, address, show_name};
use serde::Serialize;

use crate::error::{Result, ZoneError};
use crate::node::{Node, Standing};
use crate::read::SignedWith;
use crate::{Denial, Zone, name};

const MAX_HOSTS: usize = 1_000;

#[derive(Debug, Serialize)]
pub struct Inspection {
    /// Without duplicates, and without what an earlier signing left.
    pub records: u64,
    /// Those that denial accounts for: the apex and the delegations, but no glue.
    pub names: u64,
    pub delegations: u64,
    /// Those with a DS record.
    pub signed_delegations: u64,
    /// With NSEC: the zone's own, the DNSKEY set, and each NSEC record.
    pub rrsets_to_sign: u64,
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
    /// That of an earlier signing.
    pub denial: Option<&'static str>,
    pub signed_with: Option<SignedWith>,
    pub hosts: Vec<String>,
    pub cut: Option<Cut>,
}

/// What stands in the way of delegating a child.
#[derive(Debug, Serialize)]
pub struct Cut {
    pub name: String,
    #[serde(rename = "type")]
    pub rtype: String,
    /// Those that this zone has for a delegation's name servers.
    pub addresses: Vec<IpAddr>,
}

impl Zone {
    pub fn inspect(&self, child: Option<&Name>, catalogue: &Catalogue) -> Result<Inspection> {
        let count = |standing| self.names().filter(|&index| self.standing(index) == standing).count() as u64;
        Ok(Inspection {
            records: self.totals.records,
            names: self.totals.chain_names,
            delegations: count(Standing::SecureCut) + count(Standing::InsecureCut),
            signed_delegations: count(Standing::SecureCut),
            rrsets_to_sign: self.totals.signed_rrsets + 1 + self.totals.chain_names,
            files: self.files(),
            warnings: self.warnings().lines(),
            denial: self.old_signing().denial.map(Denial::into),
            signed_with: self.places.old_keys.describe(catalogue),
            hosts: self.hosts(),
            cut: child.map_or(Ok(None), |child| self.cut(child))?,
        })
    }

    /// In the order of the file.
    fn hosts(&self) -> Vec<String> {
        let is_host = |&index: &usize| {
            self.standing(index) == Standing::Authoritative
                && !name::is_wildcard(self.owner(index))
                && self.node(index).rrset(Rtype::A).is_some()
        };
        let mut first = BTreeSet::new();
        for index in (0..self.node_count()).filter(is_host) {
            first.insert((self.reading_order(index), index));
            if first.len() > MAX_HOSTS {
                first.pop_last();
            }
        }
        first.into_iter().map(|(_, index)| name::show(self.owner(index))).collect()
    }

    fn cut(&self, child: &Name) -> Result<Option<Cut>> {
        let lowered = child.as_slice().to_ascii_lowercase();
        if !name::is_within(&lowered, self.apex()) {
            let (child, origin) = (show_name(child), name::show(self.apex()));
            return Err(ZoneError::Input(format!(
                "{child} is outside the zone {origin}; name a child below it"
            )));
        }
        let cut = name::suffixes(&lowered).filter_map(|ancestor| self.find(ancestor)).find_map(|node| {
            let rtype = match node.standing {
                Standing::SecureCut | Standing::InsecureCut => Rtype::NS,
                Standing::Authoritative if node.rrset(Rtype::DNAME).is_some() => Rtype::DNAME,
                Standing::Authoritative if node.owner == lowered && node.rrset(Rtype::CNAME).is_some() => {
                    Rtype::CNAME
                }
                _ => return None,
            };
            let addresses = if rtype == Rtype::NS { self.glue(&node) } else { Vec::new() };
            Some(Cut { name: name::show(node.owner), rtype: rtype.to_string(), addresses })
        });
        Ok(cut)
    }

    fn glue(&self, delegation: &Node) -> Vec<IpAddr> {
        let servers = delegation.records_of(Rtype::NS).iter().filter_map(|server| self.find(server.rdata));
        let records = servers.flat_map(|server| server.records);
        let addresses = records.filter_map(|record| address(record.rtype, record.rdata));
        addresses.collect::<BTreeSet<_>>().into_iter().collect()
    }
}
