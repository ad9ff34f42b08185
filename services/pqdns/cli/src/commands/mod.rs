//! One module per command.

mod catalogue;
mod client;
mod echo;
mod link;
mod probe;
mod wait;

use pqdns_crypto::Catalogue;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the algorithms, KEMs and deliveries, as JSON
    Catalogue,
    /// Send a workload to a resolver, and record every answer
    Client(client::Args),
    /// Wait until a name server serves a zone
    Wait(wait::Args),
    /// Relay and impair frames between pairs of interfaces
    Link(link::Args),
    /// Answer calibration probes
    Echo,
    /// Measure the path to an echo
    Probe(probe::Args),
}

impl Command {
    pub fn run(self, catalogue: &Catalogue) -> anyhow::Result<()> {
        match self {
            Self::Catalogue => catalogue::run(catalogue),
            Self::Client(args) => client::run(args),
            Self::Wait(args) => wait::run(args),
            Self::Link(args) => link::run(args),
            Self::Probe(args) => probe::run(args),
            Self::Echo => echo::run(),
        }
    }
}
