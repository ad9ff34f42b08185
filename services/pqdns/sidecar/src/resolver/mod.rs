//! The resolver's sidecar: it owns all transport to name servers.

mod channel;
mod config;
mod exchange_log;
mod forwarder;
mod intercept;
mod metrics;
mod pool;
mod ports;
mod upstream;

use std::io;
use std::rc::Rc;

use pqdns_metrics::Exporter;

pub use config::{ConfigFile, Front, ResolverConfig, Route};
pub use upstream::ResolverStats;

use self::exchange_log::ExchangeLog;
use self::upstream::Upstream;
use crate::daemon;

/// Serves until SIGTERM or SIGINT, and completes the exchange log.
pub fn run_resolver_sidecar(
    config: ResolverConfig,
    metrics: Option<Exporter>,
    ready: impl FnOnce() -> io::Result<()>,
) -> io::Result<ResolverStats> {
    let ResolverConfig { front, settings, exchange_log } = config;
    let files = daemon::raise_file_limit()?;
    let log = Rc::new(ExchangeLog::create(exchange_log.as_deref())?);
    let start = || {
        let upstream = Upstream::start(settings, log.clone(), files);
        front.routes().iter().try_for_each(|route| upstream.prepare(route))?;
        if let Some(exporter) = metrics {
            let upstream = upstream.clone();
            exporter.keep_publishing(move || upstream.metrics());
        }
        let (socket_file, tcp) = match front {
            Front::Channel { path, address_book } => {
                (Some(channel::listen(path, address_book, upstream.clone())?), Vec::new())
            }
            Front::Intercept { control, address_book } => {
                let (file, fronts) = intercept::listen(control, address_book, &upstream)?;
                (Some(file), fronts)
            }
            Front::Dns { listen, route } => {
                (None, vec![forwarder::listen(listen, route, upstream.clone(), None)?])
            }
        };
        Ok((upstream, socket_file, tcp))
    };
    // The tasks are dropped in here, and with that every unfinished exchange has logged itself.
    let (upstream, _socket_file, tcp) = daemon::serve(start, ready)?;
    log.close()?;
    let mut stats = upstream.final_stats();
    stats.dropped += tcp.iter().map(|tcp| tcp.dropped.get()).sum::<u64>();
    Ok(stats)
}
