//! How fast the bare operations are, with no DNS around them.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::{Algorithm, Calls, Catalogue, Code, CryptoError, Hash, Kem, KemKey, Result, SigningKey};

/// Verifying and decapsulating cycle through this many inputs, so that no single one decides the rate.
const KEPT_INPUTS: u64 = 64;

#[derive(Debug, Clone, Copy)]
pub struct Stopwatch {
    /// Per operation. One that has started is finished, and each thread runs at least one.
    pub duration: Duration,
    pub threads: usize,
    pub message_bytes: usize,
}

#[derive(Debug, Serialize)]
pub struct Rate {
    count: u64,
    seconds: f64,
    /// Of all threads together.
    per_second: f64,
    /// On one thread.
    mean_us: f64,
}

#[derive(Debug, Default, Serialize)]
pub struct Rates {
    id: &'static str,
    family: &'static str,
    public_key_bytes: Option<usize>,
    private_key_bytes: Option<usize>,
    signature_bytes: Option<usize>,
    ciphertext_bytes: Option<usize>,
    mac_bytes: Option<usize>,
    code: Option<Code>,
    operations: BTreeMap<&'static str, Rate>,
}

/// The first results of one operation, as inputs for its inverse.
struct Kept<T>(Mutex<Vec<T>>);

impl<T> Kept<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn offer(&self, round: u64, result: T) {
        if round < KEPT_INPUTS {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(result);
        }
    }

    fn into_inner(self) -> Vec<T> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

fn confirm(right: bool, id: &str) -> Result<()> {
    if right { Ok(()) } else { Err(CryptoError::Library(format!("{id} rejected its own output"))) }
}

impl Stopwatch {
    pub fn signature(&self, algorithm: Algorithm, catalogue: &Catalogue) -> Result<Rates> {
        let before = Calls::so_far();
        let key = SigningKey::generate(algorithm)?;
        let verifier = catalogue.verifying_key(algorithm.number, key.public_key())?;
        let keygen = self.time(|_| SigningKey::generate(algorithm))?;
        let signed = Kept::new();
        let sign = self.time(|round| {
            let message = self.message(round);
            key.sign(&message).map(|signature| signed.offer(round, (message, signature)))
        })?;
        let signed = signed.into_inner();
        let verify = self.time(|round| {
            let (message, signature) = &signed[round as usize % signed.len()];
            confirm(verifier.verify(message, signature), algorithm.id)
        })?;
        Ok(Rates {
            id: algorithm.id,
            family: "signature",
            public_key_bytes: Some(key.public_key().len()),
            private_key_bytes: Some(key.private.bytes()?),
            signature_bytes: Some(signed[0].1.len()),
            code: Calls::since(&before).code(),
            operations: [("keygen", keygen), ("sign", sign), ("verify", verify)].into(),
            ..Rates::default()
        })
    }

    pub fn kem(&self, kem: Kem) -> Result<Rates> {
        let before = Calls::so_far();
        let key = KemKey::generate(kem)?;
        let keygen = self.time(|_| KemKey::generate(kem))?;
        let sent = Kept::new();
        let encapsulate =
            self.time(|round| kem.encapsulate(key.public_key()).map(|one| sent.offer(round, one)))?;
        let sent = sent.into_inner();
        let decapsulate = self.time(|round| {
            let one = &sent[round as usize % sent.len()];
            confirm(key.decapsulate(&one.ciphertext)? == one.shared_secret, kem.id)
        })?;
        Ok(Rates {
            id: kem.id,
            family: "kem",
            public_key_bytes: Some(key.public_key().len()),
            private_key_bytes: Some(key.pair.secret.len()),
            ciphertext_bytes: Some(sent[0].ciphertext.len()),
            code: Calls::since(&before).code(),
            operations: [("keygen", keygen), ("encapsulate", encapsulate), ("decapsulate", decapsulate)]
                .into(),
            ..Rates::default()
        })
    }

    /// The key is set up anew for each MAC, as in SL-DNSSEC.
    pub fn hmac(&self, hash: Hash) -> Result<Rates> {
        let key = vec![0x5a; hash.output_bytes()];
        let mac_bytes = hash.hmac(&key, b"").len();
        let hmac = self.time(|round| Ok(hash.hmac(&key, &self.message(round))))?;
        Ok(Rates {
            id: match hash {
                Hash::Sha256 => "hmac-sha256",
                Hash::Sha512 => "hmac-sha512",
            },
            family: "hmac",
            private_key_bytes: Some(key.len()),
            mac_bytes: Some(mac_bytes),
            operations: [("hmac", hmac)].into(),
            ..Rates::default()
        })
    }

    /// Each differs: a deterministic scheme would take the same number of attempts on the same message.
    fn message(&self, round: u64) -> Vec<u8> {
        let mut message = vec![0; self.message_bytes];
        message.iter_mut().zip(round.to_le_bytes()).for_each(|(byte, value)| *byte = value);
        message
    }

    fn time<T>(&self, operation: impl Fn(u64) -> Result<T> + Sync) -> Result<Rate> {
        let started = Instant::now();
        let run = |thread: usize| -> Result<u64> {
            let mut count = 0;
            while count == 0 || started.elapsed() < self.duration {
                black_box(operation(count * self.threads as u64 + thread as u64)?);
                count += 1;
            }
            Ok(count)
        };
        let timed = |thread| {
            let own = Instant::now();
            run(thread).map(|count| (count, own.elapsed().as_secs_f64()))
        };
        let runs: Vec<(u64, f64)> = thread::scope(|scope| {
            let spawn = |thread| thread::Builder::new().spawn_scoped(scope, move || timed(thread));
            let others: std::io::Result<Vec<_>> = (1..self.threads).map(spawn).collect();
            let others =
                others.map_err(|cause| CryptoError::Library(format!("cannot start threads: {cause}")))?;
            let others = others.into_iter().map(|other| other.join().expect("an operation does not panic"));
            std::iter::once(timed(0)).chain(others).collect::<Result<_>>()
        })?;
        let (count, seconds) = (runs.iter().map(|run| run.0).sum::<u64>(), started.elapsed().as_secs_f64());
        let mean_us = 1e6 * runs.iter().map(|run| run.1).sum::<f64>() / count as f64;
        Ok(Rate { count, seconds, per_second: count as f64 / seconds, mean_us })
    }
}
