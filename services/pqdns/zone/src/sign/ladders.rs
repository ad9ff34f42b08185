//! Signing in Merkle Tree Ladder mode. No path is known until every leaf is, so the zone is walked twice: once to
//! grow each key's series, and once to write.

use std::sync::OnceLock;

use pqdns_crypto::mtl::{Ladder, Path, Randomiser, Randomisers, Series, Signature};
use pqdns_crypto::{Secret, SigningKey};
use pqdns_wire::{Rrsig, Rtype};
use serde::Serialize;

use super::chunk::{RrsetSink, Signer, signing_input};
use super::lineage::Lineage;
use super::previous::Old;
use super::{Job, Previous};
use crate::error::{Findings, Result};
use crate::node::Rrset;
use crate::{HeldKey, Threads};

/// The signer's memory for one leaf.
pub(crate) const LEAF_BYTES: usize = Series::LEAF_BYTES + size_of::<(Randomiser, u64)>();
const MAX_CHUNK_NODES: usize = 1024;

/// What a run of the signer made of one key's series.
#[derive(Debug, Clone, Serialize)]
pub struct SeriesReport {
    pub key_tag: u16,
    pub leaves: u64,
    pub new_leaves: u64,
    pub rungs: usize,
}

/// One key's series.
pub(super) struct KeySeries<'a> {
    pub key: &'a SigningKey,
    tag: u16,
    /// Its place among the job's.
    slot: usize,
    randomisers: Randomisers,
    /// This key's ladder in the previous zone.
    previous: Option<Ladder>,
    lineage: Option<Lineage>,
    signed: OnceLock<SignedSeries>,
}

struct SignedSeries {
    series: Series,
    ladder: Ladder,
    /// Sorted. The second walk finds a new leaf by its randomiser.
    indexes: Vec<(Randomiser, u64)>,
}

/// These two are signed in full in a zone file, which is where sidecars and resolvers find the ladders.
pub(crate) fn carries_ladder(rrset: Rrset, apex: &[u8]) -> bool {
    matches!(rrset.rtype(), Rtype::SOA | Rtype::DNSKEY) && rrset.owner == apex
}

fn last_ladder(previous: &Previous, key: &SigningKey, tag: u16) -> Result<Option<Ladder>> {
    let [of_soa, of_keys] =
        [Rtype::SOA, Rtype::DNSKEY].map(|rtype| previous.at_apex(rtype, (key.algorithm().number, tag)));
    let mut ladders =
        of_soa?.into_iter().chain(of_keys?).filter_map(|it| Signature::parse(&it.signature)?.ladder);
    Ok(ladders.find(|ladder| key.has_signed(ladder)))
}

impl<'a> KeySeries<'a> {
    /// One for each key that signs in this mode.
    pub fn of(
        keys: &'a [HeldKey],
        previous: Option<&Previous>,
        warnings: &mut Findings,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for held in keys.iter().filter(|held| held.usage.signs_keys() || held.usage.signs_data()) {
            let (Secret::Signing(key), tag) = (&held.key.secret, held.key.dnskey.tag()) else { continue };
            if !key.algorithm().has_ladders {
                continue;
            }
            let mut found = previous.map_or(Ok(None), |previous| last_ladder(previous, key, tag))?;
            if previous.is_some() && found.is_none() {
                warnings.add(|| {
                    format!("the previous zone has no ladder of key {tag}, so it starts a new series")
                });
            }
            let mut lineage = None;
            let guarded = held.private_file.as_ref().filter(|_| previous.is_some_and(|it| !it.may_fork));
            if let (Some(file), Some(ladder)) = (guarded, &found) {
                match Lineage::claim(file, ladder) {
                    Ok(claimed) => lineage = Some(claimed),
                    Err(cause) => {
                        warnings.add(|| format!("{cause}, so key {tag} starts a new series"));
                        found = None;
                    }
                }
            }
            let (slot, randomisers) = (all.len(), Randomisers::generate()?);
            all.push(Self { key, tag, slot, randomisers, previous: found, lineage, signed: OnceLock::new() });
        }
        Ok(all)
    }

