//! Signatures: each must be good, and each RRset needs one per algorithm (RFC 4035, 2.2; RFC 6840, 5.11).

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use pqdns_crypto::mtl::Signature;
use pqdns_crypto::{Catalogue, VerifyingKey};
use pqdns_key_delivery::Reference;
use pqdns_wire::{Bytes, Dnskey, Ds, RRSIG_FIXED_BYTES, Rrsig, Rtype};

use super::{Audit, references};
use crate::error::Findings;
use crate::keys::MAX_KEYS;
use crate::name;
use crate::node::{Node, Rrset};
use crate::sign::ladders::carries_ladder;
use crate::store::Stored;
use crate::time::show_time;

/// With the limit on keys that share a tag, this keeps the work linear in the zone's size.
pub(crate) const MAX_SIGNATURES_PER_RRSET: usize = 64;

struct Key {
    verifier: VerifyingKey,
    /// It may sign only the DNSKEY set (RFC 5011, 2.1).
    revoked: bool,
    is_entry_point: bool,
}

#[derive(Default)]
pub(super) struct Keyring {
    /// By algorithm and tag.
    keys: HashMap<(u8, u16), Vec<Key>>,
    required_algorithms: BTreeSet<u8>,
    /// Or one of whose keys could not be had. Reported once, at their keys.
    unknown_algorithms: BTreeSet<u8>,
    /// Algorithms that sign only the DNSKEY set (true), or only the rest (false).
    partial_algorithms: HashMap<u8, bool>,
    /// Keys that sign the apex, and so presumably the zone, without being in the DNSKEY set.
    unpublished: BTreeSet<(u8, u16)>,
    now: u32,
}

fn covered(rrsig: &Stored) -> u16 {
    u16::from_be_bytes([rrsig.rdata[0], rrsig.rdata[1]])
}

/// The key's algorithm and tag.
pub(crate) fn signer_of(rrsig: &Stored) -> (u8, u16) {
    (rrsig.rdata[2], u16::from_be_bytes([rrsig.rdata[16], rrsig.rdata[17]]))
}

/// Signatures are sorted by their data, which starts with the type covered.
pub(crate) fn signatures_of<'n, 'a>(node: &'n Node<'a>, rtype: Rtype) -> &'n [Stored<'a>] {
    let all = node.records_of(Rtype::RRSIG);
    let own = &all[all.partition_point(|rrsig| covered(rrsig) < rtype.to_int())..];
    &own[..own.partition_point(|rrsig| covered(rrsig) == rtype.to_int())]
}

impl Keyring {
    /// `None` if the zone has no key to sign with.
    pub fn new(
        apex: &Node,
        catalogue: &Catalogue,
        web_root: &Path,
        now: u32,
        audit: &mut Audit,
    ) -> Option<Self> {
        let mut ring = Self { now, ..Self::default() };
        for record in apex.records_of(Rtype::DNSKEY) {
            let key =
                Dnskey::parse(&Bytes::copy_from_slice(record.rdata)).expect("data is checked as it is read");
            let key = match Reference::parse(&key) {
                None => key,
                Some(reference) => match references::follow(&reference, audit.zone, web_root) {
                    Ok(key) => key,
                    Err(cause) => {
                        let Ds { key_tag, algorithm, .. } = reference.ds;
                        audit.problem(record.place, apex.owner, || format!("DNSKEY {key_tag}: {cause}"));
                        ring.required_algorithms.insert(algorithm);
                        ring.unknown_algorithms.insert(algorithm);
                        continue;
                    }
                },
            };
            let is_zone_key = key.flags & Dnskey::ZONE != 0 && key.protocol == Dnskey::PROTOCOL;
            if is_zone_key
                && catalogue.kem_by_number(key.algorithm).is_none()
                && let Err(cause) = ring.add(&key, catalogue)
            {
                audit.problem(record.place, apex.owner, || format!("DNSKEY {}: {cause}", key.tag()));
            }
        }
        if ring.required_algorithms.is_empty() {
            audit.problem(apex.place(), apex.owner, || {
                "has no signing key in a DNSKEY record: the zone is not signed".into()
            });
            return None;
        }
        ring.learn_ladders(apex);
        Some(ring)
    }

