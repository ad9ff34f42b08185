use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bytes::Bytes;

use super::code::{self, MAX_NEEDED};
use super::format::{HEAD_BYTES, Outline, Shard, Want};
use super::redundancy::Tally;
use crate::asking::{Context, FIRST, Outcome, Requester, Step, forecast, recent, truncation_reason};
use crate::cookie;
use crate::packet::{Packet, uncompressed_len};

/// What is known of a server and the path to it.
#[derive(Default)]
struct Known {
    loss: Rc<Cell<Tally>>,
    /// Its last large answer came as a bare TC, so it gets one request until it sends a shard.
    sent_no_shards: bool,
}

/// A request's key is `FIRST` plus its shard's index. What it has seen of loss is added to the path's when it is dropped.
pub(crate) struct Collector {
    /// None if another delivery sent the query, or the query has no OPT.
    path: Option<Rc<Cell<Tally>>>,
    /// The path's when the exchange began, and this exchange's own.
    before: Tally,
    seen: Tally,
    asked: usize,
    outline: Option<Outline>,
    held: BTreeMap<usize, Bytes>,
    /// The indexes that were still unanswered when the answer was whole.
    spares: BTreeSet<usize>,
}

impl Collector {
    pub fn new() -> Self {
        code::prepare_decoder();
        Self {
            path: None,
            before: Tally::default(),
            seen: Tally::default(),
            asked: 0,
            outline: None,
            held: BTreeMap::new(),
            spares: BTreeSet::new(),
        }
    }

    /// Asks for what an answer of up to so many shards takes, but for no more than `most` in all.
    fn ask(&mut self, up_to: usize, most: usize, cx: &mut Context) {
        for needed in 1..=up_to {
            while self.asked < self.before.requests_for(needed).min(most) {
                let want = Want { index: self.asked as u8, least_needed: needed as u8 };
                let label = format!("request for shard {}", self.asked);
                cx.flight.ask(FIRST + self.asked, label, vec![want.added_to(cx.query)]);
                self.asked += 1;
            }
        }
    }

    /// The reply to a request that was lost so often before.
    fn count(&mut self, timeouts: u32) {
        self.seen.requests += f64::from(timeouts + 1);
        self.seen.lost += f64::from(timeouts);
    }

    fn note_whole(&mut self, needed: usize, cx: &mut Context) {
        let due = 0..self.before.requests_for(needed);
        self.spares = due.filter(|index| cx.flight.awaits(FIRST + index)).collect();
        recent::learn(cx, needed);
    }

    fn on_plain_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        let timeouts = cx.flight.timeouts_of(FIRST);
        let Some(step) = cx.unless_truncated(reply) else {
            cx.peer.state::<Known>().sent_no_shards |= self.path.is_some();
            return Step::Fallback(truncation_reason(&reply.message, "the server sent TC and no shards"));
        };
        if matches!(step, Step::Done(_)) && self.path.is_some() {
            self.count(timeouts);
            self.note_whole(1, cx);
        }
        step
    }

    fn rebuilt(&self, outline: Outline) -> Option<Packet> {
        let mut answer = code::rebuild(&self.held, outline.needed.into())?;
        answer.truncate(outline.length.into());
        Outline::of(&answer, outline.needed).filter(|found| *found == outline)?;
        Packet::parse(answer.into()).ok()
    }
}

/// Before any answer of its kind, what the least one would need.
fn guess(cx: &mut Context) -> usize {
    recent::largest(cx).unwrap_or_else(|| {
        let bare = uncompressed_len(cx.query) + cookie::MAX_OPTION_BYTES;
        let room = cx.limit.saturating_sub(bare + HEAD_BYTES).max(1);
        forecast::least_answer_bytes(cx).div_ceil(room).clamp(1, MAX_NEEDED)
    })
}

impl Requester for Collector {
    fn start(&mut self, cx: &mut Context) -> Step {
        if !cx.cookies {
            cx.ask_first();
            return Step::Wait;
        }
        let up_to = guess(cx);
        let known = cx.peer.state::<Known>();
        (self.before, self.path) = (known.loss.get(), Some(known.loss.clone()));
        let most = if known.sent_no_shards { 1 } else { usize::MAX };
        self.ask(up_to, most, cx);
        Step::Wait
    }

    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        let Shard { index, outline, data } = match Shard::read(&reply.message) {
            Ok(None) => return self.on_plain_reply(reply, cx),
            _ if reply.message.question.as_ref() != Some(cx.question) => return Step::Ignore,
            Err(fault) => return Step::Fallback(fault.into()),
            Ok(Some(shard)) => shard,
        };
        let (index, needed) = (usize::from(index), usize::from(outline.needed));
        if !cx.flight.awaits(FIRST + index) {
            return Step::Ignore;
        }
        self.count(cx.flight.timeouts_of(FIRST + index));
        cx.answered(FIRST + index);
        match self.outline.replace(outline) {
            Some(earlier) if earlier != outline => {
                return Step::Fallback("the shards belong to different answers".into());
            }
            Some(_) => {}
            None => {
                cx.peer.state::<Known>().sent_no_shards = false;
                cx.flight.cancel_from(FIRST + self.before.requests_for(needed));
                self.asked = self.asked.max(index + 1);
                self.ask(needed, usize::MAX, cx);
            }
        }
        self.held.insert(index, data);
        if self.held.len() < needed {
            return Step::Wait;
        }
        self.note_whole(needed, cx);
        match self.rebuilt(outline) {
            Some(answer) => Step::Done(Outcome::new(answer, true)),
            None => Step::Fallback("the shards do not make the answer that they describe".into()),
        }
    }

    fn awaits_spares(&self) -> bool {
        !self.spares.is_empty()
    }

    fn on_spare(&mut self, reply: &Packet) {
        let is_due = match Shard::read(&reply.message) {
            Ok(Some(shard)) => self.spares.remove(&shard.index.into()),
            Ok(None) => self.outline.is_none() && self.spares.pop_last().is_some(),
            Err(_) => false,
        };
        if is_due {
            self.count(0);
        }
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        let missing = self.spares.len() as f64;
        let seen = Tally { requests: self.seen.requests + missing, lost: self.seen.lost + missing };
        if let Some(path) = &self.path {
            path.set(path.get().followed_by(seen));
        }
    }
}
