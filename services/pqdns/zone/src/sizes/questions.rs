//! Questions made from a zone's own names, for a user who has no query file.

use pqdns_wire::Rtype;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::{KINDS, Kind, Queries, Query};
use crate::node::{Node, Standing};
use crate::{Zone, name};

/// A name is asked for the first of these that it lacks.
const COMMON_TYPES: [Rtype; 6] = [Rtype::AAAA, Rtype::A, Rtype::HTTPS, Rtype::MX, Rtype::TXT, Rtype::NULL];

impl Queries {
    /// For each kind of answer, the questions about at most `max_names` names, drawn evenly.
    pub fn from_zone(zone: &Zone, max_names: usize) -> Self {
        let (mut queries, mut sampled) = (Vec::new(), Vec::new());
        for kind in KINDS {
            let is_asked = |&index: &usize| match (kind, zone.standing(index)) {
                (Kind::Dnskey, _) => index == 0,
                (Kind::Nxdomain, standing) => standing.is_in_chain(),
                (Kind::Positive | Kind::Nodata, Standing::Authoritative)
                | (Kind::Positive | Kind::Referral, Standing::SecureCut)
                | (Kind::Nodata | Kind::Referral, Standing::InsecureCut) => true,
                _ => false,
            };
            let mut nodes: Vec<usize> = (0..zone.node_count()).filter(is_asked).collect();
            if nodes.len() > max_names {
                let drawn =
                    rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(0), nodes.len(), max_names);
                nodes = drawn.into_iter().map(|at| nodes[at]).collect();
                nodes.sort_unstable();
                sampled.push(kind);
            }
            let asked = nodes.into_iter().flat_map(|index| questions(kind, &zone.node(index), index == 0));
            queries.extend(asked.map(|(name, rtype)| Query {
                name,
                rtype,
                count: 1,
                options: None,
                meant: Some(kind),
            }));
        }
        queries.retain(|query| name::length(&query.name) == Some(query.name.len()));
        Self { queries, sampled, file: None }
    }
}

/// The node's own, or for a wildcard one that it matches, which may come out too long.
pub(crate) fn answered_name(node: &Node, is_apex: bool) -> Vec<u8> {
    match name::parent(node.owner) {
        Some(parent) if name::is_wildcard(node.owner) && !is_apex => [b"\x03any", parent].concat(),
        _ => node.owner.into(),
    }
}

pub(crate) fn lacking_type(node: &Node) -> Option<Rtype> {
    COMMON_TYPES.into_iter().find(|&rtype| node.rrset(rtype).is_none())
}

/// A name may come out too long.
fn questions(kind: Kind, node: &Node, is_apex: bool) -> Vec<(Vec<u8>, Rtype)> {
    let below = |label: &[u8], parent: &[u8]| [&[label.len() as u8], label, parent].concat();
    let (label, parent) = (name::first_label(node.owner), name::parent(node.owner).unwrap_or_default());
    let own = answered_name(node, is_apex);
    match kind {
        Kind::Positive => {
            let types = node.rrsets().map(|rrset| rrset.rtype()).filter(|&rtype| node.standing.signs(rtype));
            types.map(|rtype| (own.clone(), rtype)).collect()
        }
        Kind::Referral => vec![(below(b"www", node.owner), Rtype::A)],
        Kind::Nxdomain if is_apex => vec![(below(b"0-missing", node.owner), Rtype::A)],
        // Like a slip of the finger, it falls next to the name, so that every gap in the chain is tried.
        Kind::Nxdomain => vec![(below(&[label, b"0"].concat(), parent), Rtype::A)],
        Kind::Nodata if node.standing == Standing::InsecureCut => vec![(own, Rtype::DS)],
        Kind::Nodata => lacking_type(node).map(|rtype| (own, rtype)).into_iter().collect(),
        Kind::Dnskey => vec![(own, Rtype::DNSKEY)],
    }
}
