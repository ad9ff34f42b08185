//! The `pqdns` command: everything that touches a packet or a key.

mod commands;
mod metrics;
mod report;
mod server_log;

use std::process::ExitCode;

use clap::Parser;
use pqdns_crypto::Catalogue;

use crate::report::{bad_input, is_bad_input};

#[derive(Parser)]
#[command(
    name = "pqdns",
    version,
    about = "pqlab's data plane: signer, resolver, sidecars, client and shaper"
)]
struct Cli {
    /// Give a post-quantum algorithm or KEM another number
    #[arg(long, global = true, value_name = "ID=N", value_parser = parse_number)]
    algorithm_number: Vec<(String, u8)>,
    #[command(subcommand)]
    command: commands::Command,
}

fn parse_number(text: &str) -> Result<(String, u8), &'static str> {
    let parsed = text.split_once('=').and_then(|(id, number)| Some((id.into(), number.parse().ok()?)));
    parsed.ok_or("write it as falcon-512=17")
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let catalogue = Catalogue::renumbered(&cli.algorithm_number).map_err(bad_input);
    match catalogue.and_then(|catalogue| cli.command.run(&catalogue)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pqdns: {error:#}");
            ExitCode::from(if is_bad_input(&error) { 2 } else { 1 })
        }
    }
}
