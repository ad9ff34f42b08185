//! The SigTag EDNS option, by which a resolver lists the ladders that it holds.

use pqdns_wire::Edns;

use super::Tag;

/// From the range for local use (RFC 6891, 9).
const OPTION: u16 = 65_100;
/// Enough for two algorithms in the middle of a key rollover. Further tags are neither sent nor read.
const MAX_TAGS: usize = 4;

/// Adds nothing if there are no tags.
pub fn add(edns: &mut Edns, tags: &[Tag]) {
    if !tags.is_empty() {
        edns.options.push((OPTION, tags[..tags.len().min(MAX_TAGS)].concat().into()));
    }
}

/// An option of a wrong length lists none.
pub fn read(edns: &Edns) -> &[Tag] {
    match edns.option(OPTION).map(|data| data.as_chunks()) {
        Some((tags, [])) => &tags[..tags.len().min(MAX_TAGS)],
        _ => &[],
    }
}
