//! Safe wrappers around liboqs. Every buffer's length is checked against the scheme's before a call.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Mutex, Once, PoisonError};

use oqs_sys::common::{OQS_STATUS, OQS_init, OQS_version};
use oqs_sys::kem::{OQS_KEM, OQS_KEM_decaps, OQS_KEM_encaps, OQS_KEM_keypair, OQS_KEM_new};
use oqs_sys::rand::OQS_randombytes_custom_algorithm;
use oqs_sys::sig::{OQS_SIG, OQS_SIG_keypair, OQS_SIG_new, OQS_SIG_sign, OQS_SIG_verify};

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

fn start() {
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

pub fn check_length(bytes: &[u8], wanted: usize, what: &str) -> Result<()> {
    match bytes.len() {
        found if found == wanted => Ok(()),
        found => Err(CryptoError::Input(format!("the {what} has {found} bytes, not {wanted}"))),
    }
}

/// A scheme's descriptor: made once, never changed and never freed.
pub struct Descriptor<T: 'static>(&'static T);

// SAFETY: a descriptor holds only sizes, static strings and function pointers, and is never written.
unsafe impl<T> Send for Descriptor<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Descriptor<T> {}

type Registry<T> = Mutex<BTreeMap<&'static CStr, Descriptor<T>>>;

impl<T> Descriptor<T> {
    fn find(
        registry: &Registry<T>,
        name: &'static CStr,
        new: unsafe extern "C" fn(*const std::ffi::c_char) -> *mut T,
    ) -> Self {
        start();
        let mut registry = registry.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = registry.entry(name).or_insert_with(|| {
            // SAFETY: the name ends in NUL, and the result is null or a descriptor that we never free.
            let made = unsafe { new(name.as_ptr()).as_ref() };
            Self(made.unwrap_or_else(|| panic!("liboqs was built without {name:?}")))
        });
        Self(entry.0)
    }
}

pub type OqsSig = Descriptor<OQS_SIG>;
pub type OqsKem = Descriptor<OQS_KEM>;

pub struct KeyPair {
    pub public: Vec<u8>,
    pub secret: Vec<u8>,
}

impl OqsSig {
    pub fn get(name: &'static CStr) -> Self {
        static REGISTRY: Registry<OQS_SIG> = Mutex::new(BTreeMap::new());
        Self::find(&REGISTRY, name, OQS_SIG_new)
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

impl OqsKem {
    pub fn get(name: &'static CStr) -> Self {
        static REGISTRY: Registry<OQS_KEM> = Mutex::new(BTreeMap::new());
        Self::find(&REGISTRY, name, OQS_KEM_new)
    }

    pub fn public_key_bytes(&self) -> usize {
        self.0.length_public_key
    }

    pub fn ciphertext_bytes(&self) -> usize {
        self.0.length_ciphertext
    }

    pub fn level(&self) -> u8 {
        self.0.claimed_nist_level
    }

    pub fn generate(&self) -> Result<KeyPair> {
        let (mut public, mut secret) = (vec![0; self.0.length_public_key], vec![0; self.0.length_secret_key]);
        // SAFETY: both buffers have the scheme's lengths.
        check(unsafe { OQS_KEM_keypair(self.0, public.as_mut_ptr(), secret.as_mut_ptr()) }, "make a key")?;
        Ok(KeyPair { public, secret })
    }

    /// The ciphertext and the shared secret.
    pub fn encapsulate(&self, public: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        check_length(public, self.0.length_public_key, "public key")?;
        let (mut ciphertext, mut shared) =
            (vec![0; self.0.length_ciphertext], vec![0; self.0.length_shared_secret]);
        // SAFETY: all three buffers have the scheme's lengths.
        let status =
            unsafe { OQS_KEM_encaps(self.0, ciphertext.as_mut_ptr(), shared.as_mut_ptr(), public.as_ptr()) };
        check(status, "encapsulate").map(|()| (ciphertext, shared))
    }

    pub fn decapsulate(&self, secret: &[u8], ciphertext: &[u8]) -> Result<Vec<u8>> {
        check_length(secret, self.0.length_secret_key, "private key")?;
        check_length(ciphertext, self.0.length_ciphertext, "ciphertext")?;
        let mut shared = vec![0; self.0.length_shared_secret];
        // SAFETY: all three buffers have the scheme's lengths.
        let status =
            unsafe { OQS_KEM_decaps(self.0, shared.as_mut_ptr(), ciphertext.as_ptr(), secret.as_ptr()) };
        check(status, "decapsulate").map(|()| shared)
    }
}
