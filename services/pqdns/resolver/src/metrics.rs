//! The counters, for Prometheus.

use pqdns_metrics::Page;

use crate::engine::Resolver;

impl Resolver {
    pub fn metrics(&self) -> Page {
        let stats = self.stats();
        let verdicts = [
            ("secure", stats.secure),
            ("insecure", stats.insecure),
            ("unchecked", stats.unchecked),
            ("bogus", stats.bogus),
            ("failed", stats.failed),
        ];
        let checks =
            [("signature", stats.signature_checks), ("mac", stats.mac_checks), ("hash", stats.hashes)];
        Page::new("pqdns_resolver")
            .counters("queries", "Client queries accepted", "security", &verdicts)
            .counter("cache_hits", "Queries answered wholly from the cache", stats.cache_hits)
            .counter("rejected", "Messages not accepted as queries", stats.rejected)
            .counter("truncated", "Replies with TC", stats.truncated)
            .counter("upstream_asks", "Questions to name servers", stats.upstream_asks)
            .counter("shared_waits", "Waits for another query's work", stats.shared_waits)
            .counters("checks", "Validation work", "kind", &checks)
            .gauge("cache_entries", "Entries in the cache", stats.cache_entries)
            .gauge("cache_bytes", "Size of the cache, with an allowance per entry", stats.cache_bytes)
            .counter("cache_evictions", "Entries dropped to make room", stats.cache_evictions)
            .latency("latency", "Time from a client's query to its reply", &self.latency)
    }
}
