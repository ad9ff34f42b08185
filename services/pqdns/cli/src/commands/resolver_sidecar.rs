use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use pqdns_crypto::Catalogue;
use pqdns_delivery::{Cryptography, DEFAULT_MAX_UDP_SIZE, Delivery, Settings, Timers};
use pqdns_sidecar::{ConfigFile, Front, ResolverConfig, Route, run_resolver_sidecar};

use crate::metrics::MetricsOption;
use crate::report::{bad_input, print_ready, print_stats};

#[derive(clap::Args)]
#[command(override_usage = "pqdns resolver-sidecar --config FILE\n       \
    pqdns resolver-sidecar --listen ADDR:PORT --server ADDR:PORT [OPTIONS]")]
pub struct Args {
    /// Serve a resolver over a local channel, as this JSON file describes
    #[arg(long, value_name = "FILE", required_unless_present = "listen", conflicts_with = "Alone")]
    config: Option<PathBuf>,
    #[command(flatten)]
    metrics: MetricsOption,
    #[command(flatten)]
    alone: Alone,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Standing alone")]
struct Alone {
    /// Take ordinary DNS queries here, over UDP and TCP
    #[arg(long, value_name = "ADDR:PORT", requires = "server")]
    listen: Option<SocketAddr>,
    /// The server, or its sidecar, to forward them to
    #[arg(long, value_name = "ADDR:PORT")]
    server: Option<SocketAddr>,
    /// How large answers travel; `pqdns catalogue` lists the choices
    #[arg(long, value_name = "ID", default_value = Delivery::DEFAULT.id)]
    delivery: String,
    /// The largest datagram to send or invite
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_UDP_SIZE)]
    max_udp_size: u16,
    /// What carries the answers of sl-dnssec, which has no validated KEM key here
    #[arg(long, value_name = "ID", value_parser = Delivery::find, default_value = Delivery::DEFAULT.id)]
    second_delivery: &'static Delivery,
    /// Send DNS cookies
    #[arg(long)]
    cookies: bool,
    /// Fail when the delivery cannot work
    #[arg(long)]
    no_tcp_fallback: bool,
    /// Requests of one exchange that may await a reply at once
    #[arg(long, value_name = "N")]
    window: Option<usize>,
    /// How often one request may be sent again
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Whose rules to follow after a loss: unbound or bind
    #[arg(long, value_name = "ID", default_value = "unbound")]
    timers: Timers,
    /// How many connections may be kept open for further queries
    #[arg(long, value_name = "N")]
    kept_connections: Option<usize>,
    /// Of TLS and QUIC: classical (X25519) or post-quantum (X25519 with ML-KEM-768)
    #[arg(long, value_name = "KIND", default_value = "post-quantum")]
    key_exchange: Cryptography,
    /// A fixed timer, in place of those rules
    #[arg(long, value_name = "N")]
    retransmit_timer_us: Option<u64>,
    /// Write a JSON line per exchange
    #[arg(long, value_name = "FILE")]
    exchange_log: Option<PathBuf>,
}

impl Alone {
    fn config(self, catalogue: &Catalogue) -> Result<ResolverConfig, String> {
        let (listen, server) =
            self.listen.zip(self.server).ok_or("give --config, or --listen and --server")?;
        if listen == server {
            return Err(format!("--listen and --server are both {listen}; the sidecar would ask itself"));
        }
        let default = Settings::new(catalogue.clone());
        let settings = Settings {
            max_udp_size: self.max_udp_size,
            second_delivery: self.second_delivery,
            cookies: self.cookies,
            tcp_fallback: !self.no_tcp_fallback,
            window: self.window.unwrap_or(default.window),
            retries: self.retries.unwrap_or(default.retries),
            retransmit_timer: self.retransmit_timer_us.map(Duration::from_micros),
            timers: self.timers,
            key_exchange: self.key_exchange,
            kept_connections: self.kept_connections.unwrap_or(default.kept_connections),
            ..default
        };
        let route = Route::new(server, &self.delivery, &settings).map_err(|cause| cause.to_string())?;
        Ok(ResolverConfig { front: Front::Dns { listen, route }, settings, exchange_log: self.exchange_log })
    }
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let config = match args.config {
        Some(file) => ConfigFile::read(&file, catalogue),
        None => args.alone.config(catalogue),
    };
    print_stats(run_resolver_sidecar(config.map_err(bad_input)?, args.metrics.start()?, print_ready)?)
}
