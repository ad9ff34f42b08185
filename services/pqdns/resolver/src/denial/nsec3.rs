use std::cell::RefCell;
use std::collections::HashMap;

use data_encoding::BASE32HEX_NOPAD;
use pqdns_crypto::nsec3_hash;
use pqdns_wire::{Name, Nsec3, Record, TypeBitmap};

use super::{Chain, ends_the_zone, is_between};
use crate::answer::Security;
use crate::fault::Result;
use crate::limits;
use crate::work::Work;

type Digest = [u8; 20];

pub struct Nsec3Chain<'a> {
    /// All with the same salt and iterations.
    links: Vec<(Digest, Nsec3)>,
    zone: &'a Name,
    work: &'a Work,
    hashes: RefCell<HashMap<Name, Digest>>,
}

impl<'a> Nsec3Chain<'a> {
    /// `None` if hashing would take too many iterations.
    pub fn new<'r>(
        records: impl Iterator<Item = &'r Record>,
        zone: &'a Name,
        work: &'a Work,
    ) -> Option<Self> {
        let mut links: Vec<_> = records.filter_map(|record| link(record, zone)).collect();
        if let Some((_, first)) = links.first().cloned() {
            if first.iterations > limits::NSEC3_ITERATIONS {
                return None;
            }
            // RFC 5155, 8.2 lets a validator refuse a proof drawn from two chains.
            links.retain(|(_, nsec3)| nsec3.iterations == first.iterations && nsec3.salt == first.salt);
        }
        Some(Self { links, zone, work, hashes: RefCell::default() })
    }

    fn find(&self, name: &Name, test: impl Fn(&Digest, &Digest, &[u8]) -> bool) -> Result<Option<&Nsec3>> {
        let Some((_, first)) = self.links.first() else { return Ok(None) };
        let mut hashes = self.hashes.borrow_mut();
        if !hashes.contains_key(name) {
            self.work.spend_hash()?;
            hashes.insert(name.clone(), nsec3_hash(name, &first.salt, first.iterations));
        }
        let hash = &hashes[name];
        Ok(self
            .links
            .iter()
            .find(|(owner, nsec3)| test(owner, hash, &nsec3.next_hash))
            .map(|(_, nsec3)| nsec3))
    }
}

/// Unknown hash algorithms and flags are ignored (RFC 5155, 8.1 and 8.2).
fn link(record: &Record, zone: &Name) -> Option<(Digest, Nsec3)> {
    let nsec3 = Nsec3::parse(&record.rdata).ok()?;
    let owner = BASE32HEX_NOPAD.decode(&record.owner.first().as_slice().to_ascii_uppercase()).ok()?;
    let known = nsec3.hash_algorithm == Nsec3::SHA1 && nsec3.flags <= Nsec3::OPT_OUT;
    let fits = nsec3.next_hash.len() == size_of::<Digest>() && record.owner.parent()? == *zone;
    (known && fits).then_some((owner.try_into().ok()?, nsec3))
}

impl Chain for Nsec3Chain<'_> {
    fn types_at(&self, name: &Name) -> Result<Option<TypeBitmap>> {
        Ok(self.find(name, |owner, hash, _| owner == hash)?.map(|nsec3| nsec3.types.clone()))
    }

    fn denies(&self, name: &Name) -> Result<Option<Security>> {
        let span = self.find(name, |owner, hash, next| is_between(&owner[..], &hash[..], next))?;
        Ok(span
            .map(|nsec3| if nsec3.flags == Nsec3::OPT_OUT { Security::Insecure } else { Security::Secure }))
    }

    fn encloser(&self, name: &Name) -> Result<Option<(Name, Security)>> {
        let mut next_closer = None;
        for ancestor in name.iter_suffixes().take_while(|ancestor| ancestor.ends_with(self.zone)) {
            if let Some(types) = self.types_at(&ancestor)? {
                let Some(next_closer) = next_closer.filter(|_| !ends_the_zone(&types)) else { break };
                return Ok(self.denies(&next_closer)?.map(|security| (ancestor, security)));
            }
            next_closer = Some(ancestor);
        }
        Ok(None)
    }
}
