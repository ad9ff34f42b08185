//! How large a signed zone will be, and how much memory signing and verifying it take.

use std::fs::File;
use std::path::Path;

use pqdns_wire::{RRSIG_FIXED_BYTES, parse_name};
use serde::Serialize;

use crate::error::{Result, ZoneError};
use crate::layout::{KeyPlan, KeySizes};
use crate::rdata::put_record;
use crate::sign::ladders::LEAF_BYTES;
use crate::store::{RUN_BYTES, STORED_HEADER_BYTES};
use crate::{Denial, Shape, Zone, capacity, nsec3};

/// So many names are written out, to learn how much longer the zone's text is than its data.
const SAMPLED_NODES: usize = 5_000;
/// The program, its libraries and its buffers.
const BASE_MEMORY_BYTES: f64 = 24e6;
/// In a line of text: the TTL, the class, the type and the blanks between them.
const LINE_BYTES: f64 = 15.0;
/// In an RRSIG's text: from the type covered to the key tag.
const RRSIG_FIELDS_BYTES: f64 = 52.0;
/// A type bitmap, in text or on the wire.
const BITMAP_BYTES: f64 = 12.0;
/// A link as the signer holds it, or a record as the verifier does.
const LINK_BYTES: f64 = 28.0;

/// The names that carry one kind of record.
#[derive(Debug, Clone, Copy, Default)]
struct Owners {
    count: f64,
    bytes: f64,
}

/// What an estimate takes from an unsigned zone. All but `apex_bytes` grow in step with the zone.
#[derive(Debug, Clone)]
pub struct Census {
    apex_bytes: f64,
    input_bytes: f64,
    /// The part of `input_bytes` that is not on the disk yet.
    unwritten_bytes: f64,
    text_bytes: f64,
    stored_bytes: f64,
    signed_rrsets: Owners,
    nsec: Owners,
    nsec3_links: f64,
    opt_out_links: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Estimate {
    pub rrsigs: u64,
    pub output_bytes: u64,
    pub sign_memory_bytes: u64,
    pub verify_memory_bytes: u64,
}

/// What there is to work with. `None` where the system does not say.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Room {
    pub free_memory_bytes: Option<u64>,
    pub free_disk_bytes: Option<u64>,
}

impl Room {
    pub fn find(folder: &Path, max_memory_bytes: Option<u64>) -> Result<Self> {
        let folder = File::open(folder).map_err(|cause| ZoneError::in_file(folder, cause))?;
        Ok(Self {
            free_memory_bytes: max_memory_bytes.or_else(capacity::free_memory_bytes),
            free_disk_bytes: capacity::free_disk_bytes(&folder),
        })
    }
}

impl Census {
    pub fn of(zone: &Zone) -> Self {
        let (mut text, mut text_bytes, mut data_bytes) = (Vec::new(), 0, 0);
        // An odd step does not fall in with names that come in pairs.
        for index in (0..zone.node_count()).step_by((zone.node_count() / SAMPLED_NODES) | 1) {
            let node = zone.node(index);
            for record in &node.records {
                text.clear();
                put_record(node.owner, record.ttl, record.rtype, record.rdata, &mut text);
                text_bytes += text.len();
                data_bytes += node.owner.len() + record.rdata.len();
            }
        }
        let totals = &zone.totals;
        let owners = |count: u64, bytes: u64| Owners { count: count as f64, bytes: bytes as f64 };
        Self {
            apex_bytes: zone.apex().len() as f64,
            input_bytes: zone.input_bytes() as f64,
            unwritten_bytes: 0.0,
            text_bytes: totals.record_bytes as f64 * text_bytes as f64 / data_bytes as f64,
            stored_bytes: zone.stored_bytes() as f64,
            signed_rrsets: owners(totals.signed_rrsets, totals.signed_owner_bytes),
            nsec: owners(totals.chain_names, totals.chain_name_bytes),
            nsec3_links: nsec3::links(zone, false).count() as f64,
            opt_out_links: nsec3::links(zone, true).count() as f64,
        }
    }

