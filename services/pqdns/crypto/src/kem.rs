//! Key encapsulation, for SL-DNSSEC.

use crate::family::not_a_pair;
use crate::length::wrong_length;
use crate::liboqs::{self, KeyPair};
use crate::{Hash, Result, Standing};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kem {
    pub id: &'static str,
    pub name: &'static str,
    pub number: u8,
    pub standing: Standing,
    /// For SL-DNSSEC's key derivation and MACs.
    pub hash: Hash,
    pub(crate) liboqs: oqs::kem::Algorithm,
}

pub struct Encapsulation {
    pub ciphertext: Vec<u8>,
    pub shared_secret: Vec<u8>,
}

impl Kem {
    fn scheme(&self) -> oqs::kem::Kem {
        liboqs::start();
        oqs::kem::Kem::new(self.liboqs).unwrap_or_else(|_| panic!("liboqs was built without {}", self.name))
    }

    pub fn public_key_bytes(&self) -> usize {
        self.scheme().length_public_key()
    }

    pub fn ciphertext_bytes(&self) -> usize {
        self.scheme().length_ciphertext()
    }

    pub fn level(&self) -> u8 {
        self.scheme().claimed_nist_level()
    }

    /// A fresh secret for the holder of `public_key`.
    pub fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation> {
        let scheme = self.scheme();
        let wrong = || wrong_length(public_key, scheme.length_public_key(), "public key");
        let (sent, secret) =
            scheme.encapsulate(scheme.public_key_from_bytes(public_key).ok_or_else(wrong)?)?;
        Ok(Encapsulation { ciphertext: sent.into_vec(), shared_secret: secret.into_vec() })
    }
}

pub struct KemKey {
    kem: Kem,
    pub(crate) pair: KeyPair,
}

impl KemKey {
    pub fn generate(kem: Kem) -> Result<Self> {
        let (public, secret) = kem.scheme().keypair()?;
        Ok(Self { kem, pair: KeyPair { public: public.into_vec(), secret: secret.into_vec() } })
    }

    pub(crate) fn from_pair(kem: Kem, pair: KeyPair) -> Result<Self> {
        let sent = kem.encapsulate(&pair.public)?;
        let key = Self { kem, pair };
        if key.decapsulate(&sent.ciphertext)? != sent.shared_secret {
            return Err(not_a_pair());
        }
        Ok(key)
    }

    pub fn kem(&self) -> Kem {
        self.kem
    }

    pub fn public_key(&self) -> &[u8] {
        &self.pair.public
    }

    /// A ciphertext of the right length never fails: a forged one gives an unrelated secret.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>> {
        let (scheme, secret) = (self.kem.scheme(), &self.pair.secret);
        let wrong = || wrong_length(secret, scheme.length_secret_key(), "private key");
        let secret = scheme.secret_key_from_bytes(secret).ok_or_else(wrong)?;
        let wrong = || wrong_length(ciphertext, scheme.length_ciphertext(), "ciphertext");
        Ok(scheme
            .decapsulate(secret, scheme.ciphertext_from_bytes(ciphertext).ok_or_else(wrong)?)?
            .into_vec())
    }
}
