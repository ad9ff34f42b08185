use pqdns_crypto::Catalogue;
use pqdns_wire::{Name, parse_name};
use pqdns_zone::OldDnssec;

use super::zone_file::ZoneFile;
use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    zone: ZoneFile,
    /// Report the delegation, DNAME or CNAME that governs this name
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    child: Option<Name>,
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let zone = args.zone.read(OldDnssec::Drop, None)?;
    Ok(print_json(&zone.inspect(args.child.as_ref(), catalogue)?)?)
}
