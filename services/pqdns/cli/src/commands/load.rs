use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Context;
use clap::value_parser;
use pqdns_client::{Column, Load, Offer, Workload};
use pqdns_timing::{MICROSECOND, MILLISECOND, Nanos};

use super::client::parse_rate;
use crate::report::{bad_input, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// The name server
    #[arg(long, value_name = "ADDR:PORT")]
    server: SocketAddr,
    /// A name, a type, a count and dig's options a line. It goes round the lines, whatever their counts
    #[arg(long, value_name = "FILE")]
    queries: PathBuf,
    /// For how long it sends, up to an hour
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=3_600_000))]
    duration_ms: u32,
    /// Send on a schedule, without waiting for answers
    #[arg(long, value_name = "PER_SECOND", value_parser = parse_rate, required_unless_present = "window")]
    rate: Option<f64>,
    /// Instead, keep this many queries outstanding
    #[arg(long, value_name = "N", conflicts_with = "rate", value_parser = value_parser!(u16).range(1..))]
    window: Option<u16>,
    /// And at most this many of them over TCP
    #[arg(long, value_name = "N", conflicts_with = "rate", value_parser = value_parser!(u16).range(1..))]
    tcp_window: Option<u16>,
    /// How long a query may take, up to 4 s
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4_000))]
    timeout_ms: u16,
    /// How long a connection stays open after its answer
    #[arg(long, value_name = "N", default_value_t = 0)]
    hold_us: u32,
    /// The most that the server is set to send over UDP
    #[arg(long, value_name = "BYTES", default_value_t = 1232)]
    max_udp_size: u16,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let workload = Workload::read(&args.queries, Column::Count).map_err(bad_input)?;
    let offer = match (args.rate, args.window) {
        (Some(per_second), _) => Offer::Rate {
            per_second,
            queries: (per_second * f64::from(args.duration_ms) / 1e3).ceil() as usize,
        },
        (None, window) => {
            let window = window.expect("clap requires a rate or a window");
            Offer::Window {
                queries: window.into(),
                over_tcp: args.tcp_window.unwrap_or(window).into(),
                lasting: Nanos::from(args.duration_ms) * MILLISECOND,
            }
        }
    };
    pqdns_timing::leave_last_core().context("choosing cores")?;
    let load = Load {
        server: args.server,
        offer,
        timeout: Nanos::from(args.timeout_ms) * MILLISECOND,
        hold: Nanos::from(args.hold_us) * MICROSECOND,
        max_udp_size: args.max_udp_size,
    };
    Ok(print_json(&pqdns_client::load(load, &workload)?)?)
}
