//! SQIsign at level I, with round 3's parameters and signature format, through the unaudited `sqisign-rs` crate.

use rand_core::OsRng;
use sqisign_rs::{Level1, PublicKey, Signature, SigningKey};

use super::{Family, Fields, PRIVATE_KEY, Pair, PrivateKey, Verifier, field};
use crate::length::check_length;
use crate::{CryptoError, Result};

#[derive(Debug)]
pub struct Sqisign1;

impl Family for Sqisign1 {
    fn public_key_bytes(&self) -> usize {
        83
    }

    fn signature_bytes(&self) -> usize {
        200
    }

    fn level(&self) -> Option<u8> {
        Some(1)
    }

    fn generate(&self) -> Result<Pair> {
        Ok(pair(sqisign_rs::generate(&mut OsRng).1))
    }

    fn load(&self, fields: &Fields, _: &[u8]) -> Result<Pair> {
        SigningKey::from_bytes(field(fields, PRIVATE_KEY)?).map(pair).map_err(malformed("private key"))
    }

    fn verifier(&self, public_key: &[u8]) -> Result<Verifier> {
        check_length(public_key, self.public_key_bytes(), "public key")?;
        let key = PublicKey::<Level1>::from_bytes(public_key).map_err(malformed("public key"))?;
        Ok(Box::new(move |message, signature| {
            Signature::from_bytes(signature).is_ok_and(|signature| key.verify(message, &signature).is_ok())
        }))
    }
}

fn pair(key: SigningKey<Level1>) -> Pair {
    (key.public_key().to_bytes().to_vec(), Box::new(Key(key)))
}

fn malformed(what: &'static str) -> impl Fn(sqisign_rs::Error) -> CryptoError {
    move |cause| CryptoError::Input(format!("it is no {what} of SQIsign: {cause}"))
}

struct Key(SigningKey<Level1>);

impl PrivateKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = self.0.sign(message, &mut OsRng);
        Ok(signature
            .map_err(|cause| CryptoError::Library(format!("sqisign-rs: {cause}")))?
            .to_bytes()
            .to_vec())
    }

    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(vec![(PRIVATE_KEY, self.0.to_bytes().to_vec())])
    }
}