    /// A signature is good only if its leaf is in the series that goes on.
    pub fn old(&self, previous: &Previous, rrset: Rrset, signer: &Signer) -> Result<Old> {
        let Some(ladder) = &self.previous else { return Ok(Old::Missing) };
        previous.find(rrset, signer, |rrsig| {
            path_of(rrsig).is_some_and(|path| ladder.vouches_for(&signing_input(rrsig, rrset), &path))
        })
    }

    /// The signature of a leaf that is kept, with its path grown to meet the new ladder.
    pub fn lengthened(&self, rrset: Rrset, kept: &Rrsig) -> Vec<u8> {
        let SignedSeries { series, ladder, .. } = self.signed.get().expect("the first walk is over");
        let ladder = carries_ladder(rrset, kept.signer.as_slice()).then_some(ladder);
        series.lengthened(path_of(kept).expect("it was checked"), ladder)
    }

    /// The signature of a leaf that the first walk has appended.
    pub fn sign(&self, rrset: Rrset, signer: &Signer, input: &[u8]) -> Vec<u8> {
        let SignedSeries { series, ladder, indexes } = self.signed.get().expect("the first walk is over");
        let (ladder, randomiser) =
            (carries_ladder(rrset, signer.apex).then_some(ladder), self.randomisers.of(input));
        let place = indexes.binary_search_by_key(&randomiser, |entry| entry.0);
        series.signature(indexes[place.expect("both walks are alike")].1, &randomiser, ladder)
    }
}

fn path_of(rrsig: &Rrsig) -> Option<Path<'_>> {
    Signature::parse(&rrsig.signature).map(|signature| signature.path)
}

/// What the first walk finds in one thread's share.
#[derive(Default)]
struct Leaves {
    /// Each with its series' slot, and its signing input.
    new: Vec<(usize, Randomiser, Vec<u8>)>,
}

impl RrsetSink for Leaves {
    fn put(&mut self, rrset: Rrset, signers: &[Signer]) -> Result<()> {
        for (signer, series) in signers.iter().filter_map(|signer| Some((signer, signer.series?))) {
            if let Old::Good(_) = signer.old(rrset)? {
                continue;
            }
            let mut input = Vec::with_capacity(256);
            signer.put_input(rrset, &mut input);
            self.new.push((series.slot, series.randomisers.of(&input), input));
        }
        Ok(())
    }
}

impl Job<'_> {
    /// The first walk.
    pub(super) fn grow(&self, all: &[KeySeries], threads: Threads) -> Result<Vec<SeriesReport>> {
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let mut growing = Vec::new();
        for KeySeries { previous, .. } in all {
            let after = previous.as_ref().map(|ladder| Ok(Series::after(ladder.clone())));
            growing.push((after.unwrap_or_else(Series::generate)?, Vec::new()));
        }
        let mut append = |leaves: Leaves| {
            for (slot, randomiser, input) in leaves.new {
                let (series, indexes) = &mut growing[slot];
                indexes.push((randomiser, series.append(&randomiser, &input)));
            }
            Ok(())
        };
        threads.in_order(
            self.zone.node_count(),
            MAX_CHUNK_NODES,
            |nodes| self.sign_nodes(nodes),
            &mut append,
        )?;
        threads.in_order(self.links.len(), MAX_CHUNK_NODES, |links| self.sign_links(links), &mut append)?;

        let seal = |(own, (series, mut indexes)): (&KeySeries, (Series, Vec<_>))| {
            indexes.sort_unstable();
            let ladder = series.sign(own.key)?;
            let (leaves, new_leaves, rungs) = (ladder.leaves(), indexes.len() as u64, ladder.rungs());
            own.lineage.iter().try_for_each(|lineage| lineage.record(leaves))?;
            own.signed.get_or_init(|| SignedSeries { series, ladder, indexes });
            Ok(SeriesReport { key_tag: own.tag, leaves, new_leaves, rungs })
        };
        all.iter().zip(growing).map(seal).collect()
    }
}
