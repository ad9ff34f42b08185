//! Puts a zone's keys out by a key delivery: references for the DNSKEY set, and chunks or files.

use std::fs;
use std::path::{Path, PathBuf};

use pqdns_crypto::{Algorithm, Secret};
use pqdns_key_delivery::{KeyDelivery, Settings};
use pqdns_wire::{Bytes, Rtype};

use crate::error::{Result, ZoneError};
use crate::output::Output;
use crate::{KeyPlan, KeySet, Zone, name};

pub struct Publisher {
    pub delivery: &'static KeyDelivery,
    pub settings: Settings,
    /// These stay in the DNSKEY set whatever the delivery, as KEM keys do.
    pub kept_inline: Vec<Algorithm>,
}

/// What a web server is to hold: names and contents.
#[derive(Default)]
pub struct KeyFiles(Vec<(String, Bytes)>);

impl Publisher {
    fn is_inline(&self, algorithm: Algorithm) -> bool {
        self.delivery.is_inline() || self.kept_inline.iter().any(|kept| kept.number == algorithm.number)
    }

    /// Refuses a key that is to be inline, and that no record can hold.
    pub fn admit(&self, plan: &KeyPlan) -> Result<()> {
        let specs = plan.specs.iter().filter(|spec| self.is_inline(spec.algorithm)).cloned().collect();
        let advice = "or send it by --key-delivery chunked or http";
        KeyPlan { specs }
            .obstacle()
            .map_or(Ok(()), |cause| Err(ZoneError::Input(format!("{cause}, {advice}"))))
    }

    /// Gives each key its reference, and the zone its chunks.
    pub fn publish(&self, zone: Zone, keys: &mut KeySet) -> Result<(Zone, KeyFiles)> {
        let (origin, mut chunks, mut files) = (zone.origin(), Vec::new(), KeyFiles::default());
        let refusal =
            |cause| ZoneError::Input(format!("cannot publish a key of {}: {cause}", name::show(zone.apex())));
        for held in keys.keys_mut().iter_mut().filter(|held| held.usage.is_published()) {
            if matches!(&held.key.secret, Secret::Signing(key) if !self.is_inline(key.algorithm())) {
                let published =
                    (self.delivery.publish)(&origin, &held.key.dnskey, &self.settings).map_err(refusal)?;
                held.reference = Some(published.record);
                chunks.extend(
                    published.chunks.iter().map(|(owner, chunk)| (owner.as_octets().clone(), chunk.rdata())),
                );
                files.0.extend(published.file);
            }
        }
        if chunks.is_empty() {
            return Ok((zone, files));
        }
        if zone.node(0).rrset(Rtype::DNAME).is_some() {
            return Err(refusal("the DNAME at the apex would hide its chunks".into()));
        }
        if let Some((owner, _)) = chunks.iter().find(|(owner, _)| zone.find(owner).is_some()) {
            return Err(refusal(format!(
                "a chunk belongs at {}; remove the records there",
                name::show(owner)
            )));
        }
        Ok((zone.with_key_records(&chunks)?, files))
    }
}

impl KeyFiles {
    /// Files already there stay: resolvers may still hold references to them.
    pub fn write(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let write = |(name, content): &(String, Bytes)| {
            fs::create_dir_all(folder).map_err(|cause| {
                ZoneError::in_file(folder, format!("cannot write the key files here: {cause}"))
            })?;
            let path = folder.join(name);
            let mut output = Output::create(&path, "the key file", &[], content.len() as u64)?;
            output.write(content)?;
            output.put_in_place().map(|()| path)
        };
        self.0.iter().map(write).collect()
    }
}
