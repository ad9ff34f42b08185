use std::path::PathBuf;

use pqdns_link::shaper;

use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    /// The links, as JSON
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    Ok(shaper::run(&shaper::Config::read(&args.config)?, print_json)?)
}
