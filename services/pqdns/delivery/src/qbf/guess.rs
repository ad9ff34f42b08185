//! How many requests `qbf-1rtt` sends before it has seen anything.

use crate::asking::forecast::{self, RECORD_BYTES};
use crate::asking::{Context, recent};
use crate::packet::uncompressed_len;

/// Before any answer of its kind, what the least one would take.
pub(super) fn requests(cx: &mut Context) -> usize {
    if let Some(count) = recent::largest(cx) {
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
