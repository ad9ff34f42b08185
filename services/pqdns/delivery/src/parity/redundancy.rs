//! How many shards to ask for. All of it is the requester's own choice, and no part of the format.

use super::code;

/// The share of exchanges that may be left to wait for a timer.
const INCOMPLETE: f64 = 0.003;
/// A new path is taken to lose 1% of its requests or their replies, with the weight of 50 requests.
const PRIOR_LOST: f64 = 0.5;
const PRIOR_REQUESTS: f64 = 50.0;
/// A request's weight falls to 1/e after so many more.
const MEMORY_REQUESTS: f64 = 1000.0;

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
