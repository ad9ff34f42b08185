use std::net::SocketAddr;
use std::path::PathBuf;

use pqdns_sidecar::KeyServer;

use crate::report::{bad_input, print_ready, print_stats};

#[derive(clap::Args)]
pub struct Args {
    /// Where to take HTTP requests
    #[arg(long, value_name = "ADDR:PORT")]
    listen: SocketAddr,
    /// A folder of key files, as `pqdns sign --key-delivery http` writes them; repeatable
    #[arg(long, value_name = "DIR", required = true)]
    web_root: Vec<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let server = KeyServer::new(&args.web_root).map_err(bad_input)?;
    print_stats(server.run(args.listen, print_ready)?)
}
