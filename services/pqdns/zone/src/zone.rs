//! A zone in memory: its names in canonical order, each with its standing.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pqdns_wire::{Bytes, Name, Rtype, TypeBitmap};

use crate::error::{Findings, Result, ZoneError};
use crate::node::{Node, Standing, is_proof};
use crate::places::{Place, Places};
use crate::rules::Rules;
use crate::store::{Store, Stored};
use crate::{OldDnssec, OldSigning, name};

/// What follows the serial in an SOA record: four periods.
pub(crate) const AFTER_SERIAL_BYTES: usize = 16;

struct Slot {
    first_run: u32,
    standing: Standing,
}

/// Sizes that are needed before the signer starts.
#[derive(Debug, Default)]
pub(crate) struct Totals {
    pub records: u64,
    /// Owner and data of every record.
    pub record_bytes: u64,
    pub signed_rrsets: u64,
    pub signed_owner_bytes: u64,
    pub chain_names: u64,
    pub chain_name_bytes: u64,
    /// The largest answer that one signed RRset makes, and where that RRset is.
    pub largest_answer: (usize, Place),
}

/// It has one SOA and an NS RRset at its apex, which is node 0. All owner names are in lower case.
pub struct Zone {
    store: Store,
    slots: Vec<Slot>,
    pub(crate) places: Places,
    pub(crate) totals: Totals,
    pub(crate) old_dnssec: OldDnssec,
    warnings: Findings,
}

impl Zone {
    pub(crate) fn assemble(
        path: &Path,
        mut store: Store,
        places: Places,
        warnings: Findings,
        old_dnssec: OldDnssec,
    ) -> Result<Self> {
        store.sort();
        let (mut rules, mut cuts) =
            (Rules { places: &places, apex: store.apex(), warnings }, Cuts::default());
        let (mut slots, mut totals, mut first) = (Vec::new(), Totals::default(), 0);
        while first < store.run_count() {
            let owner = store.owner(first);
            let end = (first + 1..store.run_count())
                .find(|&run| store.owner(run) != owner)
                .unwrap_or(store.run_count());
            let records = gather(&store, first..end);
            let mut node = Node { owner, standing: cuts.standing(owner, &records, store.apex()), records };
            rules.check_ttls(&node);
            drop_duplicates(&mut node.records);
            rules.check(&node)?;
            totals.add(&node);
            slots.push(Slot { first_run: first as u32, standing: node.standing });
            first = end;
        }
        let warnings = rules.warnings;
        let mut zone = Self { store, slots, places, totals, old_dnssec, warnings: Findings::default() };
        let mut rules = Rules { places: &zone.places, apex: zone.apex(), warnings };
        rules.check_apex(&zone, path)?;
        zone.warnings = rules.warnings;
        Ok(zone)
    }

    /// With DNSKEY records, given as owner and data, at names that it does not have. They stand at the SOA's place.
    pub(crate) fn with_key_records(self, records: &[(Bytes, Bytes)]) -> Result<Self> {
        let Stored { ttl, place, .. } = self.node(0).records_of(Rtype::SOA)[0];
        let Self { mut store, places, old_dnssec, warnings, .. } = self;
        for (owner, rdata) in records {
            store
                .push(owner, Stored { rtype: Rtype::DNSKEY, ttl, place, rdata })
                .map_err(ZoneError::Input)?;
        }
        let path = places.files[0].clone();
        Ok(Self { warnings, ..Self::assemble(&path, store, places, Findings::default(), old_dnssec)? })
    }

    pub fn origin(&self) -> Name {
        name::to_owned(self.apex())
    }

    pub fn warnings(&self) -> &Findings {
        &self.warnings
    }

