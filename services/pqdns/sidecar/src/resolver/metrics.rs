//! The counters, and sums over the exchange log's entries, for Prometheus.

use std::time::Duration;

use pqdns_metrics::{Latency, Page};

use super::exchange_log::{Direction, Entry};
use super::upstream::ResolverStats;

#[derive(Default)]
struct Traffic {
    messages: u64,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct Meter {
    used: u64,
    sent: Traffic,
    received: Traffic,
    latency: Latency,
}

impl Meter {
    pub fn count(&mut self, entry: &Entry) {
        self.used += u64::from(entry.used);
        for event in &entry.events {
            let traffic = match event.direction {
                Direction::Sent => &mut self.sent,
                Direction::Received => &mut self.received,
            };
            traffic.messages += 1;
            traffic.bytes += event.bytes as u64;
        }
        if entry.failure.is_none() {
            self.latency.observe(Duration::from_nanos(entry.finished_ns - entry.started_ns));
        }
    }

    pub fn page(&self, stats: &ResolverStats) -> Page {
        let messages = [("sent", self.sent.messages), ("received", self.received.messages)];
        let bytes = [("sent", self.sent.bytes), ("received", self.received.bytes)];
        Page::new("pqdns_resolver_sidecar")
            .counter("exchanges", "Exchanges with name servers that have ended", stats.exchanges)
            .counter("failures", "Exchanges that brought no answer", stats.failures)
            .counter("delivery_used", "Exchanges carried by the delivery's own mechanism", self.used)
            .counter("fallbacks", "Exchanges in which the delivery fell back to another", stats.fallbacks)
            .counter("retransmissions", "Datagrams sent again", stats.retransmissions)
            .counter("reconnects", "Reused TCP connections opened again", stats.reconnects)
            .counter("outside_address_book", "Questions that were not sent", stats.outside_address_book)
            .counter("dropped", "Malformed, stray, duplicated, oversized or late messages", stats.dropped)
            .counters("messages", "DNS messages, over UDP or TCP", "direction", &messages)
            .counters("message_bytes", "Size of those messages, without UDP or TCP", "direction", &bytes)
            .latency("exchange", "Time until an exchange had its whole answer", &self.latency)
    }
}
