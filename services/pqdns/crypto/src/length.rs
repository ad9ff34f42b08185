//! Refuses a key or a ciphertext of the wrong size.

use crate::{CryptoError, Result};

pub fn check_length(bytes: &[u8], wanted: usize, what: &str) -> Result<()> {
    if bytes.len() == wanted { Ok(()) } else { Err(wrong_length(bytes, wanted, what)) }
}

pub fn wrong_length(bytes: &[u8], wanted: usize, what: &str) -> CryptoError {
    CryptoError::Input(format!("the {what} has {} bytes, not {wanted}", bytes.len()))
}
