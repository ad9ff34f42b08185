//! SLH-DSA-SHA2-128s (FIPS 205), in pure mode with an empty context, through the `slh-dsa` crate.

use slh_dsa::{Sha2_128s, Signature, SigningKey, VerifyingKey};

use super::{Family, Fields, PRIVATE_KEY, Pair, PrivateKey, Verifier, field};
use crate::length::check_length;
use crate::{CryptoError, Result};

/// The security parameter. A private key is three seeds and the tree's root, each of this size.
const N: usize = 16;

#[derive(Debug)]
pub struct SlhDsaSha2_128s;

impl Family for SlhDsaSha2_128s {
    fn public_key_bytes(&self) -> usize {
        2 * N
    }

    fn signature_bytes(&self) -> usize {
        7856
    }

    fn level(&self) -> Option<u8> {
        Some(1)
    }

    fn generate(&self) -> Result<Pair> {
        let mut seeds = [0; 3 * N];
        openssl::rand::rand_priv_bytes(&mut seeds)?;
        Ok(pair(&seeds))
    }

    fn load(&self, fields: &Fields, _: &[u8]) -> Result<Pair> {
        let secret = field(fields, PRIVATE_KEY)?;
        check_length(secret, 4 * N, "private key")?;
        Ok(pair(secret))
    }

    fn verifier(&self, public_key: &[u8]) -> Result<Verifier> {
        check_length(public_key, self.public_key_bytes(), "public key")?;
        let key = VerifyingKey::<Sha2_128s>::try_from(public_key).map_err(failure)?;
        Ok(Box::new(move |message, signature| {
            Signature::try_from(signature)
                .is_ok_and(|signature| key.try_verify_with_context(message, b"", &signature).is_ok())
        }))
    }
}

fn pair(seeds: &[u8]) -> Pair {
    let key = SigningKey::slh_keygen_internal(&seeds[..N], &seeds[N..2 * N], &seeds[2 * N..3 * N]);
    (key.as_ref().to_vec(), Box::new(Key(key)))
}

fn failure(cause: impl std::fmt::Display) -> CryptoError {
    CryptoError::Library(format!("slh-dsa: {cause}"))
}

struct Key(SigningKey<Sha2_128s>);

impl PrivateKey for Key {
    /// Hedged, which is the standard's default.
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let mut fresh = [0; N];
        openssl::rand::rand_bytes(&mut fresh)?;
        Ok(self.0.try_sign_with_context(message, b"", Some(&fresh)).map_err(failure)?.to_vec())
    }

    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(vec![(PRIVATE_KEY, self.0.to_vec())])
    }
}
