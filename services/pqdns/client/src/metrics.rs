//! The outcomes so far, for Prometheus.

use std::time::Duration;

use pqdns_metrics::{Exporter, Latency, Page};

use crate::outcome::{Security, Verdict};

pub(crate) struct Meter<'a> {
    exporter: &'a Exporter,
    workload: usize,
    secure: u64,
    insecure: u64,
    bogus: u64,
    failed: u64,
    latency: Latency,
}

impl<'a> Meter<'a> {
    pub fn start(exporter: &'a Exporter, workload: usize) -> Self {
        let latency = Latency::default();
        let meter = Self { exporter, workload, secure: 0, insecure: 0, bogus: 0, failed: 0, latency };
        meter.publish();
        meter
    }

    pub fn count(&mut self, verdict: &Verdict) {
        *match verdict.security {
            Security::Secure => &mut self.secure,
            Security::Insecure => &mut self.insecure,
            Security::Bogus => &mut self.bogus,
            Security::Failed => &mut self.failed,
        } += 1;
        // As in the stored results, a quick SERVFAIL is not a quick answer.
        if let (Security::Secure | Security::Insecure, Some(latency_ms)) =
            (verdict.security, verdict.latency_ms)
        {
            self.latency.observe(Duration::from_secs_f64(latency_ms.max(0.0) / 1e3));
        }
    }

    pub fn publish(&self) {
        let Self { secure, insecure, bogus, failed, .. } = *self;
        let verdicts = [("secure", secure), ("insecure", insecure), ("bogus", bogus), ("failed", failed)];
        let page = Page::new("pqdns_client")
            .gauge("workload_queries", "Queries to ask in all", self.workload)
            .counters("queries", "Queries answered or timed out", "security", &verdicts)
            .latency("latency", "Latency of secure and insecure answers", &self.latency);
        self.exporter.publish(page);
    }
}
