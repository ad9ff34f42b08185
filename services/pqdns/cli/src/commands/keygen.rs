use std::path::PathBuf;

use pqdns_crypto::Catalogue;
use pqdns_wire::{Name, parse_name};
use pqdns_zone::{KeyPlan, KeyRequest, KeySet, Layout, ZoneError};
use serde_json::{Value, json};

use super::zone_file::warn;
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
    /// One that `pqdns catalogue` lists, such as ml-dsa-44; KSK/ZSK for one each; A+B for several at once
    #[arg(long, value_name = "SUITE", required_unless_present = "key")]
    algorithm: Option<String>,
    /// ksk-zsk, csk, zsk-rollover, ksk-rollover or standby
    #[arg(long, default_value = "ksk-zsk")]
    layout: Layout,
    /// Instead, each key by itself: [NAME=]ksk|zsk|csk:ALGORITHM[:active|published|unpublished]
    #[arg(long, value_name = "SPEC", conflicts_with_all = ["algorithm", "layout"])]
    key: Vec<String>,
    /// Also publish a key of this KEM, for SL-DNSSEC
    #[arg(long, value_name = "ID")]
    kem: Option<String>,
}

impl KeyKinds {
    pub fn plan(&self, catalogue: &Catalogue) -> Result<KeyPlan, ZoneError> {
        match &self.algorithm {
            Some(suite) => KeyPlan::from_suite(suite, self.layout, catalogue),
            None => KeyPlan::from_specs(&self.key, catalogue),
        }
    }

    pub fn request(&self, origin: &Name, catalogue: &Catalogue) -> anyhow::Result<KeyRequest> {
        let kem = self.kem.as_ref().map(|id| catalogue.kem(id)).transpose().map_err(bad_input)?;
        Ok(KeyRequest::new(origin, self.plan(catalogue)?, kem))
    }

    /// As the user gave them.
    pub fn show(&self) -> String {
        self.algorithm.clone().unwrap_or_else(|| self.key.join(" "))
    }
}

pub fn run(args: Args, catalogue: &Catalogue) -> anyhow::Result<()> {
    let request = args.kinds.request(&args.origin, catalogue)?;
    let keys = request.load_or_generate(&args.keys, catalogue)?;
    announce(&keys);
    Ok(print_json(&describe(&keys))?)
}

/// Names the files that were passed over, and the keys that were saved.
pub fn announce(keys: &KeySet) {
    warn(keys.warnings());
    for held in keys.keys().iter().filter(|held| held.is_new) {
        if let Some(file) = &held.private_file {
            let (role, tag, algorithm) =
                (held.usage.role.label(), held.key.dnskey.tag(), held.key.algorithm_id());
            let consequence =
                if held.ds_line().is_some() { " The parent zone needs its DS record." } else { "" };
            eprintln!("Made a new {role}, {tag} ({algorithm}): {}.{consequence}", file.display());
        }
    }
}

pub fn describe(keys: &KeySet) -> Value {
    let rows = keys.keys().iter().map(|held| {
        json!({
            "name": held.name, "role": held.usage.role, "algorithm": held.key.algorithm_id(),
            "tag": held.key.dnskey.tag(), "state": held.usage.state, "ds": held.ds_line(),
            "private_file": held.private_file.as_ref().map(|file| file.to_string_lossy()),
        })
    });
    json!({"ds": keys.ds_line(), "keys": rows.collect::<Vec<_>>()})
}
