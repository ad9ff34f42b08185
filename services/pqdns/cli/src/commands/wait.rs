use std::net::SocketAddr;

use pqdns_client::Awaited;
use pqdns_wire::{Name, parse_name};

use crate::server_log::{LogOptions, ServerLog};

#[derive(clap::Args)]
pub struct Args {
    /// The name server
    #[arg(long, value_name = "ADDR:PORT")]
    server: SocketAddr,
    /// A zone that it should serve; repeatable
    #[arg(long, value_name = "NAME", value_parser = parse_name, required_unless_present_any = ["reply", "resolution"])]
    zone: Vec<Name>,
    /// Ask for each zone once, over TCP
    #[arg(long, conflicts_with_all = ["reply", "resolution"])]
    tcp: bool,
    /// Any reply to a query for version.bind
    #[arg(long)]
    reply: bool,
    /// Any reply to a recursive query for the root's SOA
    #[arg(long)]
    resolution: bool,
    /// How long to keep asking for each, up to a day
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=86_400_000))]
    timeout_ms: u32,
    #[command(flatten)]
    log: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.tcp {
        let ask = |zone| pqdns_client::ask_over_tcp(args.server, zone, args.timeout_ms);
        return Ok(args.zone.iter().try_for_each(ask)?);
    }
    let mut log = ServerLog::new(args.log);
    let mut obstacle = || match log.rejection() {
        Ok(words) => words.map(|words| format!("the name server rejected the signed zone: {words}")),
        Err(cause) => Some(format!("reading the name server's log: {cause}")),
    };
    let replies = [args.reply.then_some(Awaited::Reply), args.resolution.then_some(Awaited::Resolution)];
    for awaited in args.zone.into_iter().map(Awaited::Zone).chain(replies.into_iter().flatten()) {
        pqdns_client::wait_for(args.server, &awaited, args.timeout_ms, &mut obstacle)?;
    }
    Ok(())
}