    /// From a small zone of the same shape.
    pub fn of_shape(shape: Shape) -> Result<Self> {
        let sample = shape.with_delegations(shape.delegations().min(SAMPLED_NODES as u64));
        let mut text = Vec::new();
        let generated = sample.stream(0, |block| {
            text.extend(block);
            Ok(())
        })?;
        let origin = parse_name(&generated.origin).expect("a shape's origin is a name");
        let mut census = Self::of(&Zone::from_text(&text, &origin)?);
        census.unwritten_bytes = census.input_bytes;
        let Self { signed_rrsets, nsec, .. } = &mut census;
        let of_owners =
            [&mut signed_rrsets.count, &mut signed_rrsets.bytes, &mut nsec.count, &mut nsec.bytes];
        let factor = shape.delegations() as f64 / sample.delegations() as f64;
        of_owners.into_iter().for_each(|figure| *figure *= factor);
        let Self {
            input_bytes, unwritten_bytes, text_bytes, stored_bytes, nsec3_links, opt_out_links, ..
        } = &mut census;
        for figure in [input_bytes, unwritten_bytes, text_bytes, stored_bytes, nsec3_links, opt_out_links] {
            *figure *= factor;
        }
        Ok(census)
    }

    pub fn input_bytes(&self) -> u64 {
        self.input_bytes as u64
    }

    pub fn estimate(&self, plan: &KeyPlan, denial: Denial) -> Estimate {
        self.with_keys(&plan.sizes(), denial)
    }

    /// Why the zone cannot be both signed and verified here, if it cannot.
    pub fn refusal(&self, estimate: &Estimate, room: Room) -> Option<String> {
        let needs = [
            ("signing", "memory", estimate.sign_memory_bytes, room.free_memory_bytes),
            ("signing", "disk", estimate.output_bytes + self.unwritten_bytes as u64, room.free_disk_bytes),
            ("verifying", "memory", estimate.verify_memory_bytes, room.free_memory_bytes),
        ];
        needs.into_iter().find_map(|(work, what, needed, free)| {
            let [needed, free] =
                [needed, free.filter(|&free| free < needed)?].map(|bytes| bytes as f64 / 1e6);
            Some(format!("{work} needs about {needed:.1} MB of {what}, and {free:.1} MB are free"))
        })
    }

    pub(crate) fn with_keys(&self, keys: &KeySizes, denial: Denial) -> Estimate {
        let hashed_bytes = nsec3::LABEL_BYTES as f64 + self.apex_bytes;
        let hashed = |count| Owners { count, bytes: count * hashed_bytes };
        let proofs = match denial {
            Denial::Nsec => self.nsec,
            Denial::Nsec3 => hashed(self.nsec3_links),
            Denial::Nsec3OptOut => hashed(self.opt_out_links),
        };
        let is_hashed = f64::from(denial != Denial::Nsec);
        let links = is_hashed * proofs.count;
        // With NSEC3, the NSEC3PARAM record is signed too.
        let signed = self.signed_rrsets.count + proofs.count + is_hashed;
        let data_signatures = keys.data_signatures(signed as u64);
        let leaves = signed * keys.data_signers.iter().filter(|row| row.has_ladders).count() as f64;
        let rrsigs = signed * data_signatures.len() as f64 + keys.key_signatures.len() as f64;
        let over_signatures = |bytes: fn(usize) -> usize| {
            let sum = |sizes: &[usize]| sizes.iter().copied().map(bytes).sum::<usize>() as f64;
            signed * sum(&data_signatures) + sum(&keys.key_signatures) + sum(&keys.public_keys)
        };

        // A proof names its owner and the next.
        let proof_text = 2.0 * proofs.bytes + proofs.count * (LINE_BYTES + BITMAP_BYTES);
        let signature_text = over_signatures(|bytes| bytes.div_ceil(3) * 4)
            + rrsigs * (LINE_BYTES + RRSIG_FIELDS_BYTES + self.apex_bytes)
            + (self.signed_rrsets.bytes + proofs.bytes) * data_signatures.len() as f64;
        let stored_proofs = proofs.bytes
            + proofs.count * (STORED_HEADER_BYTES as f64 + BITMAP_BYTES)
            + links * (RUN_BYTES as f64 + 2.0 * LINK_BYTES + 22.0);
        let stored_signatures = over_signatures(|bytes| bytes)
            + rrsigs * ((STORED_HEADER_BYTES + RRSIG_FIXED_BYTES) as f64 + self.apex_bytes);
        let held = BASE_MEMORY_BYTES + self.stored_bytes;
        Estimate {
            rrsigs: rrsigs.round() as u64,
            output_bytes: (self.text_bytes + proof_text + signature_text) as u64,
            sign_memory_bytes: (held + links * LINK_BYTES + leaves * LEAF_BYTES as f64) as u64,
            verify_memory_bytes: (held + stored_proofs + stored_signatures) as u64,
        }
    }
}
