//! Finds a zone's keys in a folder, and makes those that are missing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use nix::fcntl::{Flock, FlockArg};
use pqdns_crypto::{
    Algorithm, Catalogue, DS_SHA256, Kem, KemKey, PublicFile, Role, Secret, SigningKey, ZoneKey, ds_for,
};
use pqdns_wire::{Dnskey, Ds, Name, show_name};

use crate::error::{Findings, Parsed, Result, ZoneError};
use crate::key_dates::Phase;
use crate::key_folder::{Listing, own_folder, unusable};
use crate::layout::{KeyPlan, KeyRole, KeySpec, KeyState, KeyUsage};
use crate::time::now;

/// In a plan, and of one zone and algorithm in a folder. Each would sign.
pub(crate) const MAX_KEYS: usize = 16;
/// The parent's to choose; a line needs one.
const DS_TTL: u32 = 3_600;
const KEM_USAGE: KeyUsage = KeyUsage { role: KeyRole::Kem, state: KeyState::Published };

/// The kinds of key that a zone needs.
#[derive(Debug, Clone)]
pub struct KeyRequest {
    origin: Name,
    specs: Vec<KeySpec>,
    kem: Option<Kem>,
    /// The time by which the keys' dates are judged.
    now: u32,
}

pub struct HeldKey {
    pub key: ZoneKey,
    pub name: Option<String>,
    pub usage: KeyUsage,
    /// `None` if the key lives only in memory.
    pub private_file: Option<PathBuf>,
    /// Whether it was made just now.
    pub is_new: bool,
    /// What the DNSKEY set holds in its place, if it travels by itself.
    pub(crate) reference: Option<Dnskey>,
    /// Its place in the plan. The KEM key comes after all others.
    slot: usize,
}

/// At least one key for each of the plan's, and one KEM key if it was asked for; in that order.
#[derive(Default)]
pub struct KeySet {
    keys: Vec<HeldKey>,
    warnings: Findings,
}

/// By slot, why a key in the folder that was meant for it cannot fill it. No new key takes such a one's place.
type UnusableKeys = BTreeMap<usize, ZoneError>;

impl KeyRequest {
    pub fn new(origin: &Name, plan: KeyPlan, kem: Option<Kem>) -> Self {
        Self { origin: origin.clone(), specs: plan.specs, kem, now: now() }
    }

    /// As of another time, if one is given.
    pub fn at(self, time: Option<u32>) -> Self {
        Self { now: time.unwrap_or(self.now), ..self }
    }

    /// New keys that are saved nowhere.
    pub fn generate(&self) -> Result<KeySet> {
        self.complete(KeySet::default(), None)
    }

    /// Processes that share a folder take turns, so all get the same keys.
    pub fn load_or_generate(&self, folder: &Path, catalogue: &Catalogue) -> Result<KeySet> {
        let opened = File::open(own_folder(folder, None)?).map_err(unusable(folder))?;
        let lock = Flock::lock(opened, FlockArg::LockExclusive);
        let _lock = lock.map_err(|(_, errno)| unusable(folder)(errno.into()))?;

        let (mut set, mut unusable, mut listings) = (KeySet::default(), UnusableKeys::new(), BTreeMap::new());
        for name in self.specs.iter().map(|spec| spec.name.as_deref()).chain([None]) {
            listings.insert(name, Listing::of(&own_folder(folder, name)?, &self.origin)?);
        }
        let shelves: BTreeSet<_> =
            self.specs.iter().map(|spec| (spec.name.as_deref(), spec.algorithm.number)).collect();
        // Signing keys come first, so that a KEM key can be passed over for sharing a tag with one.
        let shelves: Vec<_> = shelves.into_iter().chain(self.kem.map(|kem| (None, kem.number))).collect();
        for &(name, number) in &shelves {
            let files = listings[&name].own.iter().filter(|own| own.0 == number).map(|own| &own.1);
            if files.clone().filter(|file| file.exists()).count() > MAX_KEYS {
                let prefix = format!("{}{number:03}+", ZoneKey::file_prefix(&self.origin));
                let cause =
                    format!("there are more than {MAX_KEYS} keys named {prefix}*; move the unused ones away");
                return Err(ZoneError::in_file(&own_folder(folder, name)?, cause));
            }
            for file in files {
                self.consider(file, name, catalogue, &mut set, &mut unusable)?;
            }
        }
        if let Some((_, refusal)) = unusable.into_iter().find(|(slot, _)| !self.is_filled(*slot, &set)) {
            return Err(refusal);
        }
        let mut set = self.complete(set, Some(folder))?;
        let made_any = set.keys.iter().any(|held| held.is_new);
        for (name, listing) in listings {
            for file in &listing.foreign {
                set.pass_over(file, "only BIND's pairs are read, K<zone>+<algorithm>+<tag>.key and .private");
            }
            for (number, file) in listing.own.iter().filter(|own| !shelves.contains(&(name, own.0))) {
                set.pass_over(&file.with_extension("key"), &format!("algorithm {number} was not asked for"));
            }
            // Zones may share a folder. But beside a new key, these may show that the origin is mistyped.
            for file in listing.of_other_zones.iter().filter(|_| made_any) {
                set.pass_over(file, "it is another zone's");
            }
        }
        Ok(set)
    }

