//! Signing in Merkle Tree Ladder mode. No path is known until every leaf is, so the zone is walked twice: once to
//! grow each key's series, and once to write.

use std::sync::OnceLock;

use pqdns_crypto::mtl::{Ladder, Path, Randomiser, Randomisers, Series, Signature};
use pqdns_crypto::{Secret, SigningKey};
use pqdns_wire::{Bytes, Rrsig, Rtype};
use serde::Serialize;

use super::chunk::{RrsetSink, Signer};
use super::lineage::Lineage;
use super::{Job, Previous, Validity};
use crate::error::{Findings, Result};
use crate::node::Rrset;
use crate::{HeldKey, Threads, Zone, name};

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
    /// The zone as it was last signed, and this key's ladder there.
    previous: Option<(&'a Zone, Ladder)>,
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

/// Of one RRset, by one key.
fn rrsigs(zone: &Zone, owner: &[u8], rtype: Rtype, key: &SigningKey, tag: u16) -> Vec<Rrsig> {
    let Some(node) = zone.find(owner) else { return Vec::new() };
    let covering =
        node.records_of(Rtype::RRSIG).iter().filter(|rrsig| rrsig.rdata[..2] == rtype.to_int().to_be_bytes());
    let parsed = covering.filter_map(|rrsig| Rrsig::parse(&Bytes::copy_from_slice(rrsig.rdata)).ok());
    parsed.filter(|rrsig| (rrsig.algorithm, rrsig.key_tag) == (key.algorithm().number, tag)).collect()
}

impl<'a> KeySeries<'a> {
    /// One for each key that signs in this mode.
    pub fn of(
        keys: &'a [HeldKey],
        previous: Option<Previous<'a>>,
        warnings: &mut Findings,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for held in keys.iter().filter(|held| held.usage.signs_keys() || held.usage.signs_data()) {
            let (Secret::Signing(key), tag) = (&held.key.secret, held.key.dnskey.tag()) else { continue };
            if !key.algorithm().has_ladders {
                continue;
            }
            let mut found = previous.and_then(|Previous { zone, .. }| {
                let at_apex =
                    [Rtype::SOA, Rtype::DNSKEY].map(|rtype| rrsigs(zone, zone.apex(), rtype, key, tag));
                let mut ladders =
                    at_apex.iter().flatten().filter_map(|it| Signature::parse(&it.signature)?.ladder);
                Some((zone, ladders.find(|ladder| key.has_signed(ladder))?))
            });
            if previous.is_some() && found.is_none() {
                warnings.add(|| {
                    format!("the previous zone has no ladder of key {tag}, so it starts a new series")
                });
            }
            let mut lineage = None;
            let guarded = held.private_file.as_ref().filter(|_| previous.is_some_and(|it| !it.may_fork));
            if let (Some(file), Some((_, ladder))) = (guarded, &found) {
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
        if previous.is_some() && all.is_empty() {
            warnings
                .add(|| "no key signs in Merkle Tree Ladder mode, so the previous zone is not used".into());
        }
        Ok(all)
    }

    /// The previous signature, if its leaf is still this RRset's and it will last.
    fn kept(&self, rrset: Rrset, validity: Validity) -> Option<Rrsig> {
        let (zone, ladder) = self.previous.as_ref()?;
        let Validity { inception, expiration } = validity;
        let lasting = inception + (expiration - inception) / 4..=expiration;
        rrsigs(zone, rrset.owner, rrset.rtype(), self.key, self.tag).into_iter().find(|rrsig| {
            let mut input = fields(rrsig);
            rrset.put_signed_form(rrsig.original_ttl, &mut input);
            (rrsig.original_ttl, rrsig.labels) == (rrset.ttl(), name::rrsig_labels(rrset.owner))
                && rrsig.inception <= inception
                && lasting.contains(&rrsig.expiration)
                && path_of(rrsig).is_some_and(|path| ladder.vouches_for(&input, &path))
        })
    }

    /// Replaces the signing input in `data` by the RRSIG's data, which shares its first `field_bytes`.
    pub fn sign(&self, rrset: Rrset, signer: &Signer, field_bytes: usize, data: &mut Vec<u8>) {
        let SignedSeries { series, ladder, indexes } = self.signed.get().expect("the first walk is over");
        let ladder = carries_ladder(rrset, signer.apex).then_some(ladder);
        if let Some(rrsig) = self.kept(rrset, signer.validity) {
            *data = fields(&rrsig);
            return data.extend(series.lengthened(path_of(&rrsig).expect("it was checked"), ladder));
        }
        let randomiser = self.randomisers.of(data);
        let place = indexes.binary_search_by_key(&randomiser, |entry| entry.0);
        data.truncate(field_bytes);
        data.extend(series.signature(indexes[place.expect("both walks are alike")].1, &randomiser, ladder));
    }
}

fn fields(rrsig: &Rrsig) -> Vec<u8> {
    Rrsig { signature: Bytes::new(), ..rrsig.clone() }.rdata().into()
}

fn path_of(rrsig: &Rrsig) -> Option<Path<'_>> {
    Signature::parse(&rrsig.signature).map(|signature| signature.path)
}

/// What the first walk finds in one thread's share.
#[derive(Default)]
struct Leaves {
    /// Each with its series' slot, and its signing input.
    new: Vec<(usize, Randomiser, Vec<u8>)>,
    first_kept_to_expire: Option<u32>,
}

impl RrsetSink for Leaves {
    fn put(&mut self, rrset: Rrset, signers: &[Signer]) -> Result<()> {
        for (signer, series) in signers.iter().filter_map(|signer| Some((signer, signer.series?))) {
            if let Some(Rrsig { expiration, .. }) = series.kept(rrset, signer.validity) {
                self.first_kept_to_expire = self.first_kept_to_expire.into_iter().chain([expiration]).min();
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
    /// The first walk. Brings `expiration` forward to that of any signature that is kept.
    pub(super) fn grow(
        &self,
        all: &[KeySeries],
        threads: Threads,
        expiration: &mut u32,
    ) -> Result<Vec<SeriesReport>> {
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let mut growing = Vec::new();
        for KeySeries { previous, .. } in all {
            let after = previous.as_ref().map(|(_, ladder)| Ok(Series::after(ladder.clone())));
            growing.push((after.unwrap_or_else(Series::generate)?, Vec::new()));
        }
        let mut append = |leaves: Leaves| {
            *expiration = leaves.first_kept_to_expire.map_or(*expiration, |kept| kept.min(*expiration));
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
