use std::path::PathBuf;

use pqdns_zone::{OldDnssec, Share};

use super::zone_file::{ZoneFile, warn};
use crate::report::{print_json, print_warning};

/// As many as a query file may have lines.
const MAX_QUESTIONS: i64 = 10_000_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    /// How many questions
    #[arg(long, value_name = "N", default_value_t = 100_000,
          value_parser = clap::value_parser!(u32).range(1..=MAX_QUESTIONS))]
    count: u32,
    /// The share that asks for names which do not exist
    #[arg(long, value_name = "SHARE", default_value = "0.15")]
    missing: Share,
    /// The same seed gives the same questions
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where the counted query file goes
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let zone = args.zone.read(OldDnssec::Drop, None)?;
    warn(zone.warnings());
    let assumed = zone.assume_questions(args.count as usize, args.missing, args.seed, &args.output)?;
    assumed.warnings.iter().for_each(|line| print_warning(line));
    Ok(print_json(&assumed)?)
}
