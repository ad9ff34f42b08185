use std::collections::BTreeMap;

use pqdns_crypto::{Catalogue, library_versions};
use serde_json::json;

use crate::report::print_json;

pub fn run(catalogue: &Catalogue) -> anyhow::Result<()> {
    let mut versions = BTreeMap::from(library_versions());
    versions.insert("pqdns", env!("CARGO_PKG_VERSION").into());
    let algorithms = catalogue.algorithms().iter().map(|row| {
        json!({
            "id": row.id, "name": row.name, "number": row.number, "standing": row.standing, "level": row.level(),
            "public_key_bytes": row.public_key_bytes(), "signature_bytes": row.signature_bytes(),
        })
    });
    let kems = catalogue.kems().iter().map(|row| {
        json!({
            "id": row.id, "name": row.name, "number": row.number, "standing": row.standing, "level": row.level(),
            "public_key_bytes": row.public_key_bytes(), "ciphertext_bytes": row.ciphertext_bytes(),
        })
    });
    Ok(print_json(&json!({
        "versions": versions,
        "algorithms": algorithms.collect::<Vec<_>>(),
        "kems": kems.collect::<Vec<_>>(),
        "deliveries": pqdns_delivery::DELIVERIES,
    }))?)
}
