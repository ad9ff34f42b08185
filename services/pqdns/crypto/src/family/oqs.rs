//! The post-quantum schemes of liboqs. They get the message whole, with no pre-hash and an empty context.

use std::ffi::CStr;

use super::{Family, Fields, PRIVATE_KEY, Pair, PrivateKey, Verifier, field, not_a_pair};
use crate::Result;
use crate::length::check_length;
use crate::liboqs::{KeyPair, OqsSig, Seed};

/// By its name in liboqs.
#[derive(Debug)]
pub enum Oqs {
    Liboqs(&'static CStr),
    /// Its private key file holds the seed.
    MlDsa(&'static CStr),
}

impl Oqs {
    fn scheme(&self) -> OqsSig {
        let (Self::Liboqs(name) | Self::MlDsa(name)) = self;
        OqsSig::get(name)
    }

    fn pair(&self, seed: Option<Seed>) -> Result<Pair> {
        let scheme = self.scheme();
        let KeyPair { public, secret } =
            seed.map_or_else(|| scheme.generate(), |seed| scheme.generate_from(seed))?;
        Ok((public, Box::new(Key { scheme, secret, seed })))
    }
}

impl Family for Oqs {
    fn public_key_bytes(&self) -> usize {
        self.scheme().public_key_bytes()
    }

    fn signature_bytes(&self) -> usize {
        self.scheme().signature_bytes()
    }

    fn has_cpu_levels(&self) -> bool {
        true
    }

    fn level(&self) -> Option<u8> {
        Some(self.scheme().level())
    }

    fn generate(&self) -> Result<Pair> {
        let Self::MlDsa(_) = self else { return self.pair(None) };
        let mut seed = Seed::default();
        openssl::rand::rand_priv_bytes(&mut seed)?;
        self.pair(Some(seed))
    }

    fn load(&self, fields: &Fields, public_key: &[u8]) -> Result<Pair> {
        let (scheme, secret) = (self.scheme(), field(fields, PRIVATE_KEY)?);
        if let Self::MlDsa(_) = self {
            check_length(secret, size_of::<Seed>(), "seed")?;
            return self.pair(secret.try_into().ok());
        }
        if !scheme.verify(public_key, b"", &scheme.sign(secret, b"")?) {
            return Err(not_a_pair());
        }
        Ok((public_key.into(), Box::new(Key { scheme, secret: secret.into(), seed: None })))
    }

    fn verifier(&self, public_key: &[u8]) -> Result<Verifier> {
        let (scheme, key) = (self.scheme(), public_key.to_vec());
        check_length(&key, scheme.public_key_bytes(), "public key")?;
        Ok(Box::new(move |message, signature| scheme.verify(&key, message, signature)))
    }
}

struct Key {
    scheme: OqsSig,
    secret: Vec<u8>,
    seed: Option<Seed>,
}

impl PrivateKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        self.scheme.sign(&self.secret, message)
    }

    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(vec![(PRIVATE_KEY, self.seed.map_or_else(|| self.secret.clone(), Vec::from))])
    }

    /// As liboqs signs with it.
    fn bytes(&self) -> Result<usize> {
        Ok(self.secret.len())
    }
}
