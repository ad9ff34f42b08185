//! Every algorithm and KEM, one row each.
//!
//! Merkle Tree Ladder mode works over any family whose signatures have one size, with a row made by `mtl`.

use serde::Serialize;

use crate::family::Family;
use crate::{CryptoError, Hash, Kem, Result, StandIn, mtl};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Classical,
    /// A FIPS standard.
    Standard,
    /// Chosen by NIST; this is the submission, not the standard's final form.
    Selected,
    /// The forerunner of a FIPS standard, with which it does not interoperate.
    Superseded,
    /// The round-2 parameters. Round 3 keeps the names and changes the sizes.
    Round2Candidate,
    /// The round-3 parameters of NIST's additional call.
    Round3Candidate,
    /// No algorithm at all: only sizes and times that a user gave.
    StandIn,
    /// A mode proposed at the IETF, in a format that is ours in its details.
    Draft,
}

#[derive(Debug, Clone, Copy)]
pub struct Algorithm {
    pub id: &'static str,
    pub name: &'static str,
    pub number: u8,
    pub standing: Standing,
    /// In Merkle Tree Ladder mode, the family signs only ladders.
    pub has_ladders: bool,
    pub family: &'static dyn Family,
}

/// Numbers 8 to 18 are IANA's. Those from 100 are unassigned, and ours only by convention.
/// A liboqs row also needs its entry in scripts/liboqs.sh.
#[rustfmt::skip]
const ALGORITHMS: &[Algorithm] = {
    use {crate::family::{ecdsa, eddsa::Ed25519, oqs::Oqs::*, rsa::Rsa, slh_dsa::SlhDsaSha2_128s, sqisign::Sqisign1}, Standing::*};
    const fn row(id: &'static str, name: &'static str, number: u8, standing: Standing, family: &'static dyn Family) -> Algorithm {
        Algorithm { id, name, number, standing, has_ladders: false, family }
    }
    const fn mtl(id: &'static str, name: &'static str, number: u8, family: &'static dyn Family) -> Algorithm {
        Algorithm { has_ladders: true, ..row(id, name, number, Draft, family) }
    }
    &[
        row("rsa-1280", "RSA-1280", 8, Classical, &Rsa { bits: 1280 }),
        row("rsa-2048", "RSA-2048", 8, Classical, &Rsa { bits: 2048 }),
        row("rsa-4096", "RSA-4096", 8, Classical, &Rsa { bits: 4096 }),
        row("ecdsa-p256", "ECDSA P-256", 13, Classical, &ecdsa::P256),
        row("ecdsa-p384", "ECDSA P-384", 14, Classical, &ecdsa::P384),
        row("ed25519", "Ed25519", 15, Classical, &Ed25519),
        row("ml-dsa-44", "ML-DSA-44", 18, Standard, &MlDsa(c"ML-DSA-44")),
        row("ml-dsa-65", "ML-DSA-65", 100, Standard, &MlDsa(c"ML-DSA-65")),
        row("ml-dsa-87", "ML-DSA-87", 101, Standard, &MlDsa(c"ML-DSA-87")),
        row("falcon-512", "Falcon-512", 102, Selected, &Liboqs(c"Falcon-padded-512")),
        row("falcon-1024", "Falcon-1024", 103, Selected, &Liboqs(c"Falcon-padded-1024")),
        row("dilithium2", "Dilithium2", 104, Superseded, &Liboqs(c"Dilithium2")),
        row("dilithium5", "Dilithium5", 105, Superseded, &Liboqs(c"Dilithium5")),
        row("sphincs-sha2-128s", "SPHINCS+-SHA2-128s", 106, Superseded, &Liboqs(c"SPHINCS+-SHA2-128s-simple")),
        row("sphincs-sha2-128f", "SPHINCS+-SHA2-128f", 107, Superseded, &Liboqs(c"SPHINCS+-SHA2-128f-simple")),
        row("sphincs-sha2-256s", "SPHINCS+-SHA2-256s", 108, Superseded, &Liboqs(c"SPHINCS+-SHA2-256s-simple")),
        row("mayo-1", "MAYO-1", 109, Round2Candidate, &Liboqs(c"MAYO-1")),
        row("mayo-2", "MAYO-2", 110, Round2Candidate, &Liboqs(c"MAYO-2")),
        row("uov-ip", "UOV-Ip", 111, Round2Candidate, &Liboqs(c"OV-Ip")),
        row("uov-ip-pkc", "UOV-Ip-pkc", 112, Round2Candidate, &Liboqs(c"OV-Ip-pkc")),
        row("slh-dsa-sha2-128s", "SLH-DSA-SHA2-128s", 115, Standard, &SlhDsaSha2_128s),
        row("sqisign-1", "SQIsign-I", 116, Round3Candidate, &Sqisign1),
        mtl("ml-dsa-44-mtl", "ML-DSA-44-MTL", 113, &MlDsa(c"ML-DSA-44")),
        mtl("sphincs-sha2-128s-mtl", "SPHINCS+-SHA2-128s-MTL", 114, &Liboqs(c"SPHINCS+-SHA2-128s-simple")),
    ]
};

#[rustfmt::skip]
const KEMS: &[Kem] = {
    use {Hash::*, Standing::*, oqs::kem::Algorithm::*};
    const fn row(id: &'static str, name: &'static str, number: u8, standing: Standing, hash: Hash, liboqs: oqs::kem::Algorithm) -> Kem {
        Kem { id, name, number, standing, hash, liboqs }
    }
    &[
        row("ml-kem-512", "ML-KEM-512", 118, Standard, Sha256, MlKem512),
        row("ml-kem-768", "ML-KEM-768", 119, Standard, Sha256, MlKem768),
        row("ml-kem-1024", "ML-KEM-1024", 120, Standard, Sha512, MlKem1024),
        row("kyber-512", "Kyber-512", 121, Superseded, Sha256, Kyber512),
        row("kyber-1024", "Kyber-1024", 122, Superseded, Sha512, Kyber1024),
    ]
};

