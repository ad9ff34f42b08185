use std::path::PathBuf;

use pqdns_zone::{OldDnssec, Share};

use super::zone_file::{ZoneFile, warn};
use crate::report::print_json;

/// The same options give `change` and `transfers` the same change.
#[derive(clap::Args)]
pub struct Churn {
    /// The share of names that change: a third are modified, a third added, a third removed
    #[arg(long, value_name = "SHARE", default_value = "0.01")]
    pub churn: Share,
    /// The same seed gives the same change
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    #[command(flatten)]
    change: Churn,
    /// Where the changed, unsigned zone goes
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let zone = args.zone.read(OldDnssec::Drop, None)?;
    warn(zone.warnings());
    let Churn { churn, seed } = args.change;
    Ok(print_json(&zone.change(churn, seed, args.zone.threads(), &args.output)?)?)
}
