use std::collections::BTreeMap;

use pqdns_crypto::{Catalogue, CpuLevel, library_versions};
use serde_json::json;

use crate::report::print_json;

pub fn run(catalogue: &Catalogue) -> anyhow::Result<()> {
    let mut versions = BTreeMap::from(library_versions());
    versions.insert("pqdns", env!("CARGO_PKG_VERSION").into());
    let algorithms = catalogue.algorithms().iter().map(|row| {
        json!({
            "id": row.id, "name": row.name, "number": row.number, "standing": row.standing, "level": row.family.level(),
            "public_key_bytes": row.public_key_bytes(),
            "signature_bytes": (!row.has_ladders).then(|| row.signature_bytes()), "ladder": row.ladder_sizes(),
            "has_cpu_levels": row.family.has_cpu_levels(),
        })
    });
    let kems = catalogue.kems().iter().map(|row| {
        json!({
            "id": row.id, "name": row.name, "number": row.number, "standing": row.standing, "level": row.level(),
            "public_key_bytes": row.public_key_bytes(), "ciphertext_bytes": row.ciphertext_bytes(),
            "has_cpu_levels": true,
        })
    });
    Ok(print_json(&json!({
        "versions": versions,
        "cpu_levels": CpuLevel::available(),
        "algorithms": algorithms.collect::<Vec<_>>(),
        "kems": kems.collect::<Vec<_>>(),
        "deliveries": pqdns_delivery::DELIVERIES,
        "key_deliveries": pqdns_key_delivery::KEY_DELIVERIES,
    }))?)
}
