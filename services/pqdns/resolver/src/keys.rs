//! A zone's keys, trusted once its DS set vouches for one that signs them all (RFC 4035, 5.2).

use std::time::Instant;

use pqdns_crypto::{Catalogue, VerifyingKey, ds_for};
use pqdns_wire::{Bytes, Dnskey, Rtype, show_name};

use crate::clock::after;
use crate::fault::{Code, Fault, Result};
use crate::fetch::ladders;
use crate::limits;
use crate::policy::{Policy, is_post_quantum};
use crate::response::Response;
use crate::verify::Verifier;
use crate::work::Work;
use crate::zone::Zone;

pub struct Key {
    pub tag: u16,
    pub dnskey: Dnskey,
    /// `None` for a KEM key, an unknown algorithm or a malformed key.
    pub verifier: Option<VerifyingKey>,
    pub post_quantum: bool,
}

impl Key {
    fn new(dnskey: Dnskey, catalogue: &Catalogue) -> Self {
        let verifier = catalogue.verifying_key(dnskey.algorithm, &dnskey.public_key).ok();
        let post_quantum = is_post_quantum(catalogue, dnskey.algorithm);
        Self { tag: dnskey.tag(), dnskey, verifier, post_quantum }
    }

    /// Why it may not be used, if so (RFC 4034, 2.1; RFC 5011, 2.1).
    pub fn objection(&self) -> Option<Fault> {
        let (code, why) = match &self.dnskey {
            key if key.flags & Dnskey::ZONE == 0 => (Code::NoZoneKeyBit, "is not a zone key"),
            key if key.flags & Dnskey::REVOKE != 0 => (Code::DnskeyMissing, "is revoked"),
            key if key.protocol != Dnskey::PROTOCOL => (Code::DnskeyMissing, "is not for DNSSEC"),
            _ => return None,
        };
        Some(Fault::new(code, format!("key {} {why}", self.tag)))
    }

    fn is_vouched_for(&self, zone: &Zone, work: &Work) -> Result<bool> {
        for ds in zone.ds.iter().filter(|ds| (ds.key_tag, ds.algorithm) == (self.tag, self.dnskey.algorithm))
        {
            work.spend_hash()?;
            if ds_for(&zone.name, &self.dnskey, ds.digest_type).as_ref() == Some(ds) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn insists_on_post_quantum(policy: Policy, keys: &[Key], zone: &Zone) -> bool {
    let usable = || keys.iter().filter(|key| key.objection().is_none());
    let has_no_ds =
        |key: &&Key| key.verifier.is_some() && zone.ds.iter().all(|ds| ds.algorithm != key.dnskey.algorithm);
    match policy {
        Policy::AnySignature => false,
        Policy::AlgorithmSplit if usable().any(|key| has_no_ds(&key)) => {
            usable().filter(has_no_ds).any(|key| key.post_quantum)
        }
        Policy::PostQuantum | Policy::AlgorithmSplit => usable().any(|key| key.post_quantum),
    }
}

pub struct ZoneKeys {
    pub keys: Vec<Key>,
    /// The policy lets no classical signature vouch for this zone's data.
    pub post_quantum_only: bool,
    pub expires: Instant,
}

impl ZoneKeys {
    /// `fetched` are keys that the set refers to.
    pub fn validate(
        response: &Response,
        fetched: Vec<Dnskey>,
        zone: &Zone,
        catalogue: &Catalogue,
        policy: Policy,
        work: &Work,
        now: u32,
    ) -> Result<Self> {
        response.require_authority()?;
        let name = show_name(&zone.name);
        let Some(set) = response.answer_at(&zone.name, Rtype::DNSKEY) else {
            return Err(Fault::new(Code::DnskeyMissing, format!("{name} has a DS but no DNSKEY")));
        };
        if set.records.len() > limits::KEYS_PER_ZONE {
            return Err(Fault::new(
                Code::Other,
                format!("{name} has more than {} keys", limits::KEYS_PER_ZONE),
            ));
        }
        let (mut keys, mut others) = (Vec::new(), Vec::new());
        let inline = set.records.iter().filter_map(|record| Dnskey::parse(&record.rdata).ok());
        for key in inline.chain(fetched).map(|dnskey| Key::new(dnskey, catalogue)) {
            if key.is_vouched_for(zone, work)? { keys.push(key) } else { others.push(key) }
        }
        if keys.is_empty() {
            return Err(Fault::new(Code::DnskeyMissing, format!("no DNSKEY of {name} matches its DS")));
        }
        let strict = policy != Policy::AnySignature;
        let post_quantum_only = strict && zone.ds.iter().any(|ds| is_post_quantum(catalogue, ds.algorithm));
        let verifier = Verifier { zone: &zone.name, keys: &keys, mac: None, post_quantum_only, work, now };
        ladders::learn(&keys, &zone.name, response, work)?;
        let ttl = verifier.verify_exact(set)?;
        keys.append(&mut others);
        let post_quantum_only = insists_on_post_quantum(policy, &keys, zone);
        Ok(Self { keys, post_quantum_only, expires: zone.expires.min(after(response.received, ttl)) })
    }

    /// For keys that the validated set refers to.
    pub fn add(&mut self, fetched: Vec<Dnskey>, zone: &Zone, catalogue: &Catalogue, policy: Policy) {
        self.keys.extend(fetched.into_iter().map(|dnskey| Key::new(dnskey, catalogue)));
        self.post_quantum_only = insists_on_post_quantum(policy, &self.keys, zone);
    }

    fn usable(&self) -> impl Iterator<Item = &Key> {
        self.keys.iter().filter(|key| key.objection().is_none())
    }

    /// Those likely to sign the zone's data. It goes by the SEP flag, which is only a hint, so no verdict rests on it.
    pub fn data_algorithms(&self) -> impl Iterator<Item = u8> {
        let signing = || self.usable().filter(|key| key.verifier.is_some());
        let is_zsk = |key: &Key| key.dnskey.flags & Dnskey::SEP == 0;
        let has_zsk = signing().any(is_zsk);
        signing().filter(move |key| is_zsk(key) || !has_zsk).map(|key| key.dnskey.algorithm)
    }

    pub fn kem_keys<'a>(&'a self, catalogue: &'a Catalogue) -> impl Iterator<Item = &'a Key> {
        self.usable().filter(|key| catalogue.kem_by_number(key.dnskey.algorithm).is_some())
    }

    pub fn kem_rdata(&self, catalogue: &Catalogue) -> Vec<Bytes> {
        self.kem_keys(catalogue).map(|key| key.dnskey.rdata()).collect()
    }

    /// Each key is held twice: as published, and decoded. Room for its ladders is counted from the start.
    pub fn bytes(&self) -> usize {
        let ladders = self.keys.iter().filter_map(Key::ladders).map(|ladders| ladders.max_bytes());
        self.keys.iter().map(|key| size_of::<Key>() + 2 * key.dnskey.public_key.len()).chain(ladders).sum()
    }
}
