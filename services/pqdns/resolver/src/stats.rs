//! The counters of the final `stats` line.

use serde::Serialize;

use crate::answer::Security;
use crate::fault::Fault;
use crate::work::Work;

#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(tag = "event", rename = "stats")]
pub struct Stats {
    /// Client queries taken up: the sum of `secure`, `insecure`, `unchecked`, `bogus` and `failed`.
    pub queries: u64,
    /// Answered wholly from the cache, remembered failures and aggressive denial included.
    pub cache_hits: u64,
    pub secure: u64,
    pub insecure: u64,
    /// Passed on without validation: by CD, or for RRSIGs.
    pub unchecked: u64,
    pub bogus: u64,
    pub failed: u64,
    /// Messages not taken up.
    pub rejected: u64,
    /// Replies with TC.
    pub truncated: u64,
    /// Questions to servers in the address book, chunks and downloads of keys included.
    pub upstream_asks: u64,
    /// Waits for another query's work.
    pub shared_waits: u64,
    pub signature_checks: u64,
    pub post_quantum_checks: u64,
    pub mac_checks: u64,
    /// NSEC3 hashes and DS digests.
    pub hashes: u64,
    pub cache_entries: usize,
    /// With an allowance for each entry.
    pub cache_bytes: usize,
    pub cache_evictions: u64,
}

impl Stats {
    pub(crate) fn count_work(&mut self, work: &Work) {
        self.cache_hits += u64::from(!work.missed_cache.get());
        self.upstream_asks += u64::from(work.asks.get() + work.key_chunks.get());
        self.shared_waits += u64::from(work.waiter.shared_waits.get());
        self.signature_checks += u64::from(work.signature_checks.get());
        self.post_quantum_checks += u64::from(work.post_quantum_checks.get());
        self.mac_checks += u64::from(work.mac_checks.get());
        self.hashes += u64::from(work.hashes.get());
    }

    pub(crate) fn count_query(&mut self, outcome: Result<Security, &Fault>) {
        self.queries += 1;
        *match outcome {
            Ok(Security::Secure) => &mut self.secure,
            Ok(Security::Insecure) => &mut self.insecure,
            Ok(Security::Unchecked) => &mut self.unchecked,
            Err(fault) if fault.is_bogus() => &mut self.bogus,
            Err(_) => &mut self.failed,
        } += 1;
    }
}
