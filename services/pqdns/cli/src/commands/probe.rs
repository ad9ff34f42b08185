use std::net::Ipv4Addr;

use clap::value_parser;
use pqdns_link::calibration::{Asked, measure_loss, measure_path};

use crate::report::print_json;

#[derive(Clone, clap::ValueEnum)]
enum Measure {
    /// Round-trip time, rate and MTU; the link must lose nothing meanwhile
    Path,
    /// Packets sent and lost
    Loss,
}

#[derive(clap::Args)]
pub struct Args {
    /// A host that runs `pqdns echo`
    #[arg(long, value_name = "ADDR")]
    peer: Ipv4Addr,
    /// The MTU asked of the link. This and the next four only size the probing
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(68..))]
    mtu: u16,
    /// The one-way delay asked
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=60_000_000))]
    delay_us: u32,
    /// The jitter asked
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=60_000_000))]
    jitter_us: u32,
    /// The rate asked; without it, the rate is not measured
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1_000..))]
    rate_bps: Option<u64>,
    /// The loss asked, from 0 to 1
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = parse_share)]
    loss: f64,
    #[arg(long)]
    measure: Measure,
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("use a number from 0 to 1")
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let Args { peer, mtu, delay_us, jitter_us, rate_bps, loss, measure } = args;
    let asked = Asked { mtu: mtu.into(), delay_us, jitter_us, rate_bps, loss };
    Ok(match measure {
        Measure::Path => print_json(&measure_path(peer, &asked)?),
        Measure::Loss => print_json(&measure_loss(peer, &asked)?),
    }?)
}
