use std::path::PathBuf;

use pqdns_crypto::Catalogue;
use pqdns_wire::{Name, parse_name};
use pqdns_zone::{Census, ReadOptions, Room, Scale, Shape, Zone};

use super::cases::Cases;
use super::zone_file::warn;
use crate::report::print_json;

#[derive(clap::Args)]
pub struct Args {
    /// A zone file, plain or gzip
    #[arg(value_name = "ZONEFILE", required_unless_present = "shape", requires = "origin")]
    path: Option<PathBuf>,
    /// The zone's name
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    origin: Option<Name>,
    /// Instead of a file, the zone that `generate` would make: nu, se or nl
    #[arg(long, conflicts_with_all = ["path", "origin"])]
    shape: Option<Shape>,
    /// Its size, as a multiple of the real zone's
    #[arg(long, value_name = "X", default_value = "1", conflicts_with = "path")]
    scale: Scale,
    #[command(flatten)]
    cases: Cases,
    /// Where the signed zone would go
    #[arg(long, value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let all_keys = args.cases.keys(catalogue, |_| None)?;
    // Before the zone takes its share.
    let room = Room::find(&args.folder, args.reading.max_memory_bytes)?;
    let census = match (args.shape, args.path.zip(args.origin)) {
        (Some(shape), _) => Census::of_shape(shape.scaled(args.scale))?,
        (None, file) => {
            let (path, origin) = file.expect("clap requires a shape or a file");
            let zone = Zone::read(&path, &origin, &args.reading)?;
            warn(zone.warnings());
            Census::of(&zone)
        }
    };
    let mut rows = Vec::new();
    for &denial in &args.cases.denial {
        for keys in &all_keys {
            let estimate = census.estimate(&keys.plan, denial);
            let mut row = keys.row(denial, &estimate)?;
            row["refusal"] = keys.plan.obstacle().or_else(|| census.refusal(&estimate, room)).into();
            rows.push(row);
        }
    }
    let mut report = serde_json::to_value(room)?;
    report["input_bytes"] = census.input_bytes().into();
    report["cases"] = rows.into();
    Ok(print_json(&report)?)
}
