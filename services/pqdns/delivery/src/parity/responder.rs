use std::sync::{Arc, Mutex};

use bytes::Bytes;
use pqdns_wire::{Message, Rcode};

use super::code::{self, MAX_NEEDED};
use super::format::{HEAD_BYTES, Outline, Shard, Want};
use crate::packet::{Packet, uncompressed_len};
use crate::serving::{Reading, Request, Responder, Response, Snapshot};

/// Every request is a follow-up, so each needs a valid cookie and any may be the first to arrive.
pub(crate) struct Sharder {
    spares: Arc<Mutex<Spares>>,
}

impl Sharder {
    pub fn new() -> Self {
        code::prepare_encoder();
        Self { spares: Arc::default() }
    }
}

impl Responder for Sharder {
    fn read(&self, request: &Message) -> Reading {
        match Want::read(request) {
            Some(_) => Reading::FollowUp(Some(Want::default().added_to(request))),
            None => Reading::First,
        }
    }

    fn deliver(&self, first: &Request, answer: &Packet) -> Response {
        Response::whole(first, answer).unwrap_or_else(|| {
            if Want::read(&first.message).is_none() {
                return Response::Truncate(None);
            }
            match Shards::new(first, answer, self.spares.clone()) {
                Some(shards) => Response::Snapshot(Box::new(shards)),
                None => Response::Truncate(Some("the answer needs more shards than are allowed")),
            }
        })
    }

    fn without_snapshot(&self, follow_up: &Request, to_first: &Bytes, _: Bytes) -> Option<Bytes> {
        Want::read(&follow_up.message).filter(|want| want.applies_to(1)).map(|_| to_first.clone())
    }
}

/// Those of the answer that last needed one. They would more than double each snapshot, and the requests for them
/// come back to back.
#[derive(Default)]
struct Spares {
    originals: Vec<Bytes>,
    shards: Vec<Bytes>,
}

impl Spares {
    fn get(&mut self, originals: &[Bytes], spare: usize) -> Option<Bytes> {
        if self.originals != originals {
            *self = Self { originals: originals.to_vec(), shards: code::spares(originals)? };
        }
        self.shards.get(spare).cloned()
    }
}

struct Shards {
    outline: Outline,
    originals: Vec<Bytes>,
    spares: Arc<Mutex<Spares>>,
    /// The reply to a query that came with a ciphertext, and so is no follow-up.
    first: Bytes,
}

impl Shards {
    fn new(first: &Request, answer: &Packet, spares: Arc<Mutex<Spares>>) -> Option<Self> {
        let room = first.limit.checked_sub(uncompressed_len(&first.reply(Rcode::NOERROR)) + HEAD_BYTES)? & !1;
        let needed =
            (room > 0).then(|| answer.bytes.len().div_ceil(room)).filter(|&count| count <= MAX_NEEDED)?;
        let outline = Outline::of(&answer.bytes, needed as u8)?;
        let originals = code::originals(&answer.bytes, needed);
        let first = reply(first, Shard { index: 0, outline, data: originals[0].clone() })?;
        Some(Self { outline, originals, spares, first })
    }
}

fn reply(request: &Request, shard: Shard) -> Option<Bytes> {
    let bytes = shard.added_to(request.truncated(Rcode::NOERROR)).encode(false).ok()?;
    (bytes.len() <= request.limit).then(|| bytes.into())
}

impl Snapshot for Shards {
    fn weight(&self) -> usize {
        self.originals.len() * (self.originals[0].len() + size_of::<Bytes>()) + self.first.len()
    }

    fn first(&self) -> Bytes {
        self.first.clone()
    }

    fn is_void(&self, request: &Request) -> bool {
        Want::read(&request.message).is_some_and(|want| !want.applies_to(self.originals.len()))
    }

    fn follow_up(&self, request: &Request) -> Option<Bytes> {
        let Want { index, .. } = Want::read(&request.message)?;
        let data = match usize::from(index).checked_sub(self.originals.len()) {
            Some(spare) => self.spares.lock().ok()?.get(&self.originals, spare)?,
            None => self.originals[usize::from(index)].clone(),
        };
        reply(request, Shard { index, outline: self.outline, data })
    }
}
