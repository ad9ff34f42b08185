//! The `pqdns` command: everything that touches a packet or a key.

mod commands;
mod metrics;
mod report;
mod server_log;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use pqdns_crypto::{Catalogue, CryptoError, StandIn};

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
    /// An experiment's stand-in for an algorithm. Anyone can forge its signatures
    #[arg(long, global = true, hide = true, value_parser = parse_stand_in)]
    stand_in: Vec<(String, u8, StandIn)>,
    #[command(subcommand)]
    command: commands::Command,
}

impl Cli {
    fn catalogue(&self) -> Result<Catalogue, CryptoError> {
        let mut catalogue = Catalogue::renumbered(&self.algorithm_number)?;
        for (id, number, family) in &self.stand_in {
            catalogue.add_stand_in(id, *number, *family)?;
        }
        Ok(catalogue)
    }
}

fn parse_stand_in(text: &str) -> Result<(String, u8, StandIn), &'static str> {
    let parsed = text.split_once('=').and_then(|(id, numbers)| {
        let numbers: Vec<u32> = numbers.split(',').map(|each| each.parse().ok()).collect::<Option<_>>()?;
        let [number, key, signature, sign_us, verify_us] = numbers.try_into().ok()?;
        let family = StandIn {
            public_key_bytes: key as usize,
            signature_bytes: signature as usize,
            sign_time: Duration::from_micros(sign_us.into()),
            verify_time: Duration::from_micros(verify_us.into()),
        };
        Some((id.into(), number.try_into().ok()?, family))
    });
    parsed.ok_or("write it as ID=NUMBER,KEY_BYTES,SIGNATURE_BYTES,SIGN_US,VERIFY_US")
}

fn parse_number(text: &str) -> Result<(String, u8), &'static str> {
    let parsed = text.split_once('=').and_then(|(id, number)| Some((id.into(), number.parse().ok()?)));
    parsed.ok_or("write it as falcon-512=17")
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let catalogue = cli.catalogue().map_err(bad_input);
    match catalogue.and_then(|catalogue| cli.command.run(&catalogue)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pqdns: {error:#}");
            ExitCode::from(if is_bad_input(&error) { 2 } else { 1 })
        }
    }
}
