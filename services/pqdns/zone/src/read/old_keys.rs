//! The keys that a file was signed with, and what each signed.

use std::collections::{BTreeMap, BTreeSet};

use pqdns_crypto::Catalogue;
use pqdns_wire::{Bytes, Dnskey, Rrsig, Rtype};
use serde::Serialize;

use crate::KeyRole;

/// Of keys, of signers and of lengths of validity. Further ones are not noted.
const MAX_NOTED: usize = 100_000;

#[derive(Debug, Serialize)]
pub struct SignedWith {
    pub keys: Vec<OldKey>,
    /// The median of expiration minus inception.
    pub validity_s: u32,
}

#[derive(Debug, Serialize)]
pub struct OldKey {
    pub role: KeyRole,
    pub number: u8,
    /// `None` if no algorithm of the catalogue has this number and key size.
    pub algorithm: Option<&'static str>,
    pub public_key_bytes: usize,
    /// Of its longest signature.
    pub signature_bytes: Option<usize>,
    pub signs_keys: bool,
    pub signs_data: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Work {
    signature_bytes: usize,
    signs_keys: bool,
    signs_data: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct OldKeys {
    dnskeys: BTreeSet<Bytes>,
    /// By algorithm and key tag.
    signers: BTreeMap<(u8, u16), Work>,
    /// How many signatures last how long.
    validities: BTreeMap<u32, u64>,
}

impl OldKeys {
    pub(super) fn note(&mut self, rtype: Rtype, rdata: &[u8], at_apex: bool) {
        if rtype == Rtype::DNSKEY && at_apex {
            self.add_key(Bytes::copy_from_slice(rdata));
        } else if rtype == Rtype::RRSIG
            && let Ok(rrsig) = Rrsig::parse(&Bytes::copy_from_slice(rdata))
        {
            let work = Work {
                signature_bytes: rrsig.signature.len(),
                signs_keys: at_apex && rrsig.type_covered == Rtype::DNSKEY,
                // A KSK signs CDS and CDNSKEY too (RFC 7344, 4.1).
                signs_data: !matches!(rrsig.type_covered, Rtype::DNSKEY | Rtype::CDS | Rtype::CDNSKEY),
            };
            self.add_work((rrsig.algorithm, rrsig.key_tag), work);
            self.add_validity(rrsig.expiration.wrapping_sub(rrsig.inception), 1);
        }
    }

    pub(super) fn append(&mut self, later: Self) {
        later.dnskeys.into_iter().for_each(|rdata| self.add_key(rdata));
        later.signers.into_iter().for_each(|(signer, work)| self.add_work(signer, work));
        later.validities.into_iter().for_each(|(seconds, count)| self.add_validity(seconds, count));
    }

    fn add_key(&mut self, rdata: Bytes) {
        if self.dnskeys.len() < MAX_NOTED {
            self.dnskeys.insert(rdata);
        }
    }

    fn add_work(&mut self, signer: (u8, u16), more: Work) {
        if let Some(work) = noted(&mut self.signers, signer) {
            work.signature_bytes = work.signature_bytes.max(more.signature_bytes);
            work.signs_keys |= more.signs_keys;
            work.signs_data |= more.signs_data;
        }
    }

    fn add_validity(&mut self, seconds: u32, more: u64) {
        if let Some(count) = noted(&mut self.validities, seconds) {
            *count += more;
        }
    }

    /// `None` without keys or without signatures.
    pub fn describe(&self, catalogue: &Catalogue) -> Option<SignedWith> {
        let keys: Vec<Dnskey> = self.dnskeys.iter().filter_map(|rdata| Dnskey::parse(rdata).ok()).collect();
        let work_of = |key: &Dnskey| self.signers.get(&(key.algorithm, key.tag())).copied();
        let is_entry_point = |key: &Dnskey| key.flags & Dnskey::SEP != 0;
        let with_ksk = keys.iter().filter(|key| is_entry_point(key) && work_of(key).is_some());
        let with_ksk: BTreeSet<u8> = with_ksk.map(|key| key.algorithm).collect();
        let describe = |key: &Dnskey| {
            let Work { signs_keys, signs_data, .. } = work_of(key).unwrap_or_default();
            let role = match (is_entry_point(key), signs_keys, signs_data) {
                (true, true, true) => KeyRole::Csk,
                // Beside a KSK, a ZSK may sign the key set too.
                (false, true, true) if !with_ksk.contains(&key.algorithm) => KeyRole::Csk,
                (_, true, false) | (true, false, false) => KeyRole::Ksk,
                _ => KeyRole::Zsk,
            };
            let (number, public_key_bytes) = (key.algorithm, key.public_key.len());
            let mut rows = catalogue.algorithms().iter();
            let row = rows.find(|row| (row.number, row.public_key_bytes()) == (number, public_key_bytes));
            let signature_bytes = work_of(key).map(|work| work.signature_bytes);
            let algorithm = row.map(|row| row.id);
            OldKey { role, number, algorithm, public_key_bytes, signature_bytes, signs_keys, signs_data }
        };
        let (total, mut seen) = (self.validities.values().sum::<u64>(), 0);
        let validity_s = self.validities.iter().find_map(|(&seconds, count)| {
            seen += count;
            (2 * seen >= total).then_some(seconds)
        })?;
        // In the order of their flags, so reversed the KSKs come first.
        (!keys.is_empty()).then(|| SignedWith { keys: keys.iter().rev().map(describe).collect(), validity_s })
    }
}

fn noted<K: Ord, V: Default>(map: &mut BTreeMap<K, V>, key: K) -> Option<&mut V> {
    if map.len() < MAX_NOTED { Some(map.entry(key).or_default()) } else { map.get_mut(&key) }
}
