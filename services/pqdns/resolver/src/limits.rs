//! Every bound on the resolver's work. All are local choices, listed in docs/reference/limits.md.

use std::time::Duration;

// For one client query.
pub const ASKS: u32 = 100;
pub const SIGNATURE_CHECKS: u32 = 256;
/// NSEC3 hashes and DS digests.
pub const HASHES: u32 = 512;
/// Chunks of keys, which do not count as `ASKS`: twelve keys of UOV in the smallest chunks take 13,056.
pub const KEY_CHUNKS: u32 = 16_384;
/// Of keys that are fetched by reference.
pub const KEY_BYTES: usize = 32 << 20;
pub const ALIASES: usize = 16;
/// Look-ups of a name server's address, one inside another.
pub const DEPTH: u32 = 6;

// For one question to one zone. Addresses outside the address book are not attempts.
pub const SERVER_ATTEMPTS: usize = 5;
pub const GLUE_ADDRESSES: usize = 64;
pub const GLUELESS_SERVERS: usize = 8;

// For one RRset. Without these, colliding key tags cost keys × signatures checks (CVE-2023-50387).
pub const CHECKS_PER_RRSET: usize = 16;
pub const KEYS_PER_ZONE: usize = 64;

/// Above this a proof is insecure (RFC 9276, 3.2). The figure is Unbound's.
pub const NSEC3_ITERATIONS: u16 = 150;

/// Aggressive denial is tried for names at most this far below their zone, as each label may cost a hash.
pub const AGGRESSIVE_LABELS: usize = 16;

// For one name: its minimised questions, and how many of them add a single label (RFC 9156, 2.3).
pub const MINIMISE_STEPS: usize = 10;
pub const MINIMISE_ONE_LABEL: usize = 4;

pub const MAX_TTL: u32 = 86_400;
/// RFC 2308, 5.
pub const MAX_NEGATIVE_TTL: u32 = 10_800;
/// The least that RFC 9520, 3.2 allows: a longer time would turn one lost exchange into many failed queries.
pub const FAILURE_TTL: Duration = Duration::from_secs(1);

pub const CONCURRENT_QUERIES: usize = 4096;
/// Further queries, and how many of them may be for one zone.
pub const RESERVE_QUERIES: usize = 512;
pub const RESERVE_PER_ZONE: usize = 16;
pub const TCP_CONNECTIONS: usize = 256;
pub const QUERIES_PER_CONNECTION: usize = 64;
pub const TCP_IDLE: Duration = Duration::from_secs(30);

#[cfg(test)]
mod tests {
    use crate::work::Work;

    #[test]
    fn a_query_fetches_16384_chunks_and_32_mib_of_keys_and_no_more() {
        let work = Work::default();
        let chunk = || work.spend_ask().and_then(|()| work.count_as_chunk());
        assert!((0..16_384).all(|_| chunk().is_ok()) && work.spend_key_bytes(32 << 20).is_ok());
        assert!(chunk().unwrap_err().reason.ends_with("more than 16384 chunks of keys"));
        assert!(work.spend_key_bytes(1).unwrap_err().reason.ends_with("more than 33554432 bytes of keys"));
    }
}
