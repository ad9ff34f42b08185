//! How many datagrams a server's last answers took, for the deliveries that ask for all of an answer at once.

use std::collections::{HashMap, VecDeque};

use pqdns_wire::Rtype;

use super::{Context, forecast};

const RECENT_ANSWERS: usize = 16;
/// Kinds of answer remembered per server. Beyond it, learning starts afresh.
const MAX_REMEMBERED: usize = 4096;

/// The zone's algorithms, the query's type, and whether a signature in ladder mode will be full.
type Kind = (Vec<u8>, Rtype, bool);

#[derive(Default)]
struct Counts(HashMap<Kind, VecDeque<usize>>);

fn kind(cx: &Context) -> Kind {
    (cx.zone.algorithms.to_vec(), cx.question.rtype, forecast::has_full_signature(cx))
}

/// Too high a guess costs a few requests, and too low a one costs a round trip.
pub(crate) fn largest(cx: &mut Context) -> Option<usize> {
    let kind = kind(cx);
    cx.peer.state::<Counts>().0.get(&kind)?.iter().copied().max()
}

pub(crate) fn learn(cx: &mut Context, datagrams: usize) {
    let kind = kind(cx);
    let counts = &mut cx.peer.state::<Counts>().0;
    if counts.len() >= MAX_REMEMBERED {
        counts.clear();
    }
    let recent = counts.entry(kind).or_default();
    recent.push_front(datagrams);
    recent.truncate(RECENT_ANSWERS);
}
