//! Safe wrappers around liboqs's signatures, as the `oqs` crate lacks padded Falcon. Every buffer's length is checked
//! against the scheme's before a call.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Mutex, Once, PoisonError};

use oqs_sys::common::{OQS_STATUS, OQS_init, OQS_version};
use oqs_sys::rand::OQS_randombytes_custom_algorithm;
use oqs_sys::sig::{OQS_SIG, OQS_SIG_keypair, OQS_SIG_new, OQS_SIG_sign, OQS_SIG_verify};

use crate::length::check_length;
use crate::{CryptoError, Result};

pub type Seed = [u8; 32];

thread_local! {
    /// What this thread's next draw of 32 random bytes returns.
    static NEXT_DRAW: Cell<Option<Seed>> = const { Cell::new(None) };
}

/// liboqs has no seeded key generation, but lets us be its random source.
unsafe extern "C" fn random_bytes(out: *mut u8, length: usize) {
    // SAFETY: liboqs passes a writable buffer of this length.
    let out = unsafe { std::slice::from_raw_parts_mut(out, length) };
    match NEXT_DRAW.get() {
        Some(seed) if seed.len() == length => {
            NEXT_DRAW.set(None);
            out.copy_from_slice(&seed);
        }
        _ => openssl::rand::rand_priv_bytes(out).expect("the system's random source works"),
    }
}

pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        openssl::init();
        // SAFETY: runs once, before any other call into liboqs.
        unsafe {
            OQS_init();
            OQS_randombytes_custom_algorithm(Some(random_bytes));
        }
    });
}

pub fn version() -> String {
    // SAFETY: it returns a static string.
    unsafe { CStr::from_ptr(OQS_version()) }.to_string_lossy().into_owned()
}

fn check(status: OQS_STATUS, work: &str) -> Result<()> {
    match status {
        OQS_STATUS::OQS_SUCCESS => Ok(()),
        _ => Err(CryptoError::Library(format!("liboqs failed to {work}"))),
    }
}

/// A scheme's descriptor: made once, never changed and never freed.
#[derive(Clone, Copy)]
pub struct OqsSig(&'static OQS_SIG);

// SAFETY: a descriptor holds only sizes, static strings and function pointers, and is never written.
unsafe impl Send for OqsSig {}
// SAFETY: as above.
unsafe impl Sync for OqsSig {}

pub struct KeyPair {
    pub public: Vec<u8>,
    pub secret: Vec<u8>,
}

impl OqsSig {
    pub fn get(name: &'static CStr) -> Self {
        static MADE: Mutex<BTreeMap<&CStr, OqsSig>> = Mutex::new(BTreeMap::new());
        start();
        *MADE.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_insert_with(|| {
            // SAFETY: the name ends in NUL, and the result is null or a descriptor that we never free.
            let made = unsafe { OQS_SIG_new(name.as_ptr()).as_ref() };
            Self(made.unwrap_or_else(|| panic!("liboqs was built without {name:?}")))
        })
    }

    pub fn public_key_bytes(&self) -> usize {
        self.0.length_public_key
    }

    pub fn signature_bytes(&self) -> usize {
        self.0.length_signature
    }

    pub fn level(&self) -> u8 {
        self.0.claimed_nist_level
    }

    pub fn generate(&self) -> Result<KeyPair> {
        let (mut public, mut secret) = (vec![0; self.0.length_public_key], vec![0; self.0.length_secret_key]);
        // SAFETY: both buffers have the scheme's lengths.
        check(unsafe { OQS_SIG_keypair(self.0, public.as_mut_ptr(), secret.as_mut_ptr()) }, "make a key")?;
        Ok(KeyPair { public, secret })
    }

    /// For ML-DSA, whose key generation draws exactly its seed (FIPS 204, algorithm 1).
    pub fn generate_from(&self, seed: Seed) -> Result<KeyPair> {
        NEXT_DRAW.set(Some(seed));
        let pair = self.generate();
        match NEXT_DRAW.take() {
            None => pair,
            Some(_) => Err(CryptoError::Library("liboqs did not use the seed".into())),
        }
    }

    pub fn sign(&self, secret: &[u8], message: &[u8]) -> Result<Vec<u8>> {
        check_length(secret, self.0.length_secret_key, "private key")?;
        let (mut out, mut length) = (vec![0; self.0.length_signature], self.0.length_signature);
        // SAFETY: `out` has the scheme's greatest signature length, and the key's was checked.
        let status = unsafe {
            OQS_SIG_sign(
                self.0,
                out.as_mut_ptr(),
                &mut length,
                message.as_ptr(),
                message.len(),
                secret.as_ptr(),
            )
        };
        out.truncate(length);
        check(status, "sign").map(|()| out)
    }

    pub fn verify(&self, public: &[u8], message: &[u8], signature: &[u8]) -> bool {
        // Every scheme of ours has signatures of one length, and some read that many bytes unasked.
        if public.len() != self.0.length_public_key || signature.len() != self.0.length_signature {
            return false;
        }
        // SAFETY: the lengths were checked.
        let status = unsafe {
            OQS_SIG_verify(
                self.0,
                message.as_ptr(),
                message.len(),
                signature.as_ptr(),
                signature.len(),
                public.as_ptr(),
            )
        };
        check(status, "verify").is_ok()
    }
}
