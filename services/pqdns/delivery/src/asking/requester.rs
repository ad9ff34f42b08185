//! What a delivery's asking side implements.

use std::time::Instant;

use pqdns_channel::{MacKey, ZoneFacts};
use pqdns_wire::{Message, Question, Rcode};

use super::Peer;
use super::flight::Flight;
use crate::packet::Packet;
use crate::{Delivery, Settings};

/// The key of an exchange's first request. Further requests count up from it.
pub(crate) const FIRST: usize = 1;

/// The asking side of one exchange. Timers, retransmission, cookies and TCP are done for it.
pub(crate) trait Requester {
    fn start(&mut self, cx: &mut Context) -> Step {
        cx.ask_first();
        Step::Wait
    }

    /// A well-formed response with the exchange's ID and cookie. It may be a duplicate, or stray.
    ///
    /// A second delivery is handed the reply to a query that another sent, so this must work without `start`.
    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step;

    /// What to send if the exchange leaves UDP.
    fn stream_query(&self, query: &Message) -> Message {
        query.clone()
    }

    fn on_stream_answer(&mut self, outcome: Outcome, _: &mut Context) -> Step {
        Step::Done(outcome)
    }

    /// The connection failed, or stayed silent. `None` leaves that to the rules for TCP.
    fn on_stream_failure(&mut self, _reason: &str, _timed_out: bool, _: &mut Context) -> Option<Step> {
        None
    }

    /// Whether replies are still due after the answer, from which it learns of the path.
    fn awaits_spares(&self) -> bool {
        false
    }

    fn on_spare(&mut self, _reply: &Packet) {}
}

pub(crate) enum Step {
    Wait,
    /// The reply is not one that was asked for.
    Ignore,
    Done(Outcome),
    /// Go to the transport of the delivery's row, as its own mechanism.
    Stream {
        reuse: bool,
    },
    /// The delivery cannot work, for this reason.
    Fallback(String),
    /// Begin again, under a new ID, with another delivery. With a reason, that counts as a fallback.
    Restart(&'static Delivery, Option<String>),
}

pub(crate) struct Outcome {
    pub answer: Packet,
    /// Whether the delivery's own mechanism carried it.
    pub used: bool,
    pub fallback: Option<String>,
    pub mac_key: Option<MacKey>,
}

impl Outcome {
    pub fn new(answer: Packet, used: bool) -> Self {
        Self { answer, used, fallback: None, mac_key: None }
    }
}

impl Step {
    /// Hands on a message that was put together from fragments.
    pub fn assembled(mut message: Message, compress: bool) -> Self {
        message.header.set_tc(false);
        match Packet::encode(message, compress) {
            Ok(answer) => Self::Done(Outcome::new(answer, true)),
            Err(cause) => Self::Fallback(format!("the fragments make no message: {cause}")),
        }
    }
}

pub(crate) struct Context<'a> {
    /// With the exchange's ID and EDNS size.
    pub query: &'a Message,
    pub question: &'a Question,
    pub zone: &'a ZoneFacts,
    pub settings: &'a Settings,
    /// The EDNS size that is offered: no reply may be larger.
    pub limit: usize,
    /// Whether requests carry a cookie: the setting or the delivery wants one, and the query has OPT.
    pub cookies: bool,
    pub peer: &'a mut Peer,
    pub flight: &'a mut Flight,
    pub now: Instant,
}

impl Context<'_> {
    pub fn ask_first(&mut self) {
        self.flight.ask(FIRST, "query".into(), vec![self.query.clone()]);
    }

    pub fn answered(&mut self, key: usize) {
        self.flight.answered(
            key,
            self.peer.timers.of(self.settings.timers, &self.zone.name, self.now),
            self.now,
        );
    }

    /// One of several datagrams that answer a request has come.
    pub fn answered_in_part(&mut self, key: usize, part: &str) {
        let timer = self.peer.timers.of(self.settings.timers, &self.zone.name, self.now);
        self.flight.answered_in_part(key, part, timer, self.now);
    }

    /// Takes the reply to the first query. `None` if that is what this is and it has TC set; otherwise the step
    /// that any delivery would take.
    pub fn unless_truncated(&mut self, reply: &Packet) -> Option<Step> {
        let Message { header, question, .. } = &reply.message;
        let is_bare_error = question.is_none() && header.rcode() != Rcode::NOERROR;
        if !self.flight.awaits(FIRST) || !(is_bare_error || question.as_ref() == Some(self.question)) {
            return Some(Step::Ignore);
        }
        self.answered(FIRST);
        if is_bare_error {
            return Some(Step::Fallback(format!("the server answered {} with no question", header.rcode())));
        }
        (!header.tc()).then(|| Step::Done(Outcome::new(reply.clone(), false)))
    }
}

/// Why a truncated reply holds no fragments: the responder's own words, if it gave any.
pub(crate) fn truncation_reason(reply: &Message, otherwise: &str) -> String {
    match reply.edns().ok().flatten().and_then(|edns| edns.extended_error()) {
        Some((_, text)) if !text.is_empty() => text.chars().filter(|c| !c.is_control()).take(100).collect(),
        _ => otherwise.into(),
    }
}
