//! What a delivery's answering side implements.

use std::time::Duration;

use bytes::Bytes;
use pqdns_wire::{Message, Rcode};

use super::Request;
use crate::packet::Packet;

/// The answering side of a delivery. It keeps no state: fetching, snapshots and cookies are done for it.
pub(crate) trait Responder {
    fn read(&self, _request: &Message) -> Reading {
        Reading::First
    }

    /// If not, a snapshot is found by client and ID alone.
    fn follow_ups_name_the_question(&self) -> bool {
        true
    }

    /// The query that was sent in parts, from one of them and the data of all.
    fn join(&self, part: Message, _data: Bytes) -> Message {
        part
    }

    /// What to ask the name server instead of `query`, over UDP and TCP alike.
    fn amend_query(&self, _query: &Message) -> Option<Message> {
        None
    }

    /// What to deliver instead of the name server's answer, over UDP and TCP alike.
    fn amend_answer(&self, _query: &Message, _answer: &Message) -> Option<Message> {
        None
    }

    /// How the whole answer, which already has the reply's cookie, travels over UDP.
    fn deliver(&self, first: &Request, answer: &Packet) -> Response;

    /// The reply to a follow-up that asks for something that does not exist.
    fn no_such_fragment(&self, follow_up: &Request) -> Bytes {
        follow_up.fit(follow_up.reply(Rcode::FORMERR), None)
    }

    /// What a follow-up gets, if anything, when the answer needs no snapshot or can have none.
    fn without_snapshot(&self, _follow_up: &Request, _to_first: &Bytes, refusal: Bytes) -> Option<Bytes> {
        Some(refusal)
    }
}

pub(crate) enum Reading {
    First,
    /// With the first query, if the format lets it be worked out: such a request may overtake it.
    FollowUp(Option<Message>),
    /// A share of a first query that is too large for one datagram. `index` is below `count`.
    Part {
        index: usize,
        count: usize,
        data: Bytes,
    },
}

pub(crate) enum Response {
    /// All that will ever be sent.
    Datagrams(Vec<Outgoing>),
    /// State that is kept for follow-ups.
    Snapshot(Box<dyn Snapshot>),
    /// A reply with TC and no records. A reason travels as an Extended DNS Error.
    Truncate(Option<&'static str>),
}

impl Response {
    /// The answer itself, if it fits.
    pub fn whole(first: &Request, answer: &Packet) -> Option<Self> {
        (answer.bytes.len() <= first.limit).then(|| Self::Datagrams(vec![answer.bytes.clone().into()]))
    }
}

/// One answer, frozen, from which every fragment of an exchange is served.
pub(crate) trait Snapshot {
    /// The memory that it holds.
    fn weight(&self) -> usize;
    fn first(&self) -> Bytes;
    /// What follows `first` with no request of its own.
    fn unasked(&self) -> &[Bytes] {
        &[]
    }
    /// Whether a follow-up wants no reply, given the answer.
    fn is_void(&self, _request: &Request) -> bool {
        false
    }
    /// `None` if the request asks for something that does not exist.
    fn follow_up(&self, request: &Request) -> Option<Bytes>;
}

#[derive(Debug, Clone)]
pub struct Outgoing {
    pub bytes: Bytes,
    /// How long to hold it back, for a delivery that spaces its datagrams.
    pub delay: Duration,
}

impl From<Bytes> for Outgoing {
    fn from(bytes: Bytes) -> Self {
        Self { bytes, delay: Duration::ZERO }
    }
}
