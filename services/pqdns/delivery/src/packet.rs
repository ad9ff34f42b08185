//! A message beside its bytes, so that what needs no change is passed on exactly.

use bytes::Bytes;
use pqdns_wire::{HEADER_BYTES, Message, Record, WireError};

#[derive(Debug, Clone)]
pub(crate) struct Packet {
    pub bytes: Bytes,
    pub message: Message,
}

impl Packet {
    pub fn parse(bytes: Bytes) -> Result<Self, WireError> {
        Ok(Self { message: Message::parse(&bytes)?, bytes })
    }

    pub fn encode(message: Message, compress: bool) -> Result<Self, WireError> {
        Ok(Self { bytes: message.encode(compress)?.into(), message })
    }

    pub fn is_compressed(&self) -> bool {
        self.bytes.len() < uncompressed_len(&self.message)
    }
}

pub(crate) fn uncompressed_len(message: &Message) -> usize {
    let question = message.question.as_ref().map_or(0, |question| question.name.len() + 4);
    HEADER_BYTES + question + message.records().map(Record::wire_len).sum::<usize>()
}

/// An upper bound on the memory that a parsed message holds.
pub(crate) fn weight(message: &Message) -> usize {
    512 + 2 * uncompressed_len(message) + 256 * message.records().count()
}

/// The largest `build(n)`, for n up to `available`, that fits `limit`; each unit of n must add one byte.
/// Returns n and the encoded message.
pub(crate) fn fill(
    limit: usize,
    compress: bool,
    available: usize,
    build: impl Fn(usize) -> Message,
) -> Option<(usize, Bytes)> {
    let mut count = limit.checked_sub(build(0).encode(compress).ok()?.len())?.min(available);
    loop {
        // Data can push a name beyond a pointer's reach (16 kB), so that later names take more room.
        let length = match build(count).encode(compress) {
            Ok(bytes) if bytes.len() <= limit => return Some((count, bytes.into())),
            Ok(bytes) => bytes.len(),
            Err(WireError::TooLarge(length)) => length,
            Err(_) => return None,
        };
        count = count.saturating_sub(length - limit);
    }
}
