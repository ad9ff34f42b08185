//! A response reduced to what decides its size: lengths, and which names end alike.
//!
//! Signatures cannot simply be added to an unsigned size. A name beyond the first 16 kB cannot be pointed to, so long
//! signatures also undo compression.

use std::collections::HashMap;
use std::ops::Range;

use pqdns_wire::{HEADER_BYTES, MAX_POINTER, QueryOptions, RRSIG_FIXED_BYTES, Rtype, compressible_names};

use super::Kind;
use crate::layout::KeySizes;
use crate::name;
use crate::node::RECORD_FIXED_BYTES;

/// With no option in it.
pub(crate) const OPT_BYTES: usize = 11;
/// The option, with the client's 8 bytes and the server's 16 (RFC 9018).
const COOKIE_BYTES: usize = 28;
/// The name, and then type and class.
const QUESTION_STEPS: usize = 2;

/// A name's place in `Outline::names`. The root has none.
type NameId = Option<u32>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Bytes(u32),
    Name(NameId),
    /// The records that depend on the keys, with their owner.
    Keys(NameId),
    KeySignatures(NameId),
    DataSignatures(NameId),
}

/// As NSD divides a message. Those after `Authority` are optional.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Section {
    Answer,
    Authority,
    OptionalAuthority,
    AdditionalA,
    AdditionalAaaa,
}

/// An RRset with its signatures.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct RrsetSteps {
    pub section: Section,
    steps: Range<usize>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Outline {
    pub kind: Kind,
    /// NSEC and NSEC3 records.
    pub proofs: usize,
    options: Option<QueryOptions>,
    /// The first label's bytes, and the rest of the name.
    names: Vec<(u8, NameId)>,
    steps: Vec<Step>,
    rrsets: Vec<RrsetSteps>,
}

/// Each record that depends on the keys, less its owner.
pub(crate) struct KeyBytes {
    pub keys: Vec<usize>,
    pub key_signatures: Vec<usize>,
    pub data_signatures: Vec<usize>,
}

impl KeyBytes {
    pub fn new(sizes: &KeySizes, apex_bytes: usize) -> Self {
        let records =
            |sizes: &[usize], fixed| sizes.iter().map(|bytes| RECORD_FIXED_BYTES + fixed + bytes).collect();
        // The signer's name is never compressed (RFC 4034, 3.1.7).
        let rrsig = RRSIG_FIXED_BYTES + apex_bytes;
        Self {
            keys: records(&sizes.public_keys, 4),
            key_signatures: records(&sizes.key_signatures, rrsig),
            data_signatures: records(&sizes.data_signatures(1), rrsig),
        }
    }
}

impl Outline {
    pub fn rrsigs(&self, keys: &KeyBytes) -> usize {
        let count = |step: &Step| match step {
            Step::KeySignatures(_) => keys.key_signatures.len(),
            Step::DataSignatures(_) => keys.data_signatures.len(),
            _ => 0,
        };
        self.steps.iter().map(count).sum()
    }

    /// Of the whole response.
    pub fn bytes(&self, keys: &KeyBytes) -> usize {
        let mut message = self.header(keys);
        message.write(&self.steps);
        message.bytes + self.opt_bytes(true)
    }

    pub fn opt_bytes(&self, answers_cookie: bool) -> usize {
        match self.options {
            Some(QueryOptions { udp_size: None, .. }) => 0,
            Some(QueryOptions { cookie: true, .. }) if answers_cookie => OPT_BYTES + COOKIE_BYTES,
            _ => OPT_BYTES,
        }
    }

    /// The most that the query offered to take.
    pub fn limit(&self) -> Option<u16> {
        self.options.map(|options| options.limit())
    }

    pub fn is_over_tcp(&self) -> bool {
        self.options.is_some_and(|options| options.tcp)
    }

    pub fn is_referral(&self) -> bool {
        self.kind == Kind::Referral
    }

    /// In the order in which NSD tries to fit them in.
    pub fn rrsets(&self) -> &[RrsetSteps] {
        &self.rrsets
    }

    /// The message before its first record.
    pub fn question<'a>(&'a self, keys: &'a KeyBytes) -> Message<'a> {
        let mut message = self.header(keys);
        message.write(&self.steps[..QUESTION_STEPS]);
        message
    }

    fn header<'a>(&'a self, keys: &'a KeyBytes) -> Message<'a> {
        Message { outline: self, keys, bytes: HEADER_BYTES, offsets: vec![None; self.names.len()] }
    }
}

/// The size of a message as it is written, without its OPT record.
pub(super) struct Message<'a> {
    outline: &'a Outline,
    keys: &'a KeyBytes,
    bytes: usize,
    /// Where each name is, if a pointer can reach it.
    offsets: Vec<Option<usize>>,
}