    /// Condensed signatures are judged by the ladders that a sidecar would find.
    fn learn_ladders(&self, apex: &Node) {
        for rrset in apex.rrsets().filter(|rrset| carries_ladder(*rrset, apex.owner)) {
            for record in signatures_of(apex, rrset.rtype()).iter().take(MAX_SIGNATURES_PER_RRSET) {
                let field = record.rdata.get(RRSIG_FIXED_BYTES + apex.owner.len()..);
                let Some(ladder) = field.and_then(|field| Signature::parse(field)?.ladder) else { continue };
                let keys = self.keys.get(&signer_of(record)).into_iter().flatten();
                for trusted in keys.filter_map(|key| key.verifier.ladders()) {
                    trusted.learn(&ladder);
                }
            }
        }
    }

    fn add(&mut self, key: &Dnskey, catalogue: &Catalogue) -> Result<(), String> {
        let (algorithm, revoked) = (key.algorithm, key.flags & Dnskey::REVOKE != 0);
        if !revoked {
            self.required_algorithms.insert(algorithm);
        }
        if !catalogue.can_verify(algorithm) {
            self.unknown_algorithms.insert(algorithm);
            return Err(format!(
                "algorithm {algorithm} is unknown, so its signatures are unchecked; see --algorithm-number"
            ));
        }
        let verifier =
            catalogue.verifying_key(algorithm, &key.public_key).map_err(|cause| cause.to_string())?;
        let sharing = self.keys.entry((algorithm, key.tag())).or_default();
        if sharing.len() == MAX_KEYS {
            return Err(format!("more than {MAX_KEYS} keys have this tag"));
        }
        sharing.push(Key { verifier, revoked, is_entry_point: key.flags & Dnskey::SEP != 0 });
        Ok(())
    }

    /// Allows the two layouts that validators accept although RFC 4035 does not: an algorithm for the KSK and another
    /// for the ZSK, and signatures ahead of their key (RFC 6840, 5.11 and 5.12). The apex shows whether they are meant.
    pub fn allow_transitions(&mut self, apex: &Node, warnings: &mut Findings) {
        let signers = |rtype| {
            let all = signatures_of(apex, rtype).iter().take(MAX_SIGNATURES_PER_RRSET).map(signer_of);
            all.partition::<Vec<_>, _>(|key| self.keys.contains_key(key))
        };
        let [(of_keys, early_of_keys), (of_data, early_of_data)] = [Rtype::DNSKEY, Rtype::SOA].map(signers);
        if of_keys.is_empty() || of_data.is_empty() {
            return;
        }
        let early = early_of_keys.into_iter().chain(early_of_data);
        self.unpublished =
            early.filter(|(algorithm, _)| !self.unknown_algorithms.contains(algorithm)).collect();
        for (algorithm, tag) in &self.unpublished {
            warnings.add(|| format!("key {tag} of algorithm {algorithm} signs but is not published, so its signatures are unchecked"));
        }
        for &algorithm in &self.required_algorithms {
            let [signs_keys, signs_data] =
                [&of_keys, &of_data].map(|keys| keys.iter().any(|key| key.0 == algorithm));
            let mut own = self.keys.iter().filter(|(id, _)| id.0 == algorithm).flat_map(|(_, keys)| keys);
            if signs_keys != signs_data && own.all(|key| key.is_entry_point == signs_keys) {
                self.partial_algorithms.insert(algorithm, signs_keys);
                let what = if signs_keys { "only the DNSKEY set" } else { "all but the DNSKEY set" };
                warnings.add(|| format!("algorithm {algorithm} signs {what}; RFC 4035 forbids that, and validators must accept it"));
            }
        }
    }

