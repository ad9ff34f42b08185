//! The erasure code. Only the library's low-rate code is used: there, a spare does not depend on how many others exist.

use std::collections::BTreeMap;

use bytes::Bytes;
use reed_solomon_simd::engine::{DefaultEngine, Naive, tables};
use reed_solomon_simd::rate::{LowRateDecoder, LowRateEncoder, RateDecoder, RateEncoder};

/// So that a byte can count all shards.
pub(super) const MAX_NEEDED: usize = 126;

/// How many shards exist of an answer that needs so many.
pub(super) fn total(needed: usize) -> usize {
    2 * needed + 2
}

/// The code's symbols have two bytes.
pub(super) fn shard_bytes(length: usize, needed: usize) -> usize {
    length.div_ceil(needed).next_multiple_of(2)
}

/// The library would build its tables during the first query that needs them.
pub(super) fn prepare_encoder() {
    Naive::new();
}

pub(super) fn prepare_decoder() {
    DefaultEngine::new();
    tables::get_log_walsh();
}

/// The answer's own bytes, with zeros after them.
pub(super) fn originals(answer: &[u8], needed: usize) -> Vec<Bytes> {
    let size = shard_bytes(answer.len(), needed);
    let mut padded = answer.to_vec();
    padded.resize(needed * size, 0);
    let padded = Bytes::from(padded);
    (0..needed).map(|index| padded.slice(index * size..(index + 1) * size)).collect()
}

/// The shards that follow the originals. The plain engine spares each server the 8 MB of the SIMD one's tables.
pub(super) fn spares(originals: &[Bytes]) -> Option<Vec<Bytes>> {
    let (needed, size) = (originals.len(), originals.first()?.len());
    let mut encoder = LowRateEncoder::new(needed, total(needed) - needed, size, Naive::new(), None).ok()?;
    for shard in originals {
        encoder.add_original_shard(shard).ok()?;
    }
    Some(encoder.encode().ok()?.recovery_iter().map(Bytes::copy_from_slice).collect())
}

/// The originals, joined. `held` are by index.
pub(super) fn rebuild(held: &BTreeMap<usize, Bytes>, needed: usize) -> Option<Vec<u8>> {
    let mut originals = Vec::from_iter((0..needed).map(|index| held.get(&index).cloned()));
    if originals.contains(&None) {
        let (spares, size) = (total(needed) - needed, held.values().next()?.len());
        let mut decoder = LowRateDecoder::new(needed, spares, size, DefaultEngine::new(), None).ok()?;
        for (&index, shard) in held {
            match index.checked_sub(needed) {
                Some(spare) => decoder.add_recovery_shard(spare, shard).ok()?,
                None => decoder.add_original_shard(index, shard).ok()?,
            }
        }
        for (index, shard) in decoder.decode().ok()?.restored_original_iter() {
            originals[index] = Some(Bytes::copy_from_slice(shard));
        }
    }
    originals.into_iter().collect::<Option<Vec<_>>>().map(|shards| shards.concat())
}
