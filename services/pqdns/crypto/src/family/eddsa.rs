//! EdDSA (RFC 8080), through OpenSSL.

use openssl::pkey::{Id, PKey, Private};
use openssl::sign;

use super::{Family, Fields, PRIVATE_KEY, Pair, PrivateKey, Verifier, field};
use crate::Result;

#[derive(Debug)]
pub struct Ed25519;

impl Family for Ed25519 {
    fn public_key_bytes(&self) -> usize {
        32
    }

    fn signature_bytes(&self) -> usize {
        64
    }

    fn generate(&self) -> Result<Pair> {
        let key = PKey::generate_ed25519()?;
        Ok((key.raw_public_key()?, Box::new(Key(key))))
    }

    fn load(&self, fields: &Fields, _: &[u8]) -> Result<Pair> {
        let key = PKey::private_key_from_raw_bytes(field(fields, PRIVATE_KEY)?, Id::ED25519)?;
        Ok((key.raw_public_key()?, Box::new(Key(key))))
    }

    fn verifier(&self, public_key: &[u8]) -> Result<Verifier> {
        verifier(Id::ED25519, public_key)
    }
}

pub(crate) fn verifier(curve: Id, public_key: &[u8]) -> Result<Verifier> {
    let key = PKey::public_key_from_raw_bytes(public_key, curve)?;
    Ok(Box::new(move |message, signature| {
        let verifier = sign::Verifier::new_without_digest(&key);
        verifier.and_then(|mut verifier| verifier.verify_oneshot(signature, message)).unwrap_or(false)
    }))
}

struct Key(PKey<Private>);

impl PrivateKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(sign::Signer::new_without_digest(&self.0)?.sign_oneshot_to_vec(message)?)
    }

    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(vec![(PRIVATE_KEY, self.0.raw_private_key()?)])
    }
}
