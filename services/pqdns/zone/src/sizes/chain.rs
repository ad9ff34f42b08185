//! The denial records that the signer would make, and which of them prove what (RFC 4035, 3.1.3; RFC 5155, 7.2).

use std::borrow::Cow;

use pqdns_wire::Rtype;

use crate::nsec3::{self, Hashing, Link};
use crate::{Denial, Zone, name};

/// Algorithm, flags, iterations, an empty salt and a counted hash.
const NSEC3_FIXED_BYTES: usize = 5 + 21;

pub(super) enum Chain {
    /// The nodes that have a record.
    Nsec(Vec<u32>),
    Nsec3(Vec<Link>),
}

/// A record's place in its chain.
pub(super) type Proof = usize;

impl Chain {
    pub fn new(zone: &Zone, denial: Denial) -> Self {
        if denial == Denial::Nsec {
            return Self::Nsec(zone.names().map(|index| index as u32).collect());
        }
        Self::Nsec3(nsec3::chain(zone, Hashing::default(), denial == Denial::Nsec3OptOut))
    }

    pub fn rtype(&self) -> Rtype {
        match self {
            Self::Nsec(_) => Rtype::NSEC,
            Self::Nsec3(_) => Rtype::NSEC3,
        }
    }

    /// The record's owner, and the length of its data.
    pub fn record<'z>(&self, zone: &'z Zone, proof: Proof) -> (Cow<'z, [u8]>, usize) {
        match self {
            Self::Nsec(nodes) => {
                let (index, next) = (nodes[proof] as usize, nodes[(proof + 1) % nodes.len()] as usize);
                (
                    zone.owner(index).into(),
                    zone.owner(next).len() + zone.nsec_types(&zone.node(index)).as_slice().len(),
                )
            }
            Self::Nsec3(links) => {
                let types = links[proof].bitmap(zone, &nsec3::ADDED_AT_APEX);
                (
                    nsec3::owner(&links[proof].hash, zone.apex()).into(),
                    NSEC3_FIXED_BYTES + types.as_slice().len(),
                )
            }
        }
    }

    /// The record that matches or covers a name, and whether it matches.
    pub fn link(&self, zone: &Zone, name: &[u8]) -> (Proof, bool) {
        let (found, length) = match self {
            Self::Nsec(nodes) => (
                nodes.binary_search_by(|&index| name::compare(zone.owner(index as usize), name)),
                nodes.len(),
            ),
            Self::Nsec3(links) => {
                (links.binary_search_by_key(&Hashing::default().hash(name), |link| link.hash), links.len())
            }
        };
        found.map_or_else(|after| ((after + length - 1) % length, false), |at| (at, true))
    }

    pub fn no_data(&self, zone: &Zone, name: &[u8]) -> Vec<Proof> {
        match self {
            Self::Nsec(_) => vec![self.link(zone, name).0],
            Self::Nsec3(_) => self.encloser_proof(zone, name, name).0,
        }
    }

    /// That the name is missing; and that its wildcard is too, or else which types that has.
    pub fn no_name(&self, zone: &Zone, missing: &[u8], encloser: &[u8]) -> Vec<Proof> {
        let (mut proofs, encloser) = match self {
            Self::Nsec(_) => (vec![self.link(zone, missing).0], encloser),
            Self::Nsec3(_) => self.encloser_proof(zone, missing, encloser),
        };
        proofs.push(self.link(zone, &name::wildcard(encloser)).0);
        proofs
    }

    pub fn wildcard_applied(&self, zone: &Zone, missing: &[u8], encloser: &[u8]) -> Proof {
        match self {
            Self::Nsec(_) => self.link(zone, missing).0,
            Self::Nsec3(_) => self.link(zone, name::step_toward(missing, encloser)).0,
        }
    }

    /// Under opt-out, the closest provable encloser may lie above names that exist.
    fn encloser_proof<'n>(&self, zone: &Zone, subject: &[u8], start: &'n [u8]) -> (Vec<Proof>, &'n [u8]) {
        let mut links = name::suffixes(start).map(|encloser| (self.link(zone, encloser), encloser));
        let ((matching, _), encloser) =
            links.find(|((_, matches), _)| *matches).expect("the apex has a record");
        let cover = (encloser != subject).then(|| self.link(zone, name::step_toward(subject, encloser)).0);
        ([matching].into_iter().chain(cover).collect(), encloser)
    }
}