impl Message<'_> {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Leaves the message as it was if the RRset takes it beyond `limit`.
    pub fn try_add(&mut self, rrset: &RrsetSteps, limit: usize) -> bool {
        let before = self.bytes;
        self.write(&self.outline.steps[rrset.steps.clone()]);
        let fits = self.bytes <= limit;
        if !fits {
            self.bytes = before;
            self.offsets.iter_mut().for_each(|offset| *offset = offset.filter(|&at| at < before));
        }
        fits
    }

    fn write(&mut self, steps: &[Step]) {
        for &step in steps {
            match step {
                Step::Bytes(bytes) => self.bytes += bytes as usize,
                Step::Name(name) => self.write_name(name),
                Step::Keys(owner) => self.write_records(owner, &self.keys.keys),
                Step::KeySignatures(owner) => self.write_records(owner, &self.keys.key_signatures),
                Step::DataSignatures(owner) => self.write_records(owner, &self.keys.data_signatures),
            }
        }
    }

    fn write_records(&mut self, owner: NameId, records: &[usize]) {
        for bytes in records {
            self.write_name(owner);
            self.bytes += bytes;
        }
    }

    fn write_name(&mut self, mut name: NameId) {
        while let Some(index) = name.map(|index| index as usize) {
            if self.offsets[index].is_some() {
                self.bytes += 2;
                return;
            }
            self.offsets[index] = Some(self.bytes).filter(|&at| at <= MAX_POINTER);
            let (label_bytes, rest) = self.outline.names[index];
            (self.bytes, name) = (self.bytes + usize::from(label_bytes), rest);
        }
        self.bytes += 1;
    }
}

/// An outline in the making. Names are in lower case.
#[derive(Default)]
pub(super) struct Draft<'a> {
    ids: HashMap<&'a [u8], u32>,
    names: Vec<(u8, NameId)>,
    steps: Vec<Step>,
    rrsets: Vec<(u8, RrsetSteps)>,
}

impl<'a> Draft<'a> {
    pub fn question(&mut self, name: &'a [u8]) {
        self.name(name);
        self.bytes(4);
    }

    pub fn record(&mut self, owner: &'a [u8], rtype: Rtype, rdata: &'a [u8]) {
        self.opaque_record(owner, 0);
        let mut counted = 0;
        for range in compressible_names(rtype, rdata) {
            self.bytes(range.start - counted);
            counted = range.end;
            self.name(&rdata[range]);
        }
        self.bytes(rdata.len() - counted);
    }

    pub fn opaque_record(&mut self, owner: &'a [u8], rdata_bytes: usize) {
        self.name(owner);
        self.bytes(RECORD_FIXED_BYTES + rdata_bytes);
    }

    pub fn keys(&mut self, apex: &'a [u8]) {
        let owner = self.id(apex);
        self.steps.push(Step::Keys(owner));
    }

    pub fn signatures(&mut self, owner: &'a [u8], by_ksk: bool) {
        let owner = self.id(owner);
        self.steps.push(if by_ksk { Step::KeySignatures(owner) } else { Step::DataSignatures(owner) });
    }

    /// Ends the RRset that began after the last. Within a section, NSD takes those of lower `rank` first.
    pub fn end_rrset(&mut self, section: Section, rank: u8) {
        let start = self.rrsets.last().map_or(QUESTION_STEPS, |(_, last)| last.steps.end);
        self.rrsets.push((rank, RrsetSteps { section, steps: start..self.steps.len() }));
    }

    pub fn finish(mut self, kind: Kind, proofs: usize, options: Option<QueryOptions>) -> Outline {
        self.rrsets.sort_by_key(|(rank, rrset)| (rrset.section, *rank));
        let rrsets = self.rrsets.into_iter().map(|(_, rrset)| rrset).collect();
        Outline { kind, proofs, options, names: self.names, steps: self.steps, rrsets }
    }

    fn name(&mut self, name: &'a [u8]) {
        let id = self.id(name);
        self.steps.push(Step::Name(id));
    }

    fn bytes(&mut self, bytes: usize) {
        match self.steps.last_mut() {
            Some(Step::Bytes(earlier)) => *earlier += bytes as u32,
            _ => self.steps.push(Step::Bytes(bytes as u32)),
        }
    }

    fn id(&mut self, name: &'a [u8]) -> NameId {
        let parent = name::parent(name)?;
        if let Some(&id) = self.ids.get(name) {
            return Some(id);
        }
        let rest = self.id(parent);
        self.names.push((1 + name[0], rest));
        let id = self.names.len() as u32 - 1;
        self.ids.insert(name, id);
        Some(id)
    }
}
