//! How late an instrument was, in constant memory.

use serde::Serialize;

use crate::{MICROSECOND, Nanos};

/// Values keep their ten leading bits: exact below 1,024 µs, and rounded up by at most 0.2% above.
const KEPT_BITS: u32 = 10;
const PER_OCTAVE: u64 = 1 << (KEPT_BITS - 1);

#[derive(Default)]
pub struct Lateness {
    buckets: Vec<u64>,
    samples: u64,
    max_us: u64,
}

/// All null if nothing was recorded.
#[derive(Debug, PartialEq, Serialize)]
pub struct LatenessSummary {
    pub lateness_p50_us: Option<u64>,
    pub lateness_p99_us: Option<u64>,
    pub lateness_max_us: Option<u64>,
}

fn bucket_of(us: u64) -> usize {
    let shift = (u64::BITS - us.leading_zeros()).saturating_sub(KEPT_BITS);
    (u64::from(shift) * PER_OCTAVE + (us >> shift)) as usize
}

fn top_of(bucket: usize) -> u64 {
    let shift = (bucket as u64 / PER_OCTAVE).saturating_sub(1);
    ((bucket as u64 - shift * PER_OCTAVE + 1) << shift) - 1
}

impl Lateness {
    pub fn record(&mut self, late: Nanos) {
        let us = (late.max(0) / MICROSECOND) as u64;
        let bucket = bucket_of(us);
        if bucket >= self.buckets.len() {
            self.buckets.resize(bucket + 1, 0);
        }
        self.buckets[bucket] += 1;
        self.samples += 1;
        self.max_us = self.max_us.max(us);
    }

    /// By nearest rank.
    fn percentile(&self, percent: u64) -> Option<u64> {
        let rank = (self.samples * percent).div_ceil(100);
        let mut seen = 0;
        let bucket = self.buckets.iter().position(|count| {
            seen += count;
            seen >= rank
        })?;
        Some(top_of(bucket).min(self.max_us))
    }

    pub fn summary(&self) -> LatenessSummary {
        LatenessSummary {
            lateness_p50_us: self.percentile(50),
            lateness_p99_us: self.percentile(99),
            lateness_max_us: self.percentile(100),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_samples_give_null_and_not_zero() {
        let summary = Lateness::default().summary();
        assert_eq!((summary.lateness_p50_us, summary.lateness_max_us), (None, None));
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut lateness = Lateness::default();
        (1..200).chain([3_000_001]).for_each(|us| lateness.record(us * MICROSECOND));
        let expected = LatenessSummary {
            lateness_p50_us: Some(100),
            lateness_p99_us: Some(198),
            lateness_max_us: Some(3_000_001),
        };
        assert_eq!(lateness.summary(), expected);
    }

    #[test]
    fn rounding_never_flatters_and_stays_within_its_bound() {
        for us in (0..5_000).chain((1..60_000).map(|n| n * n)) {
            let top = top_of(bucket_of(us));
            assert!(us <= top && top <= us + us / 512, "{us} became {top}");
        }
    }
}