    pub fn check(&self, node: &Node, audit: &mut Audit) {
        let signatures = node.records_of(Rtype::RRSIG);
        audit.verdict.rrsigs += signatures.len() as u64;
        let at_apex = node.owner == audit.zone.apex();
        for rrset in node.rrsets().filter(|rrset| node.standing.signs(rrset.rtype())) {
            let (rtype, place) = (rrset.rtype(), rrset.records[0].place);
            let own = signatures_of(node, rtype);
            if own.len() > MAX_SIGNATURES_PER_RRSET {
                audit.problem(place, node.owner, || {
                    format!("{rtype} has more than {MAX_SIGNATURES_PER_RRSET} signatures")
                });
                continue;
            }
            for &algorithm in &self.required_algorithms {
                let is_key_set = at_apex && rtype == Rtype::DNSKEY;
                let is_due =
                    self.partial_algorithms.get(&algorithm).is_none_or(|&only_keys| only_keys == is_key_set);
                let is_there = own
                    .iter()
                    .map(signer_of)
                    .any(|key| key.0 == algorithm && !self.unpublished.contains(&key));
                if is_due != is_there {
                    audit.problem(place, node.owner, || match is_due {
                        true => format!("{rtype} has no signature of algorithm {algorithm}"),
                        false => {
                            format!("{rtype} has a signature of algorithm {algorithm}, which the SOA lacks")
                        }
                    });
                }
            }
            own.iter().for_each(|rrsig| self.check_signature(rrset, rrsig, audit));
        }
        for rrsig in signatures {
            let rtype = Rtype::from_int(covered(rrsig));
            if node.records.binary_search_by_key(&rtype.to_int(), |record| record.rtype.to_int()).is_err() {
                audit.problem(rrsig.place, node.owner, || {
                    format!("has a signature for {rtype}, but no such records")
                });
            } else if !node.standing.signs(rtype) {
                audit.problem(rrsig.place, node.owner, || {
                    format!("{rtype} must not be signed: it is not this zone's own data")
                });
            }
        }
    }

    fn check_signature(&self, rrset: Rrset, record: &Stored, audit: &mut Audit) {
        let rrsig =
            Rrsig::parse(&Bytes::copy_from_slice(record.rdata)).expect("data is checked as it is read");
        if self.unknown_algorithms.contains(&rrsig.algorithm) || self.unpublished.contains(&signer_of(record))
        {
            return audit.verdict.unchecked += 1;
        }
        let fault = match self.fault(rrset, &rrsig, record.rdata, audit.zone.apex()) {
            Some(fault) => fault,
            None if rrsig.expired(self.now) => {
                audit.verdict.expired += 1;
                format!("expired on {}", show_time(rrsig.expiration))
            }
            None if rrsig.not_yet_valid(self.now) => {
                audit.verdict.not_yet_valid += 1;
                format!("is not valid until {}", show_time(rrsig.inception))
            }
            None => return audit.verdict.valid += 1,
        };
        let (rtype, tag) = (rrset.rtype(), rrsig.key_tag);
        audit.problem(record.place, rrset.owner, || format!("{rtype}: the signature by key {tag} {fault}"));
    }

    /// What is wrong with a signature at any time.
    fn fault(&self, rrset: Rrset, rrsig: &Rrsig, rdata: &[u8], apex: &[u8]) -> Option<String> {
        if rrsig.signer.as_slice() != apex {
            return Some(format!("names another zone, {}", name::show(rrsig.signer.as_slice())));
        }
        if rrsig.labels != name::rrsig_labels(rrset.owner) {
            return Some(format!("counts {} labels, not {}", rrsig.labels, name::rrsig_labels(rrset.owner)));
        }
        let Some(keys) = self.keys.get(&(rrsig.algorithm, rrsig.key_tag)) else {
            return Some(format!("has no signing key of algorithm {} in the DNSKEY set", rrsig.algorithm));
        };
        let is_condensed = || Signature::parse(&rrsig.signature).is_some_and(|it| it.ladder.is_none());
        if keys[0].verifier.ladders().is_some() && carries_ladder(rrset, apex) && is_condensed() {
            return Some("is condensed, and must carry the key's ladder".into());
        }
        let mut input = rdata[..rdata.len() - rrsig.signature.len()].to_vec();
        rrset.put_signed_form(rrsig.original_ttl, &mut input);
        match keys.iter().find(|key| key.verifier.verify(&input, &rrsig.signature)) {
            None => Some("does not verify".into()),
            Some(key) if key.revoked && rrset.rtype() != Rtype::DNSKEY => {
                Some("is from a revoked key".into())
            }
            Some(_) if rrsig.original_ttl != rrset.ttl() => {
                Some(format!("is for TTL {}, and the records have {}", rrsig.original_ttl, rrset.ttl()))
            }
            Some(_) => None,
        }
    }
}
