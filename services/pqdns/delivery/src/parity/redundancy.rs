//! How many shards to ask for. All of it is the requester's own choice, and no part of the format.

use std::collections::{HashMap, VecDeque};

use pqdns_wire::Rtype;

use super::code;

/// The share of exchanges that may be left to wait for a timer.
const INCOMPLETE: f64 = 0.003;
/// A new path is taken to lose 1% of its requests or their replies, with the weight of 50 requests.
const PRIOR_LOST: f64 = 0.5;
const PRIOR_REQUESTS: f64 = 50.0;
/// A request's weight falls to 1/e after so many more.
const MEMORY_REQUESTS: f64 = 1000.0;
const RECENT_ANSWERS: usize = 16;
/// Kinds of answer remembered per server. Beyond it, learning starts afresh.
const MAX_REMEMBERED: usize = 4096;

/// Of requests that were due a reply.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub requests: f64,
    pub lost: f64,
}

impl Tally {
    pub fn followed_by(self, later: Self) -> Self {
        let weight = (-later.requests / MEMORY_REQUESTS).exp();
        Self { requests: self.requests * weight + later.requests, lost: self.lost * weight + later.lost }
    }

    /// The fewest requests of which `needed` are answered often enough, if losses are independent.
    pub fn requests_for(self, needed: usize) -> usize {
        let loss = (self.lost + PRIOR_LOST) / (self.requests + PRIOR_REQUESTS);
        // The chance that the last shard needed comes with request `count`, and that it has come by then.
        let (mut exactly, mut complete) = ((1.0 - loss).powi(needed as i32), 0.0);
        for count in needed..code::total(needed) {
            complete += exactly;
            if complete >= 1.0 - INCOMPLETE {
                return count;
            }
            exactly *= loss * count as f64 / (count + 1 - needed) as f64;
        }
        code::total(needed)
    }
}

/// How many shards a server's last answers needed, by their zone's algorithms and the query's type.
#[derive(Default)]
pub(super) struct Sizes(HashMap<(Vec<u8>, Rtype), VecDeque<usize>>);

impl Sizes {
    /// Too high a guess costs a few requests, and too low a one costs a round trip.
    pub fn largest(&self, algorithms: &[u8], rtype: Rtype) -> Option<usize> {
        self.0.get(&(algorithms.to_vec(), rtype))?.iter().copied().max()
    }

    pub fn learn(&mut self, algorithms: &[u8], rtype: Rtype, needed: usize) {
        if self.0.len() >= MAX_REMEMBERED {
            self.0.clear();
        }
        let recent = self.0.entry((algorithms.to_vec(), rtype)).or_default();
        recent.push_front(needed);
        recent.truncate(RECENT_ANSWERS);
    }
}
