use bytes::Bytes;
use pqdns_wire::{MAX_MESSAGE_BYTES, Message};

use super::assembly::Assembly;
use super::format::{self, MAX_REQUESTS, NAME_TOO_LONG};
use super::guess;
use crate::asking::{Context, FIRST, Requester, Step, recent, truncation_reason};
use crate::packet::Packet;

#[derive(PartialEq, Eq)]
pub(crate) enum Pace {
    Sequential,
    AfterFirst,
    Guessing,
}

/// A request's key is its fragment's number.
pub(crate) struct Assembler {
    pace: Pace,
    /// The highest fragment asked for.
    asked: usize,
    /// Replies that overtook fragment 1, without which they cannot be judged.
    early: Vec<(usize, Bytes)>,
    assembly: Option<Assembly>,
}

impl Assembler {
    pub fn new(pace: Pace) -> Self {
        Self { pace, asked: FIRST, early: Vec::new(), assembly: None }
    }

    /// False if the name has no room for the prefix.
    fn ask(number: usize, cx: &mut Context) -> bool {
        let Some(question) = format::fragment_question(cx.question, number) else { return false };
        let request = Message { question: Some(question), ..cx.query.clone() };
        cx.flight.ask(number, format!("request for fragment {number}"), vec![request]);
        true
    }

    fn ask_up_to(&mut self, last: usize, cx: &mut Context) {
        while self.asked < last.min(MAX_REQUESTS) && Self::ask(self.asked + 1, cx) {
            self.asked += 1;
        }
    }

    fn on_first(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        if let Some(step) = cx.unless_truncated(reply) {
            if matches!(step, Step::Done(_)) {
                self.learn(1, cx);
            }
            return step;
        }
        let Some(assembly) = Assembly::new(reply, &cx.settings.catalogue) else {
            self.learn(1, cx);
            return Step::Fallback(truncation_reason(
                &reply.message,
                "the truncated answer is no QBF fragment",
            ));
        };
        let assembly = self.assembly.insert(assembly);
        // Fragment 1 is filled, so its size is the responder's limit, which may be below ours.
        let expected = assembly.expected_requests(reply.bytes.len());
        for (number, bytes) in std::mem::take(&mut self.early) {
            if !Message::parse(&bytes).is_ok_and(|early| assembly.accept(number, &early)) {
                Self::ask(number, cx);
            }
        }
        if self.pace == Pace::Sequential {
            cx.flight.window = 1;
        }
        self.ask_up_to(expected, cx);
        self.progress(cx)
    }

    fn on_later(&mut self, number: usize, reply: &Packet, cx: &mut Context) -> Step {
        let Some(assembly) = &mut self.assembly else {
            if self.early.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() + reply.bytes.len()
                > MAX_MESSAGE_BYTES
            {
                return Step::Ignore;
            }
            cx.answered(number);
            self.early.push((number, reply.bytes.clone()));
            return Step::Wait;
        };
        if assembly.accept(number, &reply.message) {
            cx.answered(number);
            return self.progress(cx);
        }
        if assembly.is_certain {
            return Step::Ignore;
        }
        // Nothing has shown that the server does QBF, and it has just treated the prefix as part of a name.
        self.learn(1, cx);
        Step::Fallback("the server answers a request for a fragment as an ordinary query".into())
    }

    fn progress(&mut self, cx: &mut Context) -> Step {
        let Some(assembly) = &self.assembly else { return Step::Wait };
        match assembly.whole() {
            Err(reason) => return Step::Fallback(reason.into()),
            Ok(Some((answer, requests))) => {
                self.learn(requests, cx);
                return Step::assembled(answer, assembly.compress);
            }
            Ok(None) => {}
        }
        match assembly.past_end {
            Some(end) => cx.flight.cancel_from(end),
            None if cx.flight.is_idle() => self.ask_up_to(2 * self.asked, cx),
            None => {}
        }
        match (cx.flight.is_idle(), self.asked) {
            (false, _) => Step::Wait,
            (true, MAX_REQUESTS) => Step::Fallback("the fragments do not end".into()),
            (true, _) => Step::Fallback(NAME_TOO_LONG.into()),
        }
    }

    fn learn(&self, requests: usize, cx: &mut Context) {
        if self.pace == Pace::Guessing {
            recent::learn(cx, requests);
        }
    }
}

impl Requester for Assembler {
    fn start(&mut self, cx: &mut Context) -> Step {
        if format::read_fragment_question(cx.question).is_some() {
            return Step::Fallback("the name itself starts with QBF's prefix".into());
        }
        cx.ask_first();
        // A follow-up without the server's cookie would only be refused.
        if self.pace == Pace::Guessing && (!cx.cookies || cx.peer.has_server_cookie()) {
            self.ask_up_to(guess::requests(cx), cx);
        }
        Step::Wait
    }

    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        match reply.message.question.as_ref().and_then(format::read_fragment_question) {
            Some((number, question)) if question == *cx.question && cx.flight.awaits(number) => {
                self.on_later(number, reply, cx)
            }
            _ => self.on_first(reply, cx),
        }
    }
}