    /// Every file that was read, once each, without symbolic links.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut seen = HashSet::new();
        let files = self.places.files.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone()));
        files.filter(|path| seen.insert(path.clone())).collect()
    }

    /// Of the text in all files, once unpacked.
    pub fn input_bytes(&self) -> u64 {
        self.places.text_bytes
    }

    pub fn old_signing(&self) -> OldSigning {
        self.places.old_signing
    }

    pub fn has_digest(&self) -> bool {
        self.node(0).rrset(Rtype::ZONEMD).is_some()
    }

    pub(crate) fn stored_bytes(&self) -> usize {
        self.store.bytes()
    }

    /// What the signer lists in a node's NSEC record.
    pub(crate) fn nsec_types(&self, node: &Node) -> TypeBitmap {
        node.bitmap(if node.owner == self.apex() { &[Rtype::NSEC, Rtype::DNSKEY] } else { &[Rtype::NSEC] })
    }

    /// The SOA's TTL, which the DNSKEY records take too.
    pub(crate) fn key_ttl(&self) -> u32 {
        self.node(0).records_of(Rtype::SOA)[0].ttl
    }

    pub(crate) fn soa(&self) -> Stored<'_> {
        self.node(0).records_of(Rtype::SOA)[0]
    }

    pub(crate) fn serial(&self) -> u32 {
        let soa = self.soa().rdata;
        let end = soa.len() - AFTER_SERIAL_BYTES;
        u32::from_be_bytes(*soa[..end].last_chunk().expect("data is checked as it is read"))
    }

    /// RFC 9077.
    pub(crate) fn denial_ttl(&self) -> u32 {
        let soa = self.soa();
        soa.rdata.last_chunk().map_or(soa.ttl, |&minimum| u32::from_be_bytes(minimum).min(soa.ttl))
    }

    pub(crate) fn apex(&self) -> &[u8] {
        self.store.apex()
    }

    pub(crate) fn node_count(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn owner(&self, index: usize) -> &[u8] {
        self.store.owner(self.slots[index].first_run as usize)
    }

    pub(crate) fn standing(&self, index: usize) -> Standing {
        self.slots[index].standing
    }

    pub(crate) fn node(&self, index: usize) -> Node<'_> {
        let mut records = gather(&self.store, self.runs(index));
        drop_duplicates(&mut records);
        Node { owner: self.owner(index), standing: self.standing(index), records }
    }

    pub(crate) fn find(&self, owner: &[u8]) -> Option<Node<'_>> {
        self.descend(owner).flatten()
    }

    /// `None` if the name does not exist, and `Some(None)` if it is an empty non-terminal.
    pub(crate) fn descend(&self, owner: &[u8]) -> Option<Option<Node<'_>>> {
        match self.position(owner) {
            Ok(index) => Some(Some(self.node(index))),
            Err(next) => {
                (next < self.node_count() && name::is_within(self.owner(next), owner)).then_some(None)
            }
        }
    }

    /// The name's node, or else the one that would follow it.
    pub(crate) fn position(&self, owner: &[u8]) -> std::result::Result<usize, usize> {
        self.slots.binary_search_by(|slot| name::compare(self.store.owner(slot.first_run as usize), owner))
    }

    /// The nodes that denial accounts for: not glue, and nothing hidden.
    pub(crate) fn names(&self) -> impl Iterator<Item = usize> {
        (0..self.node_count()).filter(|&index| self.standing(index).is_in_chain())
    }

    /// The name that follows in the NSEC chain.
    pub(crate) fn next_in_chain(&self, index: usize) -> &[u8] {
        self.owner(
            (index + 1..self.node_count()).find(|&next| self.standing(next).is_in_chain()).unwrap_or(0),
        )
    }

    /// A key that sorts nodes as the files first name them.
    pub(crate) fn reading_order(&self, index: usize) -> usize {
        self.runs(index).map(|run| self.store.position(run)).min().unwrap_or_default()
    }

    fn runs(&self, index: usize) -> Range<usize> {
        let end = self.slots.get(index + 1).map_or(self.store.run_count(), |next| next.first_run as usize);
        self.slots[index].first_run as usize..end
    }
}

fn gather(store: &Store, runs: Range<usize>) -> Vec<Stored<'_>> {
    let mut records: Vec<_> = runs.flat_map(|run| store.records(run)).collect();
    records.sort_unstable_by_key(|record| (record.rtype.to_int(), record.rdata, record.ttl, record.place));
    records
}

/// Of equal records, the one with the lowest TTL stays.
fn drop_duplicates(records: &mut Vec<Stored>) {
    records.dedup_by_key(|record| (record.rtype, record.rdata));
}

/// The last delegation and DNAME. In canonical order, what lies below a name follows it directly.
#[derive(Default)]
struct Cuts<'a> {
    delegation: Option<&'a [u8]>,
    dname: Option<&'a [u8]>,
}

impl<'a> Cuts<'a> {
    fn standing(&mut self, owner: &'a [u8], records: &[Stored], apex: &[u8]) -> Standing {
        let has = |rtype| records.iter().any(|record| record.rtype == rtype);
        let below = |cut: Option<&[u8]>| cut.is_some_and(|cut| name::is_within(owner, cut));
        let only_proofs = records.iter().all(|record| is_proof(record.rtype));
        // A DNAME at the apex does not hide the NSEC3 records (RFC 5155, 10.2).
        if below(self.dname) && !(only_proofs && name::parent(owner) == Some(apex)) {
            return Standing::BelowDname;
        }
        if has(Rtype::DNAME) {
            self.dname = Some(owner);
        }
        if below(self.delegation) {
            Standing::BelowCut
        } else if only_proofs {
            Standing::OnlyProofs
        } else if owner == apex || !has(Rtype::NS) {
            Standing::Authoritative
        } else {
            self.delegation = Some(owner);
            if has(Rtype::DS) { Standing::SecureCut } else { Standing::InsecureCut }
        }
    }
}

impl Totals {
    fn add(&mut self, node: &Node) {
        self.records += node.records.len() as u64;
        self.record_bytes +=
            node.records.iter().map(|record| (node.owner.len() + record.rdata.len()) as u64).sum::<u64>();
        if node.standing.is_in_chain() {
            self.chain_names += 1;
            self.chain_name_bytes += node.owner.len() as u64;
        }
        for rrset in node.rrsets().filter(|rrset| node.standing.signs(rrset.rtype())) {
            self.signed_rrsets += 1;
            self.signed_owner_bytes += node.owner.len() as u64;
            self.largest_answer = self.largest_answer.max((rrset.answer_bytes(), rrset.records[0].place));
        }
    }
}
