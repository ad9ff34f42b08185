//! Keys that sign and keys that verify, whichever family is behind them.

use openssl::hash::MessageDigest;
use openssl::pkey::Id;

use crate::family::{Fields, PrivateKey, Verifier, eddsa, rsa};
use crate::mtl::{Series, TrustedLadders};
use crate::{Algorithm, Catalogue, CryptoError, Result};

pub struct SigningKey {
    algorithm: Algorithm,
    public_key: Vec<u8>,
    pub(crate) private: Box<dyn PrivateKey>,
}

impl SigningKey {
    pub fn generate(algorithm: Algorithm) -> Result<Self> {
        let (public_key, private) = algorithm.family.generate()?;
        Ok(Self { algorithm, public_key, private })
    }

    pub(crate) fn from_fields(algorithm: Algorithm, fields: &Fields, public_key: &[u8]) -> Result<Self> {
        let (public_key, private) = algorithm.family.load(fields, public_key)?;
        Ok(Self { algorithm, public_key, private })
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// As a DNSKEY record holds it.
    pub fn public_key(&self) -> &[u8] {
        &self.public_key
    }

    /// For signatures that were made without ladders.
    pub fn verifying_key(&self) -> Result<VerifyingKey> {
        Ok(VerifyingKey(Mode::Plain(self.algorithm.family.verifier(&self.public_key)?)))
    }

    /// A signature that stands by itself. To share one ladder among many messages, use a [`Series`].
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        if self.algorithm.has_ladders {
            Series::sign_alone(self, message)
        } else {
            self.private.sign(message)
        }
    }
}

enum Mode {
    Plain(Verifier),
    Ladders(TrustedLadders),
}

/// A public key, decoded once for many signatures.
pub struct VerifyingKey(Mode);

/// Real zones also use these, which we verify but never sign with: RSA/SHA-1 (twice), RSA/SHA-512, Ed448.
const VERIFY_ONLY: [u8; 4] = [5, 7, 10, 16];

impl Catalogue {
    /// Whether signatures of this algorithm number can be checked. False for a KEM.
    pub fn can_verify(&self, number: u8) -> bool {
        VERIFY_ONLY.contains(&number) || self.algorithm_by_number(number).is_some()
    }

    pub fn verifying_key(&self, number: u8, public_key: &[u8]) -> Result<VerifyingKey> {
        Ok(VerifyingKey(match (number, self.algorithm_by_number(number)) {
            (_, Some(row)) if row.has_ladders => Mode::Ladders(TrustedLadders::new(row.family, public_key)?),
            (_, Some(row)) => Mode::Plain(row.family.verifier(public_key)?),
            (5 | 7, None) => Mode::Plain(rsa::verifier(MessageDigest::sha1(), public_key)?),
            (10, None) => Mode::Plain(rsa::verifier(MessageDigest::sha512(), public_key)?),
            (16, None) => Mode::Plain(eddsa::verifier(Id::ED448, public_key)?),
            (_, None) => return Err(CryptoError::Input(format!("algorithm {number} is unknown"))),
        }))
    }
}

impl VerifyingKey {
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        match &self.0 {
            Mode::Plain(verify) => verify(message, signature),
            Mode::Ladders(ladders) => ladders.verify(message, signature),
        }
    }

    /// In Merkle Tree Ladder mode, a condensed signature verifies only against a ladder that was learnt here.
    pub fn ladders(&self) -> Option<&TrustedLadders> {
        if let Mode::Ladders(ladders) = &self.0 { Some(ladders) } else { None }
    }
}
