//! A histogram of durations, with the same buckets in every process.

use std::cell::RefCell;
use std::fmt;
use std::time::{Duration, Instant};

use prometheus_client::encoding::{EncodeMetric, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;

const BOUNDS: usize = 51;
/// From 100 µs to 10 s in ten steps a decade (ISO 3's R10), so a quantile read from them is within 28%.
const BOUNDS_US: [u64; BOUNDS] = {
    let decade = [100, 125, 160, 200, 250, 315, 400, 500, 630, 800];
    let (mut bounds, mut index) = ([0; BOUNDS], 0);
    while index < BOUNDS {
        bounds[index] = decade[index % 10] * 10u64.pow(index as u32 / 10);
        index += 1;
    }
    bounds
};

/// The library's own takes a lock for each observation, which a scrape could hold.
#[derive(Debug, Clone)]
pub(crate) struct Histogram {
    /// Not cumulative. The last is above every bound.
    counts: [u64; BOUNDS + 1],
    sum: Duration,
}

impl EncodeMetric for Histogram {
    fn encode(&self, mut encoder: MetricEncoder) -> fmt::Result {
        let bounds = BOUNDS_US.iter().map(|&bound| bound as f64 / 1e6).chain([f64::INFINITY]);
        let (buckets, count) = (Vec::from_iter(bounds.zip(self.counts)), self.counts.iter().sum());
        encoder.encode_histogram::<NoLabelSet>(self.sum.as_secs_f64(), count, &buckets, None)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Histogram
    }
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
