//! Finds a zone's keys in a folder, and makes those that are missing.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use nix::fcntl::{Flock, FlockArg};
use pqdns_crypto::{Algorithm, Catalogue, DS_SHA256, Kem, KemKey, Role, Secret, SigningKey, ZoneKey, ds_for};
use pqdns_wire::{Dnskey, Ds, Name, show_name};

use crate::error::{Findings, Result, ZoneError};
use crate::sign::{Duty, Signer};

/// A record's data, less a DNSKEY's flags, protocol and algorithm.
const MAX_PUBLIC_KEY_BYTES: usize = u16::MAX as usize - 4;
/// Of one zone and algorithm in a folder. Each would sign.
pub(crate) const MAX_KEYS: usize = 16;
/// The parent's to choose; a line needs one.
const DS_TTL: u32 = 3_600;

/// The kinds of key that a zone needs.
#[derive(Debug, Clone)]
pub struct KeyRequest {
    origin: Name,
    algorithm: Algorithm,
    kem: Option<Kem>,
}

pub struct HeldKey {
    pub key: ZoneKey,
    /// `None` if the key lives only in memory.
    pub private_file: Option<PathBuf>,
}

/// At least one KSK and one ZSK, and one KEM key if it was asked for; in that order.
#[derive(Default)]
pub struct KeySet {
    keys: Vec<HeldKey>,
    warnings: Findings,
}

impl KeyRequest {
    pub fn new(origin: &Name, algorithm: Algorithm, kem: Option<Kem>) -> Result<Self> {
        let (id, bytes) = (algorithm.id, algorithm.public_key_bytes());
        if bytes > MAX_PUBLIC_KEY_BYTES {
            return Err(ZoneError::Input(format!(
                "a public key of {id} has {bytes} bytes, and a DNSKEY record holds {MAX_PUBLIC_KEY_BYTES}; choose another algorithm"
            )));
        }
        Ok(Self { origin: origin.clone(), algorithm, kem })
    }

    /// New keys that are saved nowhere.
    pub fn generate(&self) -> Result<KeySet> {
        let mut set = KeySet::default();
        self.complete(&mut set, None)?;
        Ok(set)
    }

    /// Processes that share a folder take turns, so all get the same keys.
    pub fn load_or_generate(&self, folder: &Path, catalogue: &Catalogue) -> Result<KeySet> {
        let unusable =
            |cause: std::io::Error| ZoneError::in_file(folder, format!("cannot keep keys here: {cause}"));
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unusable)?;
        let lock = Flock::lock(File::open(folder).map_err(unusable)?, FlockArg::LockExclusive);
        let _lock = lock.map_err(|(_, errno)| unusable(errno.into()))?;

        let mut set = KeySet::default();
        // Signing keys come first, so that a KEM key can be passed over for sharing a tag with one.
        for number in [self.algorithm.number].into_iter().chain(self.kem.map(|kem| kem.number)) {
            let prefix = format!("{}{number:03}+", ZoneKey::file_prefix(&self.origin));
            let files = private_files(folder, &prefix).map_err(unusable)?;
            if files.len() > MAX_KEYS {
                let cause =
                    format!("there are more than {MAX_KEYS} keys named {prefix}*; move the unused ones away");
                return Err(ZoneError::in_file(folder, cause));
            }
            for file in files {
                let key = ZoneKey::load(&file, catalogue)?;
                match self.objection(&key, &set) {
                    Some(cause) => set.warnings.add(|| format!("{}: not used: {cause}", file.display())),
                    None => set.keys.push(HeldKey { key, private_file: Some(file) }),
                }
            }
        }
        self.complete(&mut set, Some(folder))?;
        Ok(set)
    }

    fn objection(&self, key: &ZoneKey, set: &KeySet) -> Option<String> {
        let Dnskey { flags, public_key, .. } = &key.dnskey;
        // RSA keys of every size share a number. The exponent and its length come before the modulus.
        let modulus_bytes = || public_key.len() - 1 - usize::from(public_key[0]);
        Some(match key.role() {
            _ if key.owner != self.origin => format!("it is a key of {}", show_name(&key.owner)),
            _ if flags & Dnskey::ZONE == 0 => "it is not a zone key".into(),
            _ if flags & Dnskey::REVOKE != 0 => "it is revoked".into(),
            _ if set.keys.iter().any(|held| held.key.dnskey == key.dnskey) => {
                "it is a copy of another".into()
            }
            Role::Kem if set.has(Role::Kem) => "the zone publishes one KEM key".into(),
            Role::Kem if set.has_tag(key) => "a signing key has the same tag".into(),
            Role::Kem => return None,
            _ if self.algorithm.has_fixed_sizes() || modulus_bytes() == self.algorithm.signature_bytes() => {
                return None;
            }
            _ => format!("it has {} bits, so it is not {}", 8 * modulus_bytes(), self.algorithm.id),
        })
    }

    fn complete(&self, set: &mut KeySet, folder: Option<&Path>) -> Result<()> {
        for role in [Role::Ksk, Role::Zsk, Role::Kem] {
            while !set.has(role) {
                let secret = match (role, self.kem) {
                    (Role::Kem, None) => break,
                    (Role::Kem, Some(kem)) => Secret::Kem(KemKey::generate(kem)?),
                    _ => Secret::Signing(SigningKey::generate(self.algorithm)?),
                };
                let key = ZoneKey::new(self.origin.clone(), role.flags(), secret);
                // A shared tag doubles a validator's work, and SL-DNSSEC names its key by tag alone.
                if !set.has_tag(&key) {
                    let private_file = folder.map(|folder| key.save(folder)).transpose()?;
                    set.keys.push(HeldKey { key, private_file });
                }
            }
        }
        set.keys.sort_by_key(|held| held.key.role() as u8);
        Ok(())
    }
}

fn private_files(folder: &Path, prefix: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let lowered = name.to_string_lossy().to_ascii_lowercase();
        if lowered.starts_with(&prefix.to_ascii_lowercase()) && lowered.ends_with(".private") {
            files.push(folder.join(name));
        }
    }
    files.sort();
    Ok(files)
}

impl KeySet {
    pub fn keys(&self) -> &[HeldKey] {
        &self.keys
    }

    pub fn warnings(&self) -> &Findings {
        &self.warnings
    }

    /// The KSKs alone sign the DNSKEY set, and the ZSKs all else.
    pub fn signers(&self) -> Vec<Signer<'_>> {
        let duty = |role| match role {
            Role::Ksk => Duty::Keys,
            Role::Zsk => Duty::Data,
            Role::Kem => Duty::Nothing,
        };
        self.keys.iter().map(|held| Signer { key: &held.key, duty: duty(held.key.role()) }).collect()
    }

    /// The first KSK's DS record, as a line of a zone file.
    pub fn ds_line(&self) -> String {
        let ZoneKey { owner, dnskey, .. } = &self.keys[0].key;
        let Ds { key_tag, algorithm, digest_type, digest } =
            ds_for(owner, dnskey, DS_SHA256).expect("SHA-256 is known");
        let owner = show_name(owner).to_ascii_lowercase();
        format!("{owner} {DS_TTL} IN DS {key_tag} {algorithm} {digest_type} {}", HEXLOWER.encode(&digest))
    }

    fn has(&self, role: Role) -> bool {
        self.keys.iter().any(|held| held.key.role() == role)
    }

    fn has_tag(&self, key: &ZoneKey) -> bool {
        self.keys.iter().any(|held| held.key.dnskey.tag() == key.dnskey.tag())
    }
}
