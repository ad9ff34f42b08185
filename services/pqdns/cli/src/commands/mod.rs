//! One module per command.

mod agent;
mod capture;
mod cases;
mod catalogue;
mod change;
mod client;
mod cost;
mod echo;
mod estimate;
mod generate;
mod inspect;
mod key_delivery;
mod key_server;
mod keygen;
mod link;
mod load;
mod primitives;
mod probe;
mod query_file;
mod questions;
mod resolver;
mod resolver_sidecar;
mod sample;
mod server_sidecar;
mod sign;
mod sizes;
mod transfers;
mod verify;
mod wait;
mod zone_file;

use pqdns_crypto::Catalogue;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the algorithms, KEMs and deliveries, as JSON
    Catalogue,
    /// Check a zone file, and describe it as JSON
    Inspect(inspect::Args),
    /// Make the keys of a zone that a folder lacks
    Keygen(keygen::Args),
    /// Sign a zone file
    Sign(sign::Args),
    /// Check every signature of a signed zone, and its denial chain
    Verify(verify::Args),
    /// Make a zone with the shape of a top-level domain's
    Generate(generate::Args),
    /// Estimate the disk and memory that signing and verifying a zone take, as JSON
    Estimate(estimate::Args),
    /// Work out the sizes of a zone's answers once signed, as JSON
    Sizes(sizes::Args),
    /// Work out the sizes of a zone's AXFR and IXFR once signed, as JSON
    Transfers(transfers::Args),
    /// Write a smaller zone that gives some queries the same answers
    Sample(sample::Args),
    /// Write a zone's next version, after a share of its names has changed
    Change(change::Args),
    /// Write an assumed query file, for a zone with no capture
    Questions(questions::Args),
    /// Measure the rates of bare cryptographic operations, as JSON
    Primitives(primitives::Args),
    /// Resolve and validate, asking name servers through a sidecar
    Resolver(resolver::Args),
    /// Ask name servers by a delivery, for the resolver or for ordinary DNS clients
    ResolverSidecar(resolver_sidecar::Args),
    /// Stand in front of a name server, and send its answers by a delivery
    ServerSidecar(server_sidecar::Args),
    /// Serve public keys over HTTP
    KeyServer(key_server::Args),
    /// Send a workload to a resolver, and record every answer
    Client(client::Args),
    /// Load a name server with queries as resolvers ask them, and count the answers, as JSON
    Load(load::Args),
    /// List the queries in a packet capture, as JSON
    Capture(capture::Args),
    /// Wait until a name server serves a zone, or a resolver replies
    Wait(wait::Args),
    /// Supervise the processes of a testbed's host
    Agent(agent::Args),
    /// Relay and impair frames between pairs of interfaces
    Link(link::Args),
    /// Answer calibration probes
    Echo(echo::Args),
    /// Measure the path to an echo
    Probe(probe::Args),
}

impl Command {
    pub fn run(self, catalogue: &Catalogue) -> anyhow::Result<()> {
        if matches!(
            self,
            Self::Resolver(_) | Self::ResolverSidecar(_) | Self::ServerSidecar(_) | Self::KeyServer(_)
        ) {
            pqdns_timing::request_prompt_wakeups();
        }
        match self {
            Self::Catalogue => catalogue::run(catalogue),
            Self::Inspect(args) => inspect::run(args, catalogue),
            Self::Keygen(args) => keygen::run(args, catalogue),
            Self::Sign(args) => sign::run(args, catalogue),
            Self::Verify(args) => verify::run(args, catalogue),
            Self::Generate(args) => generate::run(args),
            Self::Estimate(args) => estimate::run(args, catalogue),
            Self::Sizes(args) => sizes::run(args, catalogue),
            Self::Transfers(args) => transfers::run(args, catalogue),
            Self::Sample(args) => sample::run(args),
            Self::Change(args) => change::run(args),
            Self::Questions(args) => questions::run(args),
            Self::Primitives(args) => primitives::run(args, catalogue),
            Self::ResolverSidecar(args) => resolver_sidecar::run(args, catalogue),
            Self::ServerSidecar(args) => server_sidecar::run(args, catalogue),
            Self::Resolver(args) => resolver::run(args, catalogue),
            Self::KeyServer(args) => key_server::run(args),
            Self::Client(args) => client::run(args),
            Self::Load(args) => load::run(args),
            Self::Capture(args) => capture::run(args),
            Self::Wait(args) => wait::run(args),
            Self::Agent(args) => agent::run(args),
            Self::Link(args) => link::run(args),
            Self::Probe(args) => probe::run(args),
            Self::Echo(args) => echo::run(args),
        }
    }
}
