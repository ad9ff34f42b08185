//! An algorithm that is known only by its sizes and times. It has no secret, so anyone can forge its signatures.
//!
//! A signature is a hash of the public key and the message, so a changed record still fails to verify.

use std::time::Duration;

use nix::time::ClockId;
use sha3::Shake128;
use sha3::digest::{ExtendableOutput, Update};

use super::{Family, Fields, Pair, PrivateKey, Verifier, field};
use crate::Result;
use crate::length::check_length;

/// In place of `PrivateKey`, so that no real algorithm loads its key files, nor it theirs.
const SEED: &str = "StandInSeed";
const SEED_BYTES: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct StandIn {
    pub public_key_bytes: usize,
    pub signature_bytes: usize,
    /// Of CPU, which each operation uses up.
    pub sign_time: Duration,
    pub verify_time: Duration,
}

impl StandIn {
    fn pair(&self, seed: &[u8]) -> Pair {
        let public_key = expand(&[seed], self.public_key_bytes);
        let key = Key { family: *self, seed: seed.into(), digest: openssl::sha::sha256(&public_key) };
        (public_key, Box::new(key))
    }

    fn signature(&self, key_digest: &[u8], message: &[u8], time: Duration) -> Vec<u8> {
        let done_at = (!time.is_zero()).then(|| thread_cpu_time() + time);
        let signature = expand(&[key_digest, message], self.signature_bytes);
        while done_at.is_some_and(|at| thread_cpu_time() < at) {}
        signature
    }
}

impl Family for StandIn {
    fn public_key_bytes(&self) -> usize {
        self.public_key_bytes
    }

    fn signature_bytes(&self) -> usize {
        self.signature_bytes
    }

    fn generate(&self) -> Result<Pair> {
        let mut seed = [0; SEED_BYTES];
        openssl::rand::rand_bytes(&mut seed)?;
        Ok(self.pair(&seed))
    }

    fn load(&self, fields: &Fields, _: &[u8]) -> Result<Pair> {
        Ok(self.pair(field(fields, SEED)?))
    }

    fn verifier(&self, public_key: &[u8]) -> Result<Verifier> {
        check_length(public_key, self.public_key_bytes, "public key")?;
        let (family, digest) = (*self, openssl::sha::sha256(public_key));
        Ok(Box::new(move |message, signature| {
            family.signature(&digest, message, family.verify_time) == signature
        }))
    }
}

fn expand(parts: &[&[u8]], bytes: usize) -> Vec<u8> {
    parts.iter().fold(Shake128::default(), |hash, part| hash.chain(part)).finalize_boxed(bytes).into()
}

fn thread_cpu_time() -> Duration {
    ClockId::CLOCK_THREAD_CPUTIME_ID.now().expect("Linux has a clock for each thread").into()
}

struct Key {
    family: StandIn,
    seed: Vec<u8>,
    /// Of the public key.
    digest: [u8; 32],
}

impl PrivateKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(self.family.signature(&self.digest, message, self.family.sign_time))
    }

    fn fields(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        Ok(vec![(SEED, self.seed.clone())])
    }
}