    /// Takes the pair into the set, or says why not.
    fn consider(
        &self,
        private_file: &Path,
        name: Option<&str>,
        catalogue: &Catalogue,
        set: &mut KeySet,
        unusable: &mut UnusableKeys,
    ) -> Result<()> {
        let public_file = private_file.with_extension("key");
        let key = private_file.exists().then(|| ZoneKey::load(private_file, catalogue)).transpose()?;
        let (public, file) =
            (PublicFile::load(&public_file)?, if key.is_some() { private_file } else { &public_file });
        let slot = match self.slot_for(&public, name, set) {
            Ok(slot) => slot,
            Err(cause) => {
                set.pass_over(file, &cause);
                return Ok(());
            }
        };
        let (usage, tag) = (self.usage(slot), public.dnskey.tag());
        let refusal = |cause: &str, remedy: &str| {
            let what = usage.role.label();
            let loss = if usage.file_role() == Role::Ksk {
                "change the zone's DS record"
            } else {
                "be unknown to resolvers"
            };
            ZoneError::in_file(
                file,
                format!(
                    "the {what} {tag} cannot be used: {cause}. A new one would {loss}, so none is made; {remedy}, or move this key out of the folder"
                ),
            )
        };
        let too_early_or_late =
            |cause: &str| refusal(cause, "add its successor, change its dates with dnssec-settime");
        let phase = Phase::of(&public, self.now).map_err(|cause| ZoneError::in_file(file, cause))?;
        match (phase, key) {
            (Phase::OutOfUse(cause), _) => {
                unusable.entry(slot).or_insert_with(|| too_early_or_late(&cause));
                set.pass_over(file, &cause);
            }
            (_, None) => {
                const CAUSE: &str = "its .private file is missing";
                let refusal = refusal(CAUSE, "put that file back");
                // Even beside another KSK, this may be the one that the parent's DS names.
                if usage.file_role() == Role::Ksk {
                    return Err(refusal);
                }
                unusable.insert(slot, refusal);
                set.pass_over(file, CAUSE);
            }
            (Phase::Standby(cause), Some(key)) if usage.state != KeyState::Published => {
                unusable.entry(slot).or_insert_with(|| too_early_or_late(&cause));
                if usage.is_published() {
                    set.warnings.add(|| format!("{}: published, but signs nothing: {cause}", file.display()));
                    let usage = KeyUsage { state: KeyState::Published, ..usage };
                    set.keys.push(HeldKey { usage, ..self.hold(slot, key, Some(file.into())) });
                } else {
                    set.pass_over(file, &cause);
                }
            }
            (_, Some(key)) => set.keys.push(self.hold(slot, key, Some(file.into()))),
        }
        Ok(())
    }

    /// An error says why it cannot be used.
    fn slot_for(&self, key: &PublicFile, name: Option<&str>, set: &KeySet) -> Parsed<usize> {
        let Dnskey { flags, algorithm, public_key, .. } = &key.dnskey;
        let role = match self.kem {
            Some(kem) if kem.number == *algorithm => Role::Kem,
            _ if flags & Dnskey::SEP != 0 => Role::Ksk,
            _ => Role::Zsk,
        };
        let mut wanted = self.specs.iter().enumerate().filter(|(_, spec)| {
            (spec.name.as_deref(), spec.algorithm.number, spec.usage.file_role()) == (name, *algorithm, role)
        });
        // RSA keys of every size share a number. The exponent and its length come before the modulus.
        let modulus_bytes =
            public_key.len().saturating_sub(1 + public_key.first().map_or(0, |&length| usize::from(length)));
        let fits = |row: Algorithm| row.family.has_fixed_key_size() || modulus_bytes == row.signature_bytes();
        Err(match role {
            _ if key.owner != self.origin => format!("it is a key of {}", show_name(&key.owner)),
            _ if flags & Dnskey::ZONE == 0 => "it is not a zone key".into(),
            _ if flags & Dnskey::REVOKE != 0 => "it is revoked".into(),
            _ if set.keys.iter().any(|held| held.key.dnskey == key.dnskey) => {
                "it is a copy of another".into()
            }
            Role::Kem if set.has(self.specs.len()) => "the zone publishes one KEM key".into(),
            Role::Kem if set.has_tag(&key.dnskey) => "a signing key has the same tag".into(),
            Role::Kem => return Ok(self.specs.len()),
            _ => match (wanted.clone().find(|(_, spec)| fits(spec.algorithm)), wanted.next()) {
                (Some((slot, _)), _) => return Ok(slot),
                (None, Some((_, spec))) => {
                    format!("it has {} bits, so it is not {}", 8 * modulus_bytes, spec.algorithm.id)
                }
                (None, None) => "no key of its role and algorithm was asked for".into(),
            },
        })
    }

