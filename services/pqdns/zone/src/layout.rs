//! Which keys a zone has, and what each does. Nothing here holds a key.

use std::str::FromStr;

use pqdns_crypto::{Algorithm, Catalogue, Role};
use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

use crate::error::{Result, ZoneError};
use crate::keys::MAX_KEYS;
use crate::text::{choose, quote};

/// A record's data, less a DNSKEY's flags, protocol and algorithm.
const MAX_PUBLIC_KEY_BYTES: usize = u16::MAX as usize - 4;
const MAX_NAME_BYTES: usize = 64;
/// Of the second key of a rollover layout.
const SUCCESSOR: &str = "next";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum KeyRole {
    Ksk,
    Zsk,
    Csk,
    Kem,
}

impl KeyRole {
    /// For messages.
    pub fn label(self) -> &'static str {
        match self {
            Self::Ksk => "KSK",
            Self::Zsk => "ZSK",
            Self::Csk => "CSK",
            Self::Kem => "KEM key",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum KeyState {
    Active,
    /// It does not sign.
    Published,
    /// It signs, as a new algorithm does before its key appears (RFC 6781, 4.1.4).
    Unpublished,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyUsage {
    pub role: KeyRole,
    pub state: KeyState,
}

impl KeyUsage {
    pub fn is_published(self) -> bool {
        self.state != KeyState::Unpublished
    }

    pub fn signs_keys(self) -> bool {
        self.state != KeyState::Published && matches!(self.role, KeyRole::Ksk | KeyRole::Csk)
    }

    pub fn signs_data(self) -> bool {
        self.state != KeyState::Published && matches!(self.role, KeyRole::Zsk | KeyRole::Csk)
    }

    /// A CSK's files are a KSK's.
    pub(crate) fn file_role(self) -> Role {
        match self.role {
            KeyRole::Ksk | KeyRole::Csk => Role::Ksk,
            KeyRole::Zsk => Role::Zsk,
            KeyRole::Kem => Role::Kem,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Layout {
    #[default]
    KskZsk,
    Csk,
    /// Pre-publication (RFC 6781, 4.1.1.1).
    ZskRollover,
    /// Double signature (RFC 6781, 4.1.2).
    KskRollover,
    /// A spare of each key is published (RFC 6781, 4.2.4).
    Standby,
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        choose(text, Self::VARIANTS, Self::into)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct KeySpec {
    /// Its own folder within the zone's.
    pub name: Option<String>,
    pub algorithm: Algorithm,
    pub usage: KeyUsage,
}

impl KeySpec {
    /// `[NAME=]ROLE:ALGORITHM[:STATE]`.
    fn parse(text: &str, catalogue: &Catalogue) -> Result<Self> {
        let wrong = |cause: &str| ZoneError::Input(format!("the key {}: {cause}", quote(text.as_bytes())));
        let (name, rest) = text.split_once('=').map_or((None, text), |(name, rest)| (Some(name), rest));
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
        if name.is_some_and(|name| !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.bytes().all(is_plain))
        {
            return Err(wrong("a name has 1 to 64 letters, digits, - and _"));
        }
        let (role, algorithm, state) = match rest.split(':').collect::<Vec<_>>()[..] {
            [role, algorithm] => (role, algorithm, "active"),
            [role, algorithm, state] => (role, algorithm, state),
            _ => {
                return Err(wrong(
                    "write it as [NAME=]ROLE:ALGORITHM[:STATE], such as new=zsk:ed25519:published",
                ));
            }
        };
        let role = choose(role, &[KeyRole::Ksk, KeyRole::Zsk, KeyRole::Csk], KeyRole::into);
        let state = choose(state, KeyState::VARIANTS, KeyState::into);
        let usage = KeyUsage {
            role: role.map_err(|cause| wrong(&format!("for its role, {cause}")))?,
            state: state.map_err(|cause| wrong(&format!("for its state, {cause}")))?,
        };
        Ok(Self { name: name.map(String::from), algorithm: catalogue.algorithm(algorithm)?, usage })
    }

    fn is_same_key(&self, other: &Self) -> bool {
        (&self.name, self.algorithm, self.usage.file_role())
            == (&other.name, other.algorithm, other.usage.file_role())
    }
}

/// A zone's signing keys.
#[derive(Debug, Clone)]
pub struct KeyPlan {
    pub(crate) specs: Vec<KeySpec>,
}

impl KeyPlan {
    /// `suite` is an algorithm, `KSK/ZSK`, or several of those joined by `+`.
    pub fn from_suite(suite: &str, layout: Layout, catalogue: &Catalogue) -> Result<Self> {
        let mut specs: Vec<KeySpec> = Vec::new();
        for part in suite.split('+') {
            let (ksk, zsk) = part.split_once('/').unwrap_or((part, part));
            let (ksk, zsk) = (catalogue.algorithm(ksk.trim())?, catalogue.algorithm(zsk.trim())?);
            let key = |name: Option<&str>, role, algorithm, state| KeySpec {
                name: name.map(String::from),
                algorithm,
                usage: KeyUsage { role, state },
            };
            let pair = [
                key(None, KeyRole::Ksk, ksk, KeyState::Active),
                key(None, KeyRole::Zsk, zsk, KeyState::Active),
            ];
            let and = |successor| [&pair[..], &[successor]].concat();
            let keys = match layout {
                Layout::Csk if ksk != zsk => {
                    return Err(ZoneError::Input(format!(
                        "a CSK has one algorithm, and {part} names two; choose another layout"
                    )));
                }
                Layout::Csk => vec![key(None, KeyRole::Csk, ksk, KeyState::Active)],
                Layout::KskZsk => pair.to_vec(),
                Layout::ZskRollover => and(key(Some(SUCCESSOR), KeyRole::Zsk, zsk, KeyState::Published)),
                Layout::KskRollover => and(key(Some(SUCCESSOR), KeyRole::Ksk, ksk, KeyState::Active)),
                Layout::Standby => {
                    let spare = |role, algorithm| key(Some(SUCCESSOR), role, algorithm, KeyState::Published);
                    [pair, [spare(KeyRole::Ksk, ksk), spare(KeyRole::Zsk, zsk)]].concat()
                }
            };
            for key in keys {
                if !specs.contains(&key) {
                    specs.push(key);
                }
            }
        }
        Self::new(specs)
    }

    pub fn from_specs(texts: &[String], catalogue: &Catalogue) -> Result<Self> {
        Self::new(texts.iter().map(|text| KeySpec::parse(text, catalogue)).collect::<Result<_>>()?)
    }

    fn new(specs: Vec<KeySpec>) -> Result<Self> {
        if specs.len() > MAX_KEYS {
            return Err(ZoneError::Input(format!("that makes {} keys; use at most {MAX_KEYS}", specs.len())));
        }
        for (index, spec) in specs.iter().enumerate() {
            if specs[..index].iter().any(|earlier| earlier.is_same_key(spec)) {
                return Err(ZoneError::Input(format!(
                    "one {} key is named twice; give the second a name of its own, as in new=ROLE:ALGORITHM",
                    spec.algorithm.id
                )));
            }
        }
        Ok(Self { specs })
    }

    /// Why no zone can hold these keys, if none can.
    pub fn obstacle(&self) -> Option<String> {
        let mut algorithms = self.specs.iter().map(|spec| spec.algorithm);
        algorithms.find(|algorithm| algorithm.public_key_bytes() > MAX_PUBLIC_KEY_BYTES).map(|algorithm| {
            let (id, bytes) = (algorithm.id, algorithm.public_key_bytes());
            format!(
                "a public key of {id} has {bytes} bytes, and a DNSKEY record holds {MAX_PUBLIC_KEY_BYTES}; choose another algorithm"
            )
        })
    }

    /// Why the size of each answer cannot be told without signing, if it cannot.
    pub fn obstacle_to_sizing(&self) -> Option<String> {
        let id = self.signer_with_ladders()?;
        Some(format!(
            "the size of an answer under {id} depends on the ladders that the resolver holds; measure it in a testbed"
        ))
    }

    /// The same for the size of a transfer.
    pub fn obstacle_to_transfers(&self) -> Option<String> {
        let id = self.signer_with_ladders()?;
        Some(format!(
            "the size of a signature under {id} depends on the zone's past; sign it, and transfer it from a server"
        ))
    }

    fn signer_with_ladders(&self) -> Option<&'static str> {
        self.sizes().data_signers.iter().find(|algorithm| algorithm.has_ladders).map(|algorithm| algorithm.id)
    }

    pub(crate) fn sizes(&self) -> KeySizes {
        KeySizes::new(
            self.specs
                .iter()
                .map(|spec| (spec.usage, spec.algorithm.public_key_bytes(), Some(spec.algorithm))),
        )
    }
}

/// All that the size of a zone or an answer takes from the keys, in bytes.
#[derive(Debug, Default)]
pub(crate) struct KeySizes {
    pub public_keys: Vec<usize>,
    pub key_signatures: Vec<usize>,
    pub data_signers: Vec<Algorithm>,
}

impl KeySizes {
    /// Each key comes with the size of its public part and, unless it is a KEM key, its algorithm.
    pub fn new(keys: impl Iterator<Item = (KeyUsage, usize, Option<Algorithm>)>) -> Self {
        let mut sizes = Self::default();
        for (usage, public_key, algorithm) in keys {
            sizes.public_keys.extend(usage.is_published().then_some(public_key));
            sizes
                .key_signatures
                .extend(algorithm.filter(|_| usage.signs_keys()).map(|row| row.signature_bytes()));
            sizes.data_signers.extend(algorithm.filter(|_| usage.signs_data()));
        }
        sizes
    }

    /// For each key that signs data, in a zone with this many signed RRsets. With ladders it is a mean.
    pub fn data_signatures(&self, rrsets: u64) -> Vec<usize> {
        self.data_signers.iter().map(|algorithm| algorithm.mean_signature_bytes(rrsets)).collect()
    }
}
