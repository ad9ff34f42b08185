//! RSA (RFC 3110, 5702), through OpenSSL. It signs with SHA-256 only.

use openssl::bn::BigNum;
use openssl::hash::MessageDigest;
use openssl::pkey::{PKey, Private, Public};
use openssl::{rsa, sign};

use super::{Family, Fields, Pair, PrivateKey, Verifier, field, not_a_pair};
use crate::{CryptoError, Result};

#[rustfmt::skip]
const FIELDS: [&str; 8] =
    ["Modulus", "PublicExponent", "PrivateExponent", "Prime1", "Prime2", "Exponent1", "Exponent2", "Coefficient"];

#[derive(Debug)]
pub struct Rsa {
    pub bits: u32,
}

impl Family for Rsa {
    /// The exponent 65,537 and its length come first.
    fn public_key_bytes(&self) -> usize {
        4 + self.signature_bytes()
    }

    fn signature_bytes(&self) -> usize {
        self.bits as usize / 8
    }

    fn has_fixed_key_size(&self) -> bool {
        false
    }

    fn generate(&self) -> Result<Pair> {
        pair(rsa::Rsa::generate(self.bits)?)
    }

    fn load(&self, fields: &Fields, public_key: &[u8]) -> Result<Pair> {
        let verify = self.verifier(public_key)?;
        let [n, e, d, p, q, dp, dq, qi] = FIELDS.map(|name| match field(fields, name)? {
            number if number.len() > public_key.len() => Err(not_a_pair()),
            number => Ok(BigNum::from_slice(number)?),
        });
        let (public, private) = pair(rsa::Rsa::from_private_components(n?, e?, d?, p?, q?, dp?, dq?, qi?)?)?;
        // The file states the modulus, so its other numbers may be damaged and it still match.
        match private.sign(b"") {
            Ok(signature) if verify(b"", &signature) => Ok((public, private)),
            _ => Err(not_a_pair()),
        }
    }

    fn verifier(&self, public_key: &[u8]) -> Result<Verifier> {
        verifier(MessageDigest::sha256(), public_key)
    }
}

fn pair(key: rsa::Rsa<Private>) -> Result<Pair> {
    let exponent = key.e().to_vec();
    let length = u8::try_from(exponent.len())
        .map_err(|_| CryptoError::Input("the RSA exponent is too long".into()))?;
    Ok(([vec![length], exponent, key.n().to_vec()].concat(), Box::new(Key(PKey::from_rsa(key)?))))
}

pub(crate) fn verifier(digest: MessageDigest, public_key: &[u8]) -> Result<Verifier> {
    let key = decode(public_key)?;
    Ok(Box::new(move |message, signature| {
        let verifier = sign::Verifier::new(digest, &key);
        verifier.and_then(|mut verifier| verifier.verify_oneshot(signature, message)).unwrap_or(false)
    }))
}

/// The limits on modulus (RFC 5702) and exponent (OpenSSL's own for large keys) bound the work of verifying.
fn decode(bytes: &[u8]) -> Result<PKey<Public>> {
    let parts = match bytes {
        [0, 0, length, rest @ ..] | [length, rest @ ..] => rest.split_at_checked((*length).into()),
        [] => None,
    };
    match parts {
        Some((e, n)) if (1..=8).contains(&e.len()) && (64..=512).contains(&n.len()) => {
            let (n, e) = (BigNum::from_slice(n)?, BigNum::from_slice(e)?);
            Ok(PKey::from_rsa(rsa::Rsa::from_public_components(n, e)?)?)
        }
        _ => {
            Err(CryptoError::Input("not an RSA key of 512 to 4,096 bits with an exponent of up to 64".into()))
        }
    }
}

struct Key(PKey<Private>);

impl PrivateKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(sign::Signer::new(MessageDigest::sha256(), &self.0)?.sign_oneshot_to_vec(message)?)
    }

    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let key = self.0.rsa()?;
        let ([n, e, d], [p, q]) = ([key.n(), key.e(), key.d()].map(Some), [key.p(), key.q()]);
        let named = FIELDS.into_iter().zip([n, e, d, p, q, key.dmp1(), key.dmq1(), key.iqmp()]);
        Ok(named.filter_map(|(name, number)| Some((name, number?.to_vec()))).collect())
    }
}
