//! A copy of a process's figures.

use std::fmt;

use pqdns_timing::Usage;
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::{Metric, Registry};

use crate::Latency;

/// All text is the program's own, so no packet can add a series.
type Text = &'static str;

#[derive(Default)]
pub struct Page(Registry);

impl Page {
    pub fn new(prefix: Text) -> Self {
        Self(Registry::with_prefix(prefix))
    }

    /// Under the names that Prometheus's client libraries use. What cannot be read is left out.
    pub(crate) fn of_process() -> Self {
        let (usage, mut page) = (Usage::read(), Self::new("process"));
        if let Some(ns) = usage.cpu_ns {
            page = page.with("cpu_seconds", "User and system CPU time", ConstCounter::new(ns as f64 / 1e9));
        }
        if let Some(bytes) = usage.memory_bytes {
            page = page.with("resident_memory_bytes", "Resident memory", ConstGauge::new(bytes));
        }
        page
    }

    /// Its name gets `_total`.
    pub fn counter(self, name: Text, help: Text, value: u64) -> Self {
        self.with(name, help, ConstCounter::new(value))
    }

    /// A counter per value of the label.
    pub fn counters(self, name: Text, help: Text, label: Text, values: &[(Text, u64)]) -> Self {
        let family = Family::<_, Counter>::default();
        for &(text, value) in values {
            family.get_or_create(&[(label, text)]).inc_by(value);
        }
        self.with(name, help, family)
    }

    pub fn gauge(self, name: Text, help: Text, value: usize) -> Self {
        self.with(name, help, ConstGauge::new(value as u64))
    }

    /// Its name gets `_seconds`.
    pub fn latency(self, name: Text, help: Text, latency: &Latency) -> Self {
        self.with(&format!("{name}_seconds"), help, latency.read())
    }

    /// The help gets a full stop.
    fn with(mut self, name: &str, help: Text, metric: impl Metric) -> Self {
        self.0.register(name, help, metric);
        self
    }
}

impl fmt::Display for Page {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        prometheus_text::encode(out, &self.0)
    }
}
