//! Serves a process's counters and latencies to Prometheus. docs/reference/metrics.md lists them.
//!
//! The thread that handles packets keeps its own counters, and now and then publishes a copy as a [`Page`]. The
//! [`Exporter`]'s thread does the formatting and all the I/O, so no scraper can hold a query up.

mod exporter;
mod latency;
mod page;

pub use exporter::Exporter;
pub use latency::Latency;
pub use page::Page;
