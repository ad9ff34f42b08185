use std::net::SocketAddr;
use std::path::PathBuf;
use std::rc::Rc;

use pqdns_crypto::{Catalogue, ZoneKey};
use pqdns_delivery::{DEFAULT_MAX_UDP_SIZE, DEFAULT_STATE_BYTES, Delivery, Server, ServerSettings};
use pqdns_sidecar::run_server_sidecar;
use serde_json::json;

use crate::metrics::MetricsOption;
use crate::report::{bad_input, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// Where to take queries, over UDP and TCP
    #[arg(long, value_name = "ADDR:PORT")]
    listen: SocketAddr,
    /// The name server, which is asked over TCP
    #[arg(long, value_name = "ADDR:PORT")]
    backend: SocketAddr,
    /// How large answers travel; `pqdns catalogue` lists the choices
    #[arg(long, value_name = "ID", value_parser = Delivery::find)]
    delivery: &'static Delivery,
    /// The largest datagram to send
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_UDP_SIZE)]
    max_udp_size: u16,
    /// Give out DNS cookies, and serve fragments only to a valid one
    #[arg(long)]
    cookies: bool,
    /// The zone's KEM key, for sl-dnssec
    #[arg(long, value_name = "FILE.private")]
    kem_key: Option<PathBuf>,
    /// What carries sl-dnssec's DNSKEY answers, and those too large even with MACs
    #[arg(long, value_name = "ID", value_parser = Delivery::find, default_value = Delivery::DEFAULT.id)]
    second_delivery: &'static Delivery,
    /// The cap on memory held for unfinished exchanges
    #[arg(long, value_name = "N", default_value_t = DEFAULT_STATE_BYTES)]
    state_bytes: usize,
    #[command(flatten)]
    metrics: MetricsOption,
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let Args {
        listen, backend, delivery, max_udp_size, cookies, kem_key, second_delivery, state_bytes, ..
    } = args;
    if listen == backend {
        return Err(bad_input(format!(
            "--listen and --backend are both {listen}; the sidecar would ask itself"
        )));
    }
    let kem_key =
        kem_key.map(|file| ZoneKey::load(&file, catalogue)).transpose().map_err(bad_input)?.map(Rc::new);
    let settings = ServerSettings { delivery, max_udp_size, second_delivery, cookies, kem_key, state_bytes };
    let server = Server::new(&settings).map_err(bad_input)?;
    let mut stats =
        json!(run_server_sidecar(server, listen, backend, args.metrics.start()?, || print_json(
            &json!({"event": "ready"})
        ))?);
    stats["event"] = "stats".into();
    Ok(print_json(&stats)?)
}
