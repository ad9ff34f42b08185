use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use clap::{Arg, ArgMatches, Command};
use pqdns_crypto::{Catalogue, Role, ZoneKey};
use pqdns_delivery::{
    Cryptography, DEFAULT_MAX_UDP_SIZE, DEFAULT_STATE_BYTES, Delivery, Ladders, OnlineKeys, Server,
    ServerSettings,
};
use pqdns_sidecar::run_server_sidecar;

use crate::metrics::MetricsOption;
use crate::report::{bad_input, print_ready, print_stats};

const MAX_KEM_KEYS: usize = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// Where to take queries, over UDP and TCP. TLS and QUIC take the port 800 above it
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
    /// Of TLS and QUIC, made at the start: classical (ECDSA P-256) or post-quantum (ML-DSA-44)
    #[arg(long, value_name = "KIND", default_value = "classical")]
    certificate: Cryptography,
    /// A zone's KEM key, for sl-dnssec. Repeatable
    #[arg(long, value_name = "FILE.private")]
    kem_key: Vec<PathBuf>,
    /// What carries sl-dnssec's DNSKEY answers, and those too large even with MACs
    #[arg(long, value_name = "ID", value_parser = Delivery::find, default_value = Delivery::DEFAULT.id)]
    second_delivery: &'static Delivery,
    /// The cap on memory held for unfinished exchanges
    #[arg(long, value_name = "N", default_value_t = DEFAULT_STATE_BYTES)]
    state_bytes: usize,
    #[command(flatten)]
    parameters: Parameters,
    /// Sign online: make this key's signatures afresh in every answer, but for those on keys. Repeatable
    #[arg(long, value_name = "FILE.private")]
    sign_with: Vec<PathBuf>,
    /// Turn the NSEC records that this key signed into compact denials (RFC 9824), signed afresh. Repeatable
    #[arg(long, value_name = "FILE.private")]
    deny_with: Vec<PathBuf>,
    /// Merkle Tree Ladder mode: put into each answer just the ladders that its query does not list
    #[arg(long)]
    ladders: bool,
    #[command(flatten)]
    metrics: MetricsOption,
}

/// A flag for each parameter of every delivery.
struct Parameters(HashMap<&'static str, u64>);

impl clap::Args for Parameters {
    fn augment_args(command: Command) -> Command {
        command.args(Delivery::all_parameters().map(|row| {
            let flag = Arg::new(row.id).long(row.flag.trim_start_matches('-')).value_name("N");
            flag.value_parser(clap::value_parser!(u64))
                .help(format!("{} [default: {}]", row.summary, row.default))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Parameters {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Delivery::all_parameters().filter_map(|row| Some((row.id, *matches.get_one(row.id)?)));
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}

fn online_keys(
    signing: &[PathBuf],
    denying: &[PathBuf],
    delivery: &Delivery,
    catalogue: &Catalogue,
) -> anyhow::Result<Option<OnlineKeys>> {
    if signing.is_empty() && denying.is_empty() {
        return Ok(None);
    }
    if delivery.needs_kem {
        return Err(bad_input(format!(
            "{} would replace the signatures with MACs; leave out --sign-with and --deny-with",
            delivery.id
        )));
    }
    let load = |files: &[PathBuf]| -> anyhow::Result<Vec<_>> {
        files.iter().map(|file| ZoneKey::load(file, catalogue).map_err(bad_input)).collect()
    };
    OnlineKeys::new(load(signing)?, load(denying)?).map(Some).map_err(bad_input)
}

fn load_kem_key(file: &Path, catalogue: &Catalogue) -> anyhow::Result<Rc<ZoneKey>> {
    let key = ZoneKey::load(file, catalogue).map_err(bad_input)?;
    if key.role() != Role::Kem {
        let (file, algorithm) = (file.display(), key.algorithm_id());
        return Err(bad_input(format!("{file}: --kem-key holds a signing key ({algorithm}), not a KEM key")));
    }
    Ok(Rc::new(key))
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
    if kem_key.len() > MAX_KEM_KEYS {
        return Err(bad_input(format!(
            "--kem-key is given {} times; the limit is {MAX_KEM_KEYS}",
            kem_key.len()
        )));
    }
    let kem_keys = kem_key.iter().map(|file| load_kem_key(file, catalogue)).collect::<Result<_, _>>()?;
    let Parameters(parameters) = args.parameters;
    let settings = ServerSettings {
        delivery,
        max_udp_size,
        second_delivery,
        cookies,
        certificate: args.certificate,
        kem_keys,
        state_bytes,
        parameters,
    };
    let online_keys = online_keys(&args.sign_with, &args.deny_with, delivery, catalogue)?;
    let ladders = args.ladders.then(|| Ladders::new(catalogue.clone()));
    let server = Server::new(&settings).map_err(bad_input)?;
    let metrics = args.metrics.start()?;
    print_stats(run_server_sidecar(server, online_keys, ladders, listen, backend, metrics, print_ready)?)
}
