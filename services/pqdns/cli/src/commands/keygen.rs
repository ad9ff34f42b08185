use std::path::PathBuf;

use pqdns_crypto::Catalogue;
use pqdns_wire::{Name, parse_name};
use pqdns_zone::{KeyRequest, KeySet};
use serde_json::{Value, json};

use super::zone_file::{blame, warn};
use crate::report::{bad_input, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// The zone's name
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    origin: Name,
    #[command(flatten)]
    kinds: KeyKinds,
    /// The folder to keep them in
    #[arg(long, value_name = "DIR")]
    keys: PathBuf,
}

#[derive(clap::Args)]
pub struct KeyKinds {
    /// One of those that `pqdns catalogue` lists, such as ml-dsa-44
    #[arg(long, value_name = "ID")]
    pub algorithm: String,
    /// Also publish a key of this KEM, for SL-DNSSEC
    #[arg(long, value_name = "ID")]
    kem: Option<String>,
}

impl KeyKinds {
    pub fn request(&self, origin: &Name, catalogue: &Catalogue) -> anyhow::Result<KeyRequest> {
        let algorithm = catalogue.algorithm(&self.algorithm).map_err(bad_input)?;
        let kem = self.kem.as_ref().map(|id| catalogue.kem(id)).transpose().map_err(bad_input)?;
        KeyRequest::new(origin, algorithm, kem).map_err(blame)
    }
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let request = args.kinds.request(&args.origin, catalogue)?;
    let keys = request.load_or_generate(&args.keys, catalogue).map_err(blame)?;
    warn(keys.warnings());
    Ok(print_json(&describe(&keys))?)
}

pub fn describe(keys: &KeySet) -> Value {
    let rows = keys.keys().iter().map(|held| {
        json!({
            "role": held.key.role(), "algorithm": held.key.algorithm_id(), "tag": held.key.dnskey.tag(),
            "private_file": held.private_file.as_ref().map(|file| file.to_string_lossy()),
        })
    });
    json!({"ds": keys.ds_line(), "keys": rows.collect::<Vec<_>>()})
}
