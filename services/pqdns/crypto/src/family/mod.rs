//! Families of signature algorithms, a module each. A row of the catalogue names one, with its parameters.

pub mod ecdsa;
pub mod eddsa;
pub mod oqs;
pub mod rsa;
pub mod slh_dsa;
pub mod sqisign;
pub mod stand_in;

use std::collections::HashMap;
use std::fmt::Debug;

use crate::{CryptoError, Result};

/// Keys and signatures are as DNSKEY and RRSIG records hold them.
pub trait Family: Debug + Sync {
    fn public_key_bytes(&self) -> usize;
    fn signature_bytes(&self) -> usize;
    fn generate(&self) -> Result<Pair>;
    /// `public_key` is taken on trust only where it cannot be derived.
    fn load(&self, fields: &Fields, public_key: &[u8]) -> Result<Pair>;
    fn verifier(&self, public_key: &[u8]) -> Result<Verifier>;

    /// Whether the algorithm's number alone settles it.
    fn has_fixed_key_size(&self) -> bool {
        true
    }

    /// Whether [`crate::CpuLevel`] changes the code that runs. OpenSSL chooses for itself.
    fn has_cpu_levels(&self) -> bool {
        false
    }

    /// The NIST security level that it claims; classical algorithms have none.
    fn level(&self) -> Option<u8> {
        None
    }
}

pub trait PrivateKey: Send + Sync {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>>;
    /// For its file.
    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>>;

    fn bytes(&self) -> Result<usize> {
        Ok(self.fields()?.iter().map(|(_, value)| value.len()).sum())
    }
}

/// A public key and its private key.
pub type Pair = (Vec<u8>, Box<dyn PrivateKey>);
/// Takes a message and its signature.
pub type Verifier = Box<dyn Fn(&[u8], &[u8]) -> bool + Send + Sync>;
/// The named values of a private key file.
pub type Fields = HashMap<String, Vec<u8>>;
pub const PRIVATE_KEY: &str = "PrivateKey";

pub fn field<'a>(fields: &'a Fields, name: &str) -> Result<&'a [u8]> {
    fields
        .get(name)
        .map(Vec::as_slice)
        .ok_or_else(|| CryptoError::Input(format!("it has no {name} line in base64")))
}

pub fn not_a_pair() -> CryptoError {
    CryptoError::Input("it does not belong to the public key".into())
}