/// The classical algorithms' numbers, and those that IANA reserves for other ends.
fn is_fixed(number: u8) -> bool {
    !(17..=251).contains(&number)
}

impl Algorithm {
    /// As a DNSKEY record holds it.
    pub fn public_key_bytes(&self) -> usize {
        self.family.public_key_bytes()
    }

    /// Of a message signed by itself. With ladders, that is a full signature in a series of one leaf, and a zone's
    /// signatures have [`Self::ladder_sizes`].
    pub fn signature_bytes(&self) -> usize {
        self.ladder_sizes().map_or_else(|| self.family.signature_bytes(), |sizes| sizes.full(0, 1))
    }

    /// When one key signs this many messages together.
    pub fn mean_signature_bytes(&self, messages: u64) -> usize {
        self.ladder_sizes()
            .map_or_else(|| self.signature_bytes(), |sizes| sizes.mean(messages).round() as usize)
    }

    pub fn ladder_sizes(&self) -> Option<mtl::Sizes> {
        self.has_ladders.then(|| mtl::Sizes::around(self.family.signature_bytes()))
    }

    /// Whether the number alone settles both sizes. RSA's does not, and with ladders signatures vary.
    pub fn has_fixed_sizes(&self) -> bool {
        self.family.has_fixed_key_size() && !self.has_ladders
    }
}

impl PartialEq for Algorithm {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.number) == (other.id, other.number)
    }
}

/// The tables, with the numbers in force for this process.
#[derive(Debug, Clone)]
pub struct Catalogue {
    algorithms: Vec<Algorithm>,
    kems: Vec<Kem>,
}

impl Default for Catalogue {
    fn default() -> Self {
        Self { algorithms: ALGORITHMS.to_vec(), kems: KEMS.to_vec() }
    }
}

impl Catalogue {
    /// Gives post-quantum algorithms and KEMs other numbers. No two may end up with the same.
    pub fn renumbered(numbers: &[(String, u8)]) -> Result<Self> {
        let mut catalogue = Self::default();
        let algorithms = catalogue.algorithms.iter_mut().map(|row| (row.id, &mut row.number));
        let kems = catalogue.kems.iter_mut().map(|row| (row.id, &mut row.number));
        let mut free: Vec<_> = algorithms.chain(kems).filter(|(_, number)| !is_fixed(**number)).collect();
        for (id, number) in numbers {
            let Some(index) = free.iter().position(|(known, _)| known == id) else {
                return Err(unknown("post-quantum algorithm or KEM", id, free.iter().map(|(id, _)| *id)));
            };
            if is_fixed(*number) {
                return Err(CryptoError::Input(format!("{id} cannot be number {number}; use 17 to 251")));
            }
            *free[index].1 = *number;
        }
        for (index, (id, number)) in free.iter().enumerate() {
            if let Some((other, _)) = free[..index].iter().find(|(_, taken)| taken == number) {
                let cause = format!("{id} and {other} would both be number {number}; renumber one of them");
                return Err(CryptoError::Input(cause));
            }
        }
        Ok(catalogue)
    }

    /// Rows live as long as their process, so this is for its start.
    pub fn add_stand_in(&mut self, id: &str, number: u8, family: StandIn) -> Result<()> {
        if self.algorithm(id).is_ok() || self.kem(id).is_ok() {
            return Err(CryptoError::Input(format!("a stand-in cannot be called {id}, as an algorithm is")));
        }
        if is_fixed(number) || self.can_verify(number) || self.kem_by_number(number).is_some() {
            return Err(CryptoError::Input(format!("{id} cannot be number {number}, which is taken")));
        }
        let (id, family) = (&*String::from(id).leak(), &*Box::leak(Box::new(family)));
        let standing = Standing::StandIn;
        self.algorithms.push(Algorithm { id, name: id, number, standing, has_ladders: false, family });
        Ok(())
    }

    pub fn algorithms(&self) -> &[Algorithm] {
        &self.algorithms
    }

    pub fn kems(&self) -> &[Kem] {
        &self.kems
    }

    pub fn algorithm(&self, id: &str) -> Result<Algorithm> {
        let rows = self.algorithms.iter();
        rows.clone()
            .find(|row| row.id == id)
            .copied()
            .ok_or_else(|| unknown("algorithm", id, rows.map(|row| row.id)))
    }

    pub fn kem(&self, id: &str) -> Result<Kem> {
        let rows = self.kems.iter();
        rows.clone()
            .find(|row| row.id == id)
            .copied()
            .ok_or_else(|| unknown("KEM", id, rows.map(|row| row.id)))
    }

    /// For number 8 this is one of the RSA rows: see [`Algorithm::has_fixed_sizes`].
    pub fn algorithm_by_number(&self, number: u8) -> Option<Algorithm> {
        self.algorithms.iter().find(|row| row.number == number).copied()
    }

    pub fn kem_by_number(&self, number: u8) -> Option<Kem> {
        self.kems.iter().find(|row| row.number == number).copied()
    }
}

fn unknown<'a>(kind: &str, id: &str, known: impl Iterator<Item = &'a str>) -> CryptoError {
    CryptoError::Input(format!("'{id}' is no {kind}; use one of: {}", known.collect::<Vec<_>>().join(", ")))
}
