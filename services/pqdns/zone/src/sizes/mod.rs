//! How large a zone's answers would be once signed. Nothing is signed: a signature is only its length.

mod chain;
mod lookup;
mod outline;
mod questions;
mod spread;
mod traffic;

use std::collections::{BTreeMap, HashMap};

use pqdns_wire::{QueryOptions, Question, Rtype, asks_for_data, show_name};
use rayon::prelude::*;
use serde::Serialize;

use self::chain::Chain;
pub(crate) use self::lookup::MAX_ALIASES;
use self::lookup::Server;
use self::outline::Outline;
pub(crate) use self::outline::{KeyBytes, OPT_BYTES};
pub(crate) use self::questions::{answered_name, lacking_type};
use self::spread::Answer;
pub use self::spread::{Spread, UDP_SIZES};
pub use self::traffic::{Traffic, TrafficOptions};
use crate::error::Result;
use crate::layout::KeyPlan;
use crate::{Denial, Threads, Zone, name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Positive,
    Referral,
    Nxdomain,
    Nodata,
    Dnskey,
}

const KINDS: [Kind; 5] = [Kind::Positive, Kind::Referral, Kind::Nxdomain, Kind::Nodata, Kind::Dnskey];

struct Query {
    /// In lower case.
    name: Vec<u8>,
    rtype: Rtype,
    count: u64,
    /// Without any: DO set, no cookie, and no limit known.
    options: Option<QueryOptions>,
    /// For a question that we made up: it is dropped if a wildcard, say, gives it another kind of answer.
    meant: Option<Kind>,
}

/// The questions to ask of a zone, each once.
pub struct Queries {
    queries: Vec<Query>,
    /// The kinds for which they are a sample.
    sampled: Vec<Kind>,
    /// `None` if they come from the zone.
    pub file: Option<QueryFile>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct QueryFile {
    pub total: u64,
    /// Of those that are sized.
    pub distinct: u64,
    /// Those that the zone does not answer: other zones' names, transfers, and types that no zone holds.
    pub outside_zone: u64,
}

impl Queries {
    pub fn from_file<'a>(
        zone: &Zone,
        counted: impl Iterator<Item = (&'a Question, (u64, Option<QueryOptions>))>,
    ) -> Self {
        let mut file = QueryFile::default();
        let (mut queries, mut seen) = (Vec::<Query>::new(), HashMap::new());
        for (question, (count, options)) in counted {
            file.total += count;
            let (name, rtype) = (question.name.as_slice().to_ascii_lowercase(), question.rtype);
            if !name::is_within(&name, zone.apex()) || !asks_for_data(rtype) {
                file.outside_zone += count;
                continue;
            }
            let index = *seen.entry((&question.name, rtype, options)).or_insert_with(|| {
                queries.push(Query { name, rtype, count: 0, options, meant: None });
                queries.len() - 1
            });
            queries[index].count += count;
        }
        file.distinct = queries.len() as u64;
        Self { queries, sampled: Vec::new(), file: Some(file) }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.queries.iter().map(|query| &query.name[..])
    }
}

#[derive(Debug, Clone, Copy)]
pub struct SizeOptions {
    pub denial: Denial,
    /// A positive answer also carries the zone's NS set and its hosts' addresses.
    pub full_answers: bool,
    pub threads: Threads,
}

/// The answers under one kind of denial, but for the keys.
pub struct Answers<'a> {
    queries: &'a Queries,
    apex_bytes: usize,
    /// Each with how often it is asked for. Even a large zone has few that differ.
    outlines: Vec<(Outline, u64)>,
    /// For each query, its place in `outlines`.
    chosen: Vec<Option<u32>>,
}

#[derive(Debug, Serialize)]
pub struct Sizes {
    pub kinds: BTreeMap<Kind, Option<Spread>>,
    pub all: Option<Spread>,
    pub per_query: Option<Vec<QuerySize>>,
}

#[derive(Debug, Serialize)]
pub struct QuerySize {
    name: String,
    #[serde(rename = "type")]
    rtype: String,
    options: Option<String>,
    count: u64,
    kind: Kind,
    bytes: usize,
}

impl Zone {
    pub fn answers<'a>(&self, queries: &'a Queries, options: SizeOptions) -> Result<Answers<'a>> {
        const BATCH: usize = 16_384;
        options.denial.check_room(self.apex())?;
        options.threads.install(|| {
            let server =
                Server { zone: self, chain: Chain::new(self, options.denial), full: options.full_answers };
            let (mut known, mut chosen) = (HashMap::<Outline, (u32, u64)>::new(), Vec::new());
            for batch in queries.queries.chunks(BATCH) {
                let outlines: Vec<_> = batch
                    .par_iter()
                    .map(|query| server.answer(&query.name, query.rtype, query.options))
                    .collect();
                chosen.extend(outlines.into_iter().zip(batch).map(|(outline, query)| {
                    query.meant.is_none_or(|kind| kind == outline.kind).then(|| {
                        let next = known.len() as u32;
                        let (index, count) = known.entry(outline).or_insert((next, 0));
                        *count += query.count;
                        *index
                    })
                }));
            }
            let mut known = Vec::from_iter(known);
            known.sort_unstable_by_key(|(_, (index, _))| *index);
            let outlines = known.into_iter().map(|(outline, (_, count))| (outline, count)).collect();
            Answers { queries, apex_bytes: self.apex().len(), outlines, chosen }
        })
    }
}

impl Answers<'_> {
    /// `None` unless a query file says how often each question is asked.
    pub fn traffic(&self, plan: &KeyPlan, options: TrafficOptions) -> Option<Traffic> {
        self.queries.file?;
        Traffic::of(&self.outlines, &KeyBytes::new(&plan.sizes(), self.apex_bytes), options)
    }

    /// The plan must have no [`KeyPlan::obstacle_to_sizing`].
    pub fn sizes(&self, plan: &KeyPlan, per_query: bool) -> Sizes {
        assert_eq!(plan.obstacle_to_sizing(), None);
        let keys = KeyBytes::new(&plan.sizes(), self.apex_bytes);
        let bytes: Vec<usize> = self.outlines.iter().map(|(outline, _)| outline.bytes(&keys)).collect();
        let spread = |kind: Option<Kind>| {
            let all = self.outlines.iter().zip(&bytes);
            let own = all.filter(|((outline, _), _)| kind.is_none_or(|kind| kind == outline.kind));
            let sampled = kind.is_some_and(|kind| self.queries.sampled.contains(&kind));
            let answer = |((outline, count), &bytes): (&(Outline, u64), &usize)| Answer {
                bytes,
                rrsigs: outline.rrsigs(&keys),
                proofs: outline.proofs,
                limit: outline.limit(),
                count: *count,
            };
            Spread::of(own.map(answer), sampled)
        };
        let one = |(query, index): (&Query, &Option<u32>)| {
            index.map(|index| QuerySize {
                name: show_name(&name::to_owned(&query.name)),
                rtype: query.rtype.to_string(),
                options: query.options.map(|options| options.to_string()),
                count: query.count,
                kind: self.outlines[index as usize].0.kind,
                bytes: bytes[index as usize],
            })
        };
        Sizes {
            kinds: KINDS.into_iter().map(|kind| (kind, spread(Some(kind)))).collect(),
            all: self.queries.file.and_then(|_| spread(None)),
            per_query: per_query
                .then(|| self.queries.queries.iter().zip(&self.chosen).filter_map(one).collect()),
        }
    }
}