    fn usage(&self, slot: usize) -> KeyUsage {
        self.specs.get(slot).map_or(KEM_USAGE, |spec| spec.usage)
    }

    /// A key that its dates keep from signing does not count.
    fn is_filled(&self, slot: usize, set: &KeySet) -> bool {
        set.keys.iter().any(|held| (held.slot, held.usage) == (slot, self.usage(slot)))
    }

    fn hold(&self, slot: usize, key: ZoneKey, private_file: Option<PathBuf>) -> HeldKey {
        let (name, usage) = (self.specs.get(slot).and_then(|spec| spec.name.clone()), self.usage(slot));
        HeldKey { key, name, usage, private_file, is_new: false, reference: None, slot }
    }

    fn complete(&self, mut set: KeySet, folder: Option<&Path>) -> Result<KeySet> {
        for slot in 0..=self.specs.len() {
            while !set.has(slot) {
                let (usage, secret) = match (self.specs.get(slot), self.kem) {
                    (Some(spec), _) => (spec.usage, Secret::Signing(SigningKey::generate(spec.algorithm)?)),
                    (None, Some(kem)) => (KEM_USAGE, Secret::Kem(KemKey::generate(kem)?)),
                    (None, None) => break,
                };
                let mut held = self.hold(
                    slot,
                    ZoneKey::new(self.origin.clone(), usage.file_role().flags(), secret),
                    None,
                );
                // A shared tag doubles a validator's work, and SL-DNSSEC names its key by tag alone.
                if !set.has_tag(&held.key.dnskey) {
                    if let Some(folder) = folder {
                        held.private_file = Some(held.key.save(&own_folder(folder, held.name.as_deref())?)?);
                    }
                    set.keys.push(HeldKey { is_new: true, ..held });
                }
            }
        }
        set.keys.sort_by_key(|held| held.slot);
        Ok(set)
    }
}

impl HeldKey {
    /// As the DNSKEY set has it.
    pub(crate) fn record(&self) -> &Dnskey {
        self.reference.as_ref().unwrap_or(&self.key.dnskey)
    }

    /// For a KSK or CSK, its DS record as a line of a zone file.
    pub fn ds_line(&self) -> Option<String> {
        let ZoneKey { owner, dnskey, .. } = Some(&self.key).filter(|key| key.role() == Role::Ksk)?;
        let Ds { key_tag, algorithm, digest_type, digest } = ds_for(owner, dnskey, DS_SHA256)?;
        let owner = show_name(owner).to_ascii_lowercase();
        Some(format!(
            "{owner} {DS_TTL} IN DS {key_tag} {algorithm} {digest_type} {}",
            HEXLOWER.encode(&digest)
        ))
    }
}

impl KeySet {
    pub fn keys(&self) -> &[HeldKey] {
        &self.keys
    }

    pub(crate) fn keys_mut(&mut self) -> &mut [HeldKey] {
        &mut self.keys
    }

    pub fn warnings(&self) -> &Findings {
        &self.warnings
    }

    /// That of the first active KSK or CSK, or else of the first there is.
    pub fn ds_line(&self) -> Option<String> {
        let active = self.keys.iter().filter(|held| held.usage.state == KeyState::Active);
        active.chain(&self.keys).find_map(HeldKey::ds_line)
    }

    fn has(&self, slot: usize) -> bool {
        self.keys.iter().any(|held| held.slot == slot)
    }

    fn has_tag(&self, key: &Dnskey) -> bool {
        self.keys.iter().any(|held| held.key.dnskey.tag() == key.tag())
    }

    fn pass_over(&mut self, file: &Path, cause: &str) {
        self.warnings.add(|| format!("{}: not used: {cause}", file.display()));
    }
}
