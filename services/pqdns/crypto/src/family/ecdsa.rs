//! ECDSA (RFC 6605), through OpenSSL.
//!
//! Three ways to speed up P-256 do not pay. aws-lc-rs 1.20 gains less than the fifth that would justify a second library,
//! and its random generator takes 20 ms to start in each process. A key or a library context per thread gains nothing.
//! Nonces from `ECDSA_sign_setup` gain 7%, but no longer depend on the key and message, which guards against a weak generator.

use openssl::bn::{BigNum, BigNumContext};
use openssl::ec::{EcGroup, EcKey, EcPoint, PointConversionForm};
use openssl::ecdsa::EcdsaSig;
use openssl::nid::Nid;
use openssl::pkey::{Private, Public};
use openssl::sha::sha384;

use super::{Family, Fields, PRIVATE_KEY, Pair, PrivateKey, Verifier, field};
use crate::length::check_length;
use crate::{CryptoError, Result, sha256};

#[derive(Debug, Clone, Copy)]
pub struct Ecdsa {
    curve: Nid,
    field_bytes: usize,
    digest: fn(&[u8]) -> Vec<u8>,
}

pub const P256: Ecdsa =
    Ecdsa { curve: Nid::X9_62_PRIME256V1, field_bytes: 32, digest: |message| sha256(message).into() };
pub const P384: Ecdsa =
    Ecdsa { curve: Nid::SECP384R1, field_bytes: 48, digest: |message| sha384(message).into() };

impl Family for Ecdsa {
    fn public_key_bytes(&self) -> usize {
        2 * self.field_bytes
    }

    fn signature_bytes(&self) -> usize {
        2 * self.field_bytes
    }

    fn generate(&self) -> Result<Pair> {
        self.pair(EcKey::generate(EcGroup::from_curve_name(self.curve)?.as_ref())?)
    }

    fn load(&self, fields: &Fields, _: &[u8]) -> Result<Pair> {
        let group = EcGroup::from_curve_name(self.curve)?;
        let (scalar, mut point) = (BigNum::from_slice(field(fields, PRIVATE_KEY)?)?, EcPoint::new(&group)?);
        point.mul_generator2(&group, &scalar, &mut *BigNumContext::new()?)?;
        match EcKey::from_private_components(&group, &scalar, &point) {
            Ok(key) if key.check_key().is_ok() => self.pair(key),
            _ => Err(CryptoError::Input("its PrivateKey is zero, or too large for the curve".into())),
        }
    }

    fn verifier(&self, public_key: &[u8]) -> Result<Verifier> {
        check_length(public_key, self.public_key_bytes(), "public key")?;
        let group = EcGroup::from_curve_name(self.curve)?;
        let point = EcPoint::from_bytes(&group, &[&[4], public_key].concat(), &mut *BigNumContext::new()?)?;
        let (ecdsa, key) = (*self, EcKey::from_public_key(&group, &point)?);
        Ok(Box::new(move |message, signature| ecdsa.verify(&key, message, signature) == Ok(true)))
    }
}

impl Ecdsa {
    fn pair(self, key: EcKey<Private>) -> Result<Pair> {
        let form = PointConversionForm::UNCOMPRESSED;
        let mut point = key.public_key().to_bytes(key.group(), form, &mut *BigNumContext::new()?)?;
        Ok((point.split_off(1), Box::new(Key(self, key))))
    }

    fn verify(&self, key: &EcKey<Public>, message: &[u8], signature: &[u8]) -> Result<bool> {
        check_length(signature, self.signature_bytes(), "signature")?;
        let (r, s) = signature.split_at(self.field_bytes);
        let signature = EcdsaSig::from_private_components(BigNum::from_slice(r)?, BigNum::from_slice(s)?)?;
        Ok(signature.verify(&(self.digest)(message), key)?)
    }
}

struct Key(Ecdsa, EcKey<Private>);

impl PrivateKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = EcdsaSig::sign(&(self.0.digest)(message), &self.1)?;
        let width = self.0.field_bytes as i32;
        Ok([signature.r().to_vec_padded(width)?, signature.s().to_vec_padded(width)?].concat())
    }

    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(vec![(PRIVATE_KEY, self.1.private_key().to_vec_padded(self.0.field_bytes as i32)?)])
    }
}
