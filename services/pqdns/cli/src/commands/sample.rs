use std::path::PathBuf;

use pqdns_zone::{OldDnssec, Queries};

use super::query_file::QueryFile;
use super::zone_file::{ZoneFile, warn};
use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    /// How many names to draw; what they and the queries need comes on top
    #[arg(long, value_name = "N")]
    names: u32,
    #[command(flatten)]
    queries: QueryFile,
    /// The same seed draws the same names
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where the unsigned sample goes
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let workload = args.queries.read()?;
    let zone = args.zone.read(OldDnssec::Drop, None)?;
    warn(zone.warnings());
    let queries = workload.map(|workload| Queries::from_file(&zone, workload.counted()));
    Ok(print_json(&zone.sample(args.names as usize, queries.as_ref(), args.seed, &args.output)?)?)
}
