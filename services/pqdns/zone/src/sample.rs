//! A smaller zone that stands in for a large one.

use std::collections::HashSet;
use std::path::Path;

use pqdns_wire::Rtype;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::error::Result;
use crate::node::Standing;
use crate::sizes::MAX_ALIASES;
use crate::{Queries, Zone, name};

/// Names are those that denial accounts for, so glue is not among them.
#[derive(Debug, Serialize)]
pub struct Sampled {
    pub names: u64,
    pub sampled_names: u64,
    pub records: u64,
    pub sampled_records: u64,
    /// Of the file written.
    pub bytes: u64,
    pub whole: bool,
}

impl Zone {
    /// Draws `names` names evenly, and adds all that they and the queries need.
    pub fn sample(&self, names: usize, queries: Option<&Queries>, seed: u64, path: &Path) -> Result<Sampled> {
        let all: Vec<usize> = self.names().collect();
        let is_small = all.len() <= names;
        let mut kept = Kept::new(self, is_small);
        if !is_small {
            kept.keep(0);
            let drawn = rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(seed), all.len(), names);
            drawn.into_iter().for_each(|at| kept.keep(all[at]));
            kept.pending.extend(queries.iter().flat_map(|queries| queries.names()).map(Vec::from));
            kept.settle();
        }
        let nodes = (0..self.node_count()).filter(|&index| kept.nodes[index]);
        let written = self.write_nodes(nodes, path, "the sample")?;
        let sampled_names = all.iter().filter(|&&index| kept.nodes[index]).count();
        Ok(Sampled {
            names: all.len() as u64,
            sampled_names: sampled_names as u64,
            records: self.totals.records,
            sampled_records: written.records,
            bytes: written.bytes,
            whole: sampled_names == all.len(),
        })
    }
}

struct Kept<'z> {
    zone: &'z Zone,
    nodes: Vec<bool>,
    /// Names that must get the answer that the whole zone gives.
    pending: Vec<Vec<u8>>,
    empty_non_terminals: HashSet<Vec<u8>>,
}

impl<'z> Kept<'z> {
    fn new(zone: &'z Zone, keeps_all: bool) -> Self {
        let (pending, empty_non_terminals) = Default::default();
        Self { zone, nodes: vec![keeps_all; zone.node_count()], pending, empty_non_terminals }
    }

    fn keep(&mut self, index: usize) {
        if std::mem::replace(&mut self.nodes[index], true) {
            return;
        }
        let node = self.zone.node(index);
        let targets = node.records.iter().filter_map(|record| match record.rtype {
            Rtype::CNAME => Some(record.rdata),
            _ => record.host(),
        });
        self.pending
            .extend(targets.filter(|target| name::is_within(target, self.zone.apex())).map(Vec::from));
    }

    fn settle(&mut self) {
        while let Some(name) = self.pending.pop() {
            // DNAMEs can go round in a circle.
            std::iter::successors(Some(name), |name| self.walk(name)).take(MAX_ALIASES).for_each(drop);
        }
    }

    /// Keeps what lies on the way from the apex to a name, so glue comes with the delegation above it. Returns the
    /// name that a DNAME turns it into, if that is in the zone.
    fn walk(&mut self, target: &[u8]) -> Option<Vec<u8>> {
        let (zone, mut encloser) = (self.zone, self.zone.apex());
        while encloser != target {
            let node = zone.find(encloser).filter(|node| node.standing == Standing::Authoritative);
            if let Some([dname]) = node.as_ref().map(|node| node.records_of(Rtype::DNAME)) {
                let alias = [&target[..target.len() - encloser.len()], dname.rdata].concat();
                return (alias.len() <= name::MAX_BYTES && name::is_within(&alias, zone.apex()))
                    .then_some(alias);
            }
            let child = name::step_toward(target, encloser);
            if !self.keep_name(child) {
                self.keep_name(&name::wildcard(encloser));
                break;
            }
            encloser = child;
        }
        None
    }

    /// Whether the name exists.
    fn keep_name(&mut self, owner: &[u8]) -> bool {
        let zone = self.zone;
        let first = match zone.position(owner) {
            Ok(index) => {
                self.keep(index);
                return true;
            }
            Err(next) => next,
        };
        let mut below = (first..zone.node_count()).take_while(|&at| name::is_within(zone.owner(at), owner));
        let exists = below.clone().next().is_some();
        if exists && self.empty_non_terminals.insert(owner.into()) {
            // Under opt-out, an empty non-terminal has an NSEC3 record only if a name below it has.
            let is_signed =
                |&at: &usize| matches!(zone.standing(at), Standing::Authoritative | Standing::SecureCut);
            self.pending.push(zone.owner(below.find(is_signed).unwrap_or(first)).into());
        }
        exists
    }
}
