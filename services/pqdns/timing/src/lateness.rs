//! How late an instrument was, in constant memory.

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::{MICROSECOND, Nanos};

/// Values keep three digits: exact below 2,048 µs, and rounded up by at most 0.1% above.
pub struct Lateness {
    histogram: Histogram<u64>,
    max_us: u64,
}

/// All null if nothing was recorded.
#[derive(Debug, PartialEq, Serialize)]
pub struct LatenessSummary {
    pub lateness_p50_us: Option<u64>,
    pub lateness_p99_us: Option<u64>,
    pub lateness_max_us: Option<u64>,
}

impl Default for Lateness {
    fn default() -> Self {
        Self { histogram: Histogram::new(3).expect("it keeps up to five digits"), max_us: 0 }
    }
}

impl Lateness {
    pub fn record(&mut self, late: Nanos) {
        let us = (late.max(0) / MICROSECOND) as u64;
        self.histogram.record(us).expect("it grows to fit");
        self.max_us = self.max_us.max(us);
    }

    /// By nearest rank.
    fn quantile(&self, share: f64) -> Option<u64> {
        (!self.histogram.is_empty()).then(|| self.histogram.value_at_quantile(share).min(self.max_us))
    }

    pub fn summary(&self) -> LatenessSummary {
        LatenessSummary {
            lateness_p50_us: self.quantile(0.5),
            lateness_p99_us: self.quantile(0.99),
            lateness_max_us: self.quantile(1.0),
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
        for us in (0..3_000).chain((1..600).map(|n| 10_000 * n * n)) {
            let mut lateness = Lateness::default();
            [us, 2 * us].into_iter().for_each(|us| lateness.record(us * MICROSECOND));
            let top = lateness.summary().lateness_p50_us.unwrap() as Nanos;
            assert!(us <= top && top <= us + us / 1000, "{us} became {top}");
        }
    }
}
