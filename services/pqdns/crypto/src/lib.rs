//! The algorithm catalogue, and the only caller of liboqs and OpenSSL.

mod catalogue;
mod cpu_level;
mod digest;
mod family;
mod kem;
mod keyfile;
mod keys;
mod length;
mod liboqs;
pub mod mtl;
mod rates;

pub use catalogue::{Algorithm, Catalogue, Standing};
pub use cpu_level::{Calls, Code, CpuLevel};
pub use digest::{DS_SHA256, Hash, ds_for, knows_ds_digest, nsec3_hash, sha256};
pub use family::stand_in::StandIn;
pub use kem::{Encapsulation, Kem, KemKey};
pub use keyfile::{PublicFile, Role, Secret, ZoneKey, is_key_file};
pub use keys::{SigningKey, VerifyingKey};
pub use rates::{Rates, Stopwatch};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CryptoError {
    /// The caller's input is at fault: an unknown name, a malformed key, an unreadable key file.
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Library(String),
}

impl From<openssl::error::ErrorStack> for CryptoError {
    fn from(stack: openssl::error::ErrorStack) -> Self {
        Self::Library(format!("OpenSSL: {stack}"))
    }
}

impl From<oqs::Error> for CryptoError {
    fn from(cause: oqs::Error) -> Self {
        Self::Library(format!("liboqs: {cause}"))
    }
}

type Result<T> = std::result::Result<T, CryptoError>;

/// The names and versions of the libraries in use.
pub fn library_versions() -> [(&'static str, String); 2] {
    [("liboqs", liboqs::version()), ("openssl", openssl::version::version().into())]
}
