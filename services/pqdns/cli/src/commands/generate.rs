use std::path::PathBuf;

use pqdns_zone::{Scale, Shape};

use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    /// nu, se or nl
    #[arg(long)]
    shape: Shape,
    /// The size, as a multiple of the real zone's
    #[arg(long, value_name = "X", default_value = "1")]
    scale: Scale,
    /// The same seed gives the same zone
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where the zone goes
    #[arg(long, value_name = "FILE", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// Print the counts, and write nothing
    #[arg(long, conflicts_with = "output")]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let generated = args.shape.scaled(args.scale).generate(args.seed, args.output.as_deref())?;
    let mut report = serde_json::to_value(generated)?;
    report["scale"] = serde_json::to_value(args.scale)?;
    report["seed"] = args.seed.into();
    Ok(print_json(&report)?)
}
