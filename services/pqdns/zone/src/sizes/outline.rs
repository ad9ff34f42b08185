//! A response reduced to what decides its size: lengths, and which names end alike.
//!
//! Signatures cannot simply be added to an unsigned size. A name beyond the first 16 kB cannot be pointed to, so long
//! signatures also undo compression.

use std::collections::HashMap;

use pqdns_wire::{HEADER_BYTES, MAX_POINTER, QueryOptions, RRSIG_FIXED_BYTES, Rtype, compressible_names};

use super::Kind;
use crate::layout::KeySizes;
use crate::name;

/// Type, class, TTL and data length.
const RECORD_BYTES: usize = 10;
/// With no option in it.
const OPT_BYTES: usize = 11;
/// The option, with the client's 8 bytes and the server's 16 (RFC 9018).
const COOKIE_BYTES: usize = 28;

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

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Outline {
    pub kind: Kind,
    /// NSEC and NSEC3 records.
    pub proofs: usize,
    /// The most that the query offered to take.
    pub limit: Option<u16>,
    /// The first label's bytes, and the rest of the name.
    names: Vec<(u8, NameId)>,
    steps: Vec<Step>,
}

/// Each record that depends on the keys, less its owner.
pub(super) struct KeyBytes {
    keys: Vec<usize>,
    key_signatures: Vec<usize>,
    data_signatures: Vec<usize>,
}

impl KeyBytes {
    pub fn new(sizes: &KeySizes, apex_bytes: usize) -> Self {
        let records =
            |sizes: &[usize], fixed| sizes.iter().map(|bytes| RECORD_BYTES + fixed + bytes).collect();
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

    pub fn bytes(&self, keys: &KeyBytes) -> usize {
        let mut pointable = vec![false; self.names.len()];
        let mut after_name = |mut at: usize, mut name: NameId| {
            while let Some(index) = name.map(|index| index as usize) {
                if pointable[index] {
                    return at + 2;
                }
                pointable[index] = at <= MAX_POINTER;
                at += usize::from(self.names[index].0);
                name = self.names[index].1;
            }
            at + 1
        };
        self.steps.iter().fold(HEADER_BYTES, |at, &step| {
            let (owner, records) = match step {
                Step::Bytes(bytes) => return at + bytes as usize,
                Step::Name(name) => return after_name(at, name),
                Step::Keys(owner) => (owner, &keys.keys),
                Step::KeySignatures(owner) => (owner, &keys.key_signatures),
                Step::DataSignatures(owner) => (owner, &keys.data_signatures),
            };
            records.iter().fold(at, |at, bytes| after_name(at, owner) + bytes)
        })
    }
}

/// An outline in the making. Names are in lower case.
#[derive(Default)]
pub(super) struct Draft<'a> {
    ids: HashMap<&'a [u8], u32>,
    names: Vec<(u8, NameId)>,
    steps: Vec<Step>,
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
        self.bytes(RECORD_BYTES + rdata_bytes);
    }

    pub fn keys(&mut self, apex: &'a [u8]) {
        let owner = self.id(apex);
        self.steps.push(Step::Keys(owner));
    }

    pub fn signatures(&mut self, owner: &'a [u8], by_ksk: bool) {
        let owner = self.id(owner);
        self.steps.push(if by_ksk { Step::KeySignatures(owner) } else { Step::DataSignatures(owner) });
    }

    pub fn finish(mut self, kind: Kind, proofs: usize, options: Option<QueryOptions>) -> Outline {
        self.bytes(match options {
            Some(QueryOptions { udp_size: None, .. }) => 0,
            Some(QueryOptions { cookie: true, .. }) => OPT_BYTES + COOKIE_BYTES,
            _ => OPT_BYTES,
        });
        Outline {
            kind,
            proofs,
            limit: options.map(|options| options.limit()),
            names: self.names,
            steps: self.steps,
        }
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
