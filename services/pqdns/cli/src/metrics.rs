//! The option that the commands of a testbed share.

use std::io;
use std::net::SocketAddr;

use pqdns_metrics::Exporter;

#[derive(clap::Args)]
pub struct MetricsOption {
    /// Serve Prometheus metrics here, at /metrics
    #[arg(long, value_name = "ADDR:PORT")]
    metrics: Option<SocketAddr>,
}

impl MetricsOption {
    pub fn start(&self) -> io::Result<Option<Exporter>> {
        self.metrics.map(Exporter::start).transpose()
    }
}
