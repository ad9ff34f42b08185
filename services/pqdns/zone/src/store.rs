//! Records packed into one allocation.
//!
//! A run is a stretch of records that came one after another with the same owner. Only runs are indexed and
//! sorted, so a record costs 12 bytes beyond its data. In the arena a run is the owner's length and name, its
//! records (type, TTL, place, data length, data), and type 0, which no record has.

use pqdns_wire::Rtype;
use rayon::slice::ParallelSliceMut;

use crate::error::Parsed;
use crate::name;
use crate::places::Place;

const END_OF_RUN: [u8; 2] = [0, 0];
pub(crate) const STORED_HEADER_BYTES: usize = 12;
/// A run's entry here, and its name's in the zone's index.
pub(crate) const RUN_BYTES: usize = 16 + 8;
/// With its link in an NSEC3 chain.
const BYTES_PER_RUN: u64 = RUN_BYTES as u64 + 28;

/// A record without its owner. The data is in canonical form, and well formed if we know the type.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub rtype: Rtype,
    pub ttl: u32,
    pub place: Place,
    pub rdata: &'a [u8],
}

impl<'a> Stored<'a> {
    /// The host whose addresses a server may add to an answer.
    pub fn host(&self) -> Option<&'a [u8]> {
        match self.rtype {
            Rtype::NS => Some(self.rdata),
            Rtype::MX => Some(&self.rdata[2..]),
            Rtype::SRV => Some(&self.rdata[6..]),
            _ => None,
        }
    }
}

struct Run {
    sort_prefix: u64,
    at: usize,
}

pub(crate) struct Store {
    apex: Vec<u8>,
    arena: Vec<u8>,
    runs: Vec<Run>,
    max_bytes: u64,
}

impl Store {
    pub fn new(apex: &[u8], max_bytes: u64) -> Self {
        Self { apex: apex.into(), arena: Vec::new(), runs: Vec::new(), max_bytes }
    }

    pub fn apex(&self) -> &[u8] {
        &self.apex
    }

    /// `owner` is in lower case and within the apex.
    pub fn push(&mut self, owner: &[u8], record: Stored) -> Parsed<()> {
        self.reserve(1 + owner.len() + STORED_HEADER_BYTES + record.rdata.len() + END_OF_RUN.len(), 1)?;
        if self.runs.last().is_some_and(|run| owner_at(&self.arena, run.at) == owner) {
            self.arena.truncate(self.arena.len() - END_OF_RUN.len());
        } else {
            self.runs.push(Run { sort_prefix: name::sort_prefix(owner, &self.apex), at: self.arena.len() });
            self.arena.push(owner.len() as u8);
            self.arena.extend(owner);
        }
        self.arena.extend(record.rtype.to_int().to_ne_bytes());
        self.arena.extend(record.ttl.to_ne_bytes());
        self.arena.extend(record.place.0.to_ne_bytes());
        self.arena.extend((record.rdata.len() as u16).to_ne_bytes());
        self.arena.extend(record.rdata);
        self.arena.extend(END_OF_RUN);
        Ok(())
    }

    pub fn append(&mut self, later: Self) -> Parsed<()> {
        self.reserve(later.arena.len(), later.runs.len())?;
        let start = self.arena.len();
        self.runs.extend(later.runs.iter().map(|run| Run { at: start + run.at, ..*run }));
        self.arena.extend(later.arena);
        Ok(())
    }

    fn reserve(&mut self, bytes: usize, runs: usize) -> Parsed<()> {
        let needed = (self.arena.len() + bytes) as u64 + BYTES_PER_RUN * (self.runs.len() + runs) as u64;
        let fits = needed <= self.max_bytes && self.runs.len() + runs <= u32::MAX as usize;
        if fits && self.arena.try_reserve(bytes).is_ok() && self.runs.try_reserve(runs).is_ok() {
            return Ok(());
        }
        Err(format!(
            "the zone is too large for memory: by this line it fills the {} MiB there are; give it more",
            needed >> 20
        ))
    }

    /// Puts the runs in the canonical order of their owners. Afterwards only a new owner may be pushed.
    pub fn sort(&mut self) {
        let owner = |run: &Run| owner_at(&self.arena, run.at);
        self.runs.par_sort_unstable_by(|a, b| {
            a.sort_prefix.cmp(&b.sort_prefix).then_with(|| name::compare(owner(a), owner(b)))
        });
    }

    pub fn bytes(&self) -> usize {
        self.arena.len() + RUN_BYTES * self.runs.len()
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// It grows in the order of reading.
    pub fn position(&self, run: usize) -> usize {
        self.runs[run].at
    }

    pub fn owner(&self, run: usize) -> &[u8] {
        owner_at(&self.arena, self.runs[run].at)
    }

    pub fn records(&self, run: usize) -> impl Iterator<Item = Stored<'_>> {
        let mut rest = &self.arena[self.runs[run].at + 1 + self.owner(run).len()..];
        std::iter::from_fn(move || {
            let (fixed, tail) =
                rest.split_first_chunk::<STORED_HEADER_BYTES>().filter(|_| rest[..2] != END_OF_RUN)?;
            let [t0, t1, l0, l1, l2, l3, p0, p1, p2, p3, n0, n1] = *fixed;
            let rdata;
            (rdata, rest) = tail.split_at(u16::from_ne_bytes([n0, n1]).into());
            Some(Stored {
                rtype: Rtype::from_int(u16::from_ne_bytes([t0, t1])),
                ttl: u32::from_ne_bytes([l0, l1, l2, l3]),
                place: Place(u32::from_ne_bytes([p0, p1, p2, p3])),
                rdata,
            })
        })
    }
}

fn owner_at(arena: &[u8], at: usize) -> &[u8] {
    &arena[at + 1..][..arena[at].into()]
}
