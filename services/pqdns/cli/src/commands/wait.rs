use std::net::SocketAddr;

use pqdns_wire::{Name, parse_name};

use crate::server_log::{LogOptions, ServerLog};

#[derive(clap::Args)]
pub struct Args {
    /// The name server
    #[arg(long, value_name = "ADDR:PORT")]
    server: SocketAddr,
    /// A zone that it should serve; repeatable
    #[arg(long, value_name = "NAME", value_parser = parse_name, required = true)]
    zone: Vec<Name>,
    /// How long to keep asking for each, up to a day
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=86_400_000))]
    timeout_ms: u32,
    #[command(flatten)]
    log: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut log = ServerLog::new(args.log);
    let mut obstacle = || match log.rejection() {
        Ok(words) => words.map(|words| format!("the name server rejected the signed zone: {words}")),
        Err(cause) => Some(format!("reading the name server's log: {cause}")),
    };
    for zone in &args.zone {
        pqdns_client::wait_for_zone(args.server, zone, args.timeout_ms, &mut obstacle)?;
    }
    Ok(())
}
