//! What became of a load's queries.

use std::collections::BTreeMap;

use pqdns_timing::{MICROSECOND, Nanos, Usage};
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub queries: usize,
    pub answered: usize,
    /// The other queries, by an rcode or another cause.
    pub failed: BTreeMap<String, usize>,
    /// Queries that went over TCP, from the start or after TC.
    pub over_tcp: usize,
    /// Replies over UDP with TC.
    pub truncated: usize,
    /// Of those, the ones whose answer would have fitted, as under response rate limiting.
    pub truncated_needlessly: usize,
    /// Of the DNS messages that came, truncated ones included.
    pub reply_bytes: usize,
    /// The time that each connection was open, added up.
    pub connection_us: i64,
    pub most_connections: usize,
    /// Connections that the server ended while they were held.
    pub closed_by_server: usize,
    /// Replies that this process did not read in time.
    pub kernel_drops: u64,
    /// How far stalls of this process moved the schedule back. Null without a rate.
    pub slipped_us: Option<i64>,
    /// From the first query to the last. The next two cover the same time.
    pub sending_us: i64,
    pub answered_while_sending: usize,
    #[serde(flatten)]
    pub usage: Option<Usage>,
}

impl Tally {
    pub(super) fn end_sending(&mut self, elapsed: Nanos, usage: Usage) {
        self.sending_us = elapsed / MICROSECOND;
        self.answered_while_sending = self.answered;
        self.usage = Some(usage);
    }
}
