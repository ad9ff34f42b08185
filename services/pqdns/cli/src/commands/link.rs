use std::path::PathBuf;

use pqdns_link::shaper;
use pqdns_timing::Error;

use crate::report::{bad_input, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// The links, as JSON
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let relayed = shaper::Config::read(&args.config).and_then(|config| shaper::run(&config, print_json));
    relayed.map_err(|error| if matches!(error, Error::BadInput(_)) { bad_input(error) } else { error.into() })
}
