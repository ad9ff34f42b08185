//! The distribution of some answers' sizes.

use std::collections::BTreeMap;

use pqdns_wire::MAX_MESSAGE_BYTES;
use serde::Serialize;

/// DNS Flag Day's UDP size, RFC 9715's, and EDNS's traditional one.
pub const UDP_SIZES: [usize; 3] = [1232, 1400, 4096];
/// Other names, or a cookie, easily change an answer by this much.
const NEAR_BYTES: usize = 32;

pub(super) struct Answer {
    pub bytes: usize,
    pub rrsigs: usize,
    pub proofs: usize,
    pub limit: Option<u16>,
    /// How often it is given.
    pub count: u64,
}

#[derive(Debug, Serialize)]
pub struct Spread {
    count: u64,
    sampled: bool,
    min: usize,
    p50: usize,
    p95: usize,
    p99: usize,
    max: usize,
    mean: f64,
    max_rrsigs: usize,
    max_denial_records: usize,
    /// The share that is larger than each limit, and than any message.
    over: BTreeMap<usize, f64>,
    /// The same, if every answer were `NEAR_BYTES` shorter, and if it were that much longer.
    near: BTreeMap<usize, [f64; 2]>,
    /// Of the answers whose queries say what they can take, the share that is larger.
    over_offered: Option<f64>,
    near_offered: Option<[f64; 2]>,
    histogram: Vec<(usize, u64)>,
}

impl Spread {
    /// Percentiles are by nearest rank.
    pub(super) fn of(answers: impl Iterator<Item = Answer>, sampled: bool) -> Option<Self> {
        let (mut counts, mut max_rrsigs, mut max_denial_records) = (BTreeMap::new(), 0, 0);
        let (mut with_limit, mut over_limit) = (0, [0; 3]);
        for answer in answers {
            if let Some(limit) = answer.limit {
                with_limit += answer.count;
                let sizes =
                    [answer.bytes.saturating_sub(NEAR_BYTES), answer.bytes, answer.bytes + NEAR_BYTES];
                for (over, bytes) in over_limit.iter_mut().zip(sizes) {
                    *over += if bytes > limit.into() { answer.count } else { 0 };
                }
            }
            *counts.entry(answer.bytes).or_insert(0) += answer.count;
            max_rrsigs = answer.rrsigs.max(max_rrsigs);
            max_denial_records = answer.proofs.max(max_denial_records);
        }
        let count: u64 = counts.values().sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            counts.iter().find_map(|(&bytes, own)| {
                seen += own;
                (100 * seen >= percent * count).then_some(bytes)
            })
        };
        let share_over =
            |limit: usize| counts.range(limit + 1..).map(|(_, own)| own).sum::<u64>() as f64 / count as f64;
        let offered = (with_limit > 0).then(|| over_limit.map(|over| over as f64 / with_limit as f64));
        Some(Self {
            count,
            sampled,
            min: percentile(0)?,
            p50: percentile(50)?,
            p95: percentile(95)?,
            p99: percentile(99)?,
            max: percentile(100)?,
            mean: counts.iter().map(|(&bytes, &own)| bytes as f64 * own as f64).sum::<f64>() / count as f64,
            max_rrsigs,
            max_denial_records,
            over: UDP_SIZES
                .into_iter()
                .chain([MAX_MESSAGE_BYTES])
                .map(|limit| (limit, share_over(limit)))
                .collect(),
            near: UDP_SIZES
                .map(|limit| (limit, [limit + NEAR_BYTES, limit - NEAR_BYTES].map(share_over)))
                .into(),
            over_offered: offered.map(|[_, share, _]| share),
            near_offered: offered.map(|[shorter, _, longer]| [shorter, longer]),
            histogram: counts.into_iter().collect(),
        })
    }
}
