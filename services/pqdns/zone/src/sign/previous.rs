//! The zone as it was last signed, and which of its signatures are still good.

use std::path::Path;
use std::sync::Arc;

use pqdns_wire::{Name, Rrsig, Rtype};

use super::checksums::Checksum;
use super::chunk::Signer;
use super::validity::Renewal;
use crate::error::{Findings, Result, ZoneError};
use crate::node::{Node, Rrset};
use crate::output::scratch_folder;
use crate::places::Place;
use crate::read::Spool;
use crate::verify::{MAX_SIGNATURES_PER_RRSET, signatures_of, signer_of};
use crate::{Denial, OldDnssec, ReadOptions, Zone, name};

pub struct Previous {
    /// Its RRSIG records are as the spool has left them.
    zone: Zone,
    spool: Arc<Spool>,
    renewal: Renewal,
    /// Whether to continue its series of Merkle Tree Ladder mode even if another version has.
    pub may_fork: bool,
}

/// What the previous zone has for one RRset and key.
pub(super) enum Old {
    Good(Rrsig),
    /// The RRset is the same, and the signature's times no longer serve.
    Due,
    /// The RRset is the same, and the signature here does not verify.
    Bogus(Place),
    /// The RRset is new or has changed, or the key did not sign it.
    Missing,
}

impl Previous {
    /// Its signatures wait in a scratch file beside `output`.
    pub fn read(
        path: &Path,
        origin: &Name,
        options: &ReadOptions,
        renewal: Renewal,
        output: &Path,
    ) -> Result<Self> {
        let spool = Arc::new(Spool::create(&scratch_folder(output))?);
        let options = ReadOptions { old_dnssec: OldDnssec::Keep, graft: None, ..options.clone() };
        let zone =
            Zone::read_with(path, origin, &options, Some(spool.clone())).map_err(|error| match error {
                ZoneError::Input(cause) => ZoneError::Input(format!(
                    "{cause}. That is the previous zone; without --previous, everything is signed anew"
                )),
                failure => failure,
            })?;
        Ok(Self { zone, spool, renewal, may_fork: false })
    }

    pub(super) fn checksum(&self) -> Checksum {
        self.zone.places.checksum
    }

    /// Of one of the apex's RRsets, by the key with this algorithm and tag.
    pub(super) fn at_apex(&self, rtype: Rtype, key: (u8, u16)) -> Result<Vec<Rrsig>> {
        self.rrsigs(&self.zone.node(0), rtype, key).map(|found| Ok(found?.0)).collect()
    }

    fn rrsigs(
        &self,
        node: &Node,
        rtype: Rtype,
        key: (u8, u16),
    ) -> impl Iterator<Item = Result<(Rrsig, Place)>> {
        let all = signatures_of(node, rtype).iter().take(MAX_SIGNATURES_PER_RRSET);
        let own = all.filter(move |record| signer_of(record) == key);
        own.map(|record| Ok((self.spool.fetch(record.rdata)?, record.place)))
    }

    /// `verifies` has the last word on a signature that looks good.
    pub(super) fn find(
        &self,
        rrset: Rrset,
        signer: &Signer,
        verifies: impl Fn(&Rrsig) -> bool,
    ) -> Result<Old> {
        let Some(node) = self.zone.find(rrset.owner) else { return Ok(Old::Missing) };
        let (before, ttl) = (node.records_of(rrset.rtype()), rrset.ttl());
        if !before.iter().map(|record| record.rdata).eq(rrset.records.iter().map(|record| record.rdata)) {
            return Ok(Old::Missing);
        }
        let mut old = Old::Missing;
        for found in self.rrsigs(&node, rrset.rtype(), (signer.key.algorithm().number, signer.tag)) {
            let (rrsig, place) = found?;
            let fields = (rrsig.original_ttl, rrsig.labels, rrsig.signer.as_slice());
            if fields != (ttl, name::rrsig_labels(rrset.owner), signer.apex) {
                continue;
            }
            if !self.renewal.keeps(rrset.owner, &rrsig) {
                old = Old::Due;
            } else if verifies(&rrsig) {
                return Ok(Old::Good(rrsig));
            } else {
                old = Old::Bogus(place);
            }
        }
        Ok(old)
    }

    /// A key's series has its own warning if it starts anew.
    pub(super) fn warn(
        &self,
        zone: &Zone,
        denial: Denial,
        tally: &Tally,
        has_series: bool,
        warnings: &mut Findings,
    ) {
        let file = self.zone.places.files[0].display();
        if let Some(text) = self.zone.old_signing().other_denial(&[denial]) {
            warnings.add(|| format!("{file}: {text}"));
        }
        if let Some(first) = tally.first_bogus {
            let (place, count) = (self.zone.places.show(first), tally.bogus);
            warnings.add(|| format!("{place}: this signature does not verify, as the file was edited or damaged, or another key has the same tag; all such ({count}) are made anew"));
        }
        if tally.kept + tally.renewed + tally.bogus == 0 && !has_series {
            warnings.add(|| {
                format!("{file} has no signature of these keys and records, so everything is signed anew; if the KSK is new, the parent needs its DS record")
            });
        }
        // RFC 1982.
        let serial = zone.serial();
        if tally.renewed > 0 && serial.wrapping_sub(self.zone.serial()) as i32 <= 0 {
            warnings.add(|| format!("signatures were renewed, but the serial {serial} is no higher than the previous zone's, so secondaries will not fetch them; raise it"));
        }
    }
}

/// What became of the previous zone's signatures.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    pub kept: u64,
    pub renewed: u64,
    /// Those that had to be verified, and were good.
    pub verified: u64,
    pub first_kept_to_expire: Option<u32>,
    bogus: u64,
    first_bogus: Option<Place>,
}

impl Tally {
    pub fn count(&mut self, old: &Old, was_verified: bool) {
        let none = Self::default();
        self.add(match *old {
            Old::Good(Rrsig { expiration, .. }) => Self {
                kept: 1,
                verified: was_verified.into(),
                first_kept_to_expire: Some(expiration),
                ..none
            },
            Old::Due => Self { renewed: 1, ..none },
            Old::Bogus(place) => Self { bogus: 1, first_bogus: Some(place), ..none },
            Old::Missing => none,
        });
    }

    pub fn add(&mut self, later: Self) {
        self.kept += later.kept;
        self.renewed += later.renewed;
        self.verified += later.verified;
        self.first_kept_to_expire =
            self.first_kept_to_expire.into_iter().chain(later.first_kept_to_expire).min();
        self.bogus += later.bogus;
        self.first_bogus = self.first_bogus.or(later.first_bogus);
    }
}
