//! How many requests `qbf-1rtt` sends before it has seen anything.

use std::collections::HashMap;

use bytes::Bytes;
use pqdns_wire::Rtype;

use crate::asking::Context;
use crate::asking::forecast::{self, RECORD_BYTES};
use crate::packet::uncompressed_len;

/// Zones and types remembered per server. Beyond it, learning starts afresh.
const MAX_REMEMBERED: usize = 16_384;

/// How many requests a server's last answer took, by zone and query type.
#[derive(Default)]
struct Counts(HashMap<(Bytes, Rtype), usize>);

/// What the last answer of this type from the zone took. Before there is one, what the least answer would take.
pub(super) fn requests(cx: &mut Context) -> usize {
    if let Some(&count) = cx.peer.state::<Counts>().0.get(&(cx.zone.name.clone(), cx.question.rtype)) {
        return count;
    }
    let fields = forecast::fields(cx);
    match cx.limit.checked_sub(uncompressed_len(cx.query) + RECORD_BYTES * fields.len()) {
        // It takes one more request to find the end of a full signature.
        Some(room @ 1..) => {
            fields.iter().sum::<usize>().div_ceil(room) + usize::from(forecast::has_full_signature(cx))
        }
        _ => 1,
    }
}

pub(super) fn learn(cx: &mut Context, requests: usize) {
    let counts = &mut cx.peer.state::<Counts>().0;
    if counts.len() >= MAX_REMEMBERED {
        counts.clear();
    }
    counts.insert((cx.zone.name.clone(), cx.question.rtype), requests);
}
