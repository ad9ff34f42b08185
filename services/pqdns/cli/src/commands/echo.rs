use std::net::IpAddr;

use pqdns_link::calibration::Echo;
use serde_json::json;

use crate::report::{print_ready, print_stats};

#[derive(clap::Args)]
pub struct Args {
    /// Where to answer; `::` for IPv6
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0")]
    listen: IpAddr,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let echo = Echo::bind(args.listen)?;
    print_ready()?;
    let datagrams = echo.run()?;
    print_stats(json!({"datagrams": datagrams}))
}
