//! Time, behind a trait so that tests can move it.

use std::time::{Duration, Instant, SystemTime};

pub trait Clock {
    /// Monotonic, for TTLs.
    fn now(&self) -> Instant;
    /// Unix time modulo 2³², for signatures (RFC 4034, 3.1.5).
    fn unix_seconds(&self) -> u32;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn unix_seconds(&self) -> u32 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as u32
    }
}

pub(crate) fn after(start: Instant, ttl: u32) -> Instant {
    start + Duration::from_secs(ttl.into())
}
