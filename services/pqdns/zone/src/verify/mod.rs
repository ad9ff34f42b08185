//! Checks a signed zone as a whole: every signature, that none is missing or misplaced, and the denial chain.

mod denial;
mod references;
mod signatures;

use std::ops::Range;
use std::path::Path;

use pqdns_crypto::Catalogue;
use pqdns_wire::Rtype;

use self::denial::{check_nsec, check_nsec3_chain};
use self::signatures::Keyring;
pub(crate) use self::signatures::{MAX_SIGNATURES_PER_RRSET, signatures_of, signer_of};
use crate::error::{Findings, Result};
use crate::parallel::Threads;
use crate::places::Place;
use crate::{Denial, OldDnssec, Zone, name};

const MAX_CHUNK_NODES: usize = 512;

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    pub records: u64,
    pub rrsigs: u64,
    /// Signatures that verify and are current.
    pub valid: u64,
    pub expired: u64,
    pub not_yet_valid: u64,
    /// By a key that is not published yet, or of an unknown algorithm.
    pub unchecked: u64,
    /// `None` if the zone is not signed.
    pub denial: Option<Denial>,
    /// The zone is good if there are none.
    pub problems: Findings,
    /// What RFC 4035 forbids a signer, and validators must let pass.
    pub warnings: Findings,
}

#[derive(Debug, Clone, Copy)]
pub struct VerifyOptions {
    pub now: u32,
    /// What would be a warning is a problem.
    pub strict: bool,
    pub threads: Threads,
}

/// A verdict in the making, on some part of a zone.
struct Audit<'a> {
    zone: &'a Zone,
    verdict: Verdict,
}

impl<'a> Audit<'a> {
    fn new(zone: &'a Zone) -> Self {
        Self { zone, verdict: Verdict::default() }
    }

    fn problem(&mut self, place: Place, owner: &[u8], text: impl FnOnce() -> String) {
        self.verdict
            .problems
            .add(|| format!("{}: {} {}", self.zone.places.show(place), name::show(owner), text()));
    }

    fn absorb(&mut self, part: Verdict) {
        self.verdict.rrsigs += part.rrsigs;
        self.verdict.valid += part.valid;
        self.verdict.expired += part.expired;
        self.verdict.not_yet_valid += part.not_yet_valid;
        self.verdict.unchecked += part.unchecked;
        self.verdict.problems.append(part.problems);
    }
}

impl Zone {
    /// The zone must have been read with [`OldDnssec::Keep`]. Its own DNSKEY set is the trust anchor.
    /// `web_root` holds the keys that it refers to by URI.
    pub fn verify(&self, catalogue: &Catalogue, web_root: &Path, options: VerifyOptions) -> Result<Verdict> {
        let VerifyOptions { now, strict, threads } = options;
        assert_eq!(self.old_dnssec, OldDnssec::Keep, "the signatures were dropped");
        let (apex, mut audit) = (self.node(0), Audit::new(self));
        audit.verdict.records = self.totals.records;
        let Some(mut keyring) = Keyring::new(&apex, catalogue, web_root, now, &mut audit) else {
            return Ok(audit.verdict);
        };
        if !strict {
            keyring.allow_transitions(&apex, &mut audit.verdict.warnings);
        }

        // A zone on its way from one kind of chain to the other has both.
        let has_nsec3 = apex.rrset(Rtype::NSEC3PARAM).is_some();
        let has_nsec = apex.rrset(Rtype::NSEC).is_some() || !has_nsec3;
        let check_nodes = |nodes: Range<usize>| {
            let mut part = Audit::new(self);
            for index in nodes {
                let node = self.node(index);
                keyring.check(&node, &mut part);
                check_nsec(&node, index, has_nsec, &mut part);
                if let Some(stray) = node.records_of(Rtype::NSEC3).first().filter(|_| !has_nsec3) {
                    part.problem(stray.place, node.owner, || {
                        "has an NSEC3 record, but the apex has no NSEC3PARAM".into()
                    });
                }
            }
            Ok(part.verdict)
        };
        threads.in_order(self.node_count(), MAX_CHUNK_NODES, check_nodes, |part| {
            audit.absorb(part);
            Ok(())
        })?;
        let denial =
            if has_nsec3 { threads.install(|| check_nsec3_chain(&apex, &mut audit))? } else { Denial::Nsec };
        Ok(Verdict { denial: Some(denial), ..audit.verdict })
    }
}
