//! A histogram of durations, with the same buckets in every process.

use std::cell::RefCell;
use std::time::{Duration, Instant};

const BOUNDS: usize = 51;
/// From 100 µs to 10 s in ten steps a decade (ISO 3's R10), so a quantile read from them is within 28%.
pub(crate) const BOUNDS_US: [u64; BOUNDS] = {
    let decade = [100, 125, 160, 200, 250, 315, 400, 500, 630, 800];
    let (mut bounds, mut index) = ([0; BOUNDS], 0);
    while index < BOUNDS {
        bounds[index] = decade[index % 10] * 10u64.pow(index as u32 / 10);
        index += 1;
    }
    bounds
};

#[derive(Clone)]
pub(crate) struct Histogram {
    /// Not cumulative. The last is above every bound.
    pub counts: [u64; BOUNDS + 1],
    pub sum: Duration,
}

/// For one thread. It is off, and reads no clock, until it is first put on a [`crate::Page`].
#[derive(Default)]
pub struct Latency(RefCell<Option<Histogram>>);

impl Latency {
    pub fn start(&self) -> Option<Instant> {
        self.0.borrow().is_some().then(Instant::now)
    }

    pub fn stop(&self, started: Option<Instant>) {
        if let Some(started) = started {
            self.observe(started.elapsed());
        }
    }

    pub fn observe(&self, duration: Duration) {
        if let Some(histogram) = self.0.borrow_mut().as_mut() {
            histogram.counts[BOUNDS_US.partition_point(|&bound| Duration::from_micros(bound) < duration)] +=
                1;
            histogram.sum += duration;
        }
    }

    pub(crate) fn read(&self) -> Histogram {
        self.0.borrow_mut().get_or_insert(Histogram { counts: [0; BOUNDS + 1], sum: Duration::ZERO }).clone()
    }
}
