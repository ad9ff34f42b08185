use pqdns_link::calibration::{Asked, measure_loss, measure_path};

use crate::report::print_json;

#[derive(Clone, clap::ValueEnum)]
enum Measure {
    /// Round-trip time, rate and MTU; the link must lose nothing meanwhile
    Path,
    /// Packets sent, lost, reordered and duplicated
    Loss,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    asked: Asked,
    #[arg(long)]
    measure: Measure,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    Ok(match args.measure {
        Measure::Path => print_json(&measure_path(&args.asked)?),
        Measure::Loss => print_json(&measure_loss(&args.asked)?),
    }?)
}
