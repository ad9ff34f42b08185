//! Tells a new query from one that only asks again.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, SocketAddr};

use pqdns_wire::{Header, Question, Rcode};

use super::queries::Flow;

/// A query may repeat one from this long before.
const REPEAT_US: u128 = 10_000_000;
/// The four bits of BADCOOKIE that are in the header. No other reply to a query has them.
const BAD_COOKIE: Rcode = Rcode::YXRRSET;

const COPIES: &str = "copies and retransmissions";
const TCP_RETRIES: &str = "retries over TCP";
const COOKIE_RETRIES: &str = "retries after BADCOOKIE";

/// The destination is no part of it, as a host may translate that between two of its interfaces.
type Transaction = (SocketAddr, bool, u16, Question);

#[derive(Default)]
pub(super) struct Repeats {
    /// When each was first seen, and its number.
    seen: HashMap<Transaction, (i128, usize)>,
    /// The times of a client's queries over UDP that no whole answer and no retry has followed, by number.
    unanswered: HashMap<(IpAddr, Question), BTreeMap<usize, i128>>,
    /// Those of them that were answered with BADCOOKIE.
    refused: HashMap<(IpAddr, Question), BTreeMap<usize, i128>>,
    count: usize,
}

impl Repeats {
    /// What kind of repeat the query is, if it is one.
    pub fn on_query(
        &mut self,
        flow: Flow,
        id: u16,
        question: &Question,
        at_us: i128,
    ) -> Option<&'static str> {
        let is_recent = |then: i128| at_us.abs_diff(then) <= REPEAT_US;
        let transaction = (flow.from, flow.tcp, id, question.clone());
        if self.seen.get(&transaction).is_some_and(|&(then, _)| is_recent(then)) {
            return Some(COPIES);
        }
        self.count += 1;
        self.seen.insert(transaction, (at_us, self.count));
        let asker = (flow.from.ip(), question.clone());
        let take_one = |waiting: Option<&mut BTreeMap<usize, i128>>| {
            waiting.is_some_and(|times| {
                std::iter::from_fn(|| times.pop_first()).any(|(_, then)| is_recent(then))
            })
        };
        let repeat = take_one(self.refused.get_mut(&asker))
            .then_some(COOKIE_RETRIES)
            .or_else(|| (flow.tcp && take_one(self.unanswered.get_mut(&asker))).then_some(TCP_RETRIES));
        if !flow.tcp {
            self.unanswered.entry(asker).or_default().insert(self.count, at_us);
        }
        repeat
    }

    pub fn on_reply(&mut self, flow: Flow, header: Header, question: Question) -> Option<()> {
        if flow.tcp || header.tc() {
            return None;
        }
        let &(_, number) = self.seen.get(&(flow.to, false, header.id(), question.clone()))?;
        let asker = (flow.to.ip(), question);
        let asked_us = self.unanswered.get_mut(&asker)?.remove(&number)?;
        if header.rcode() == BAD_COOKIE {
            self.refused.entry(asker).or_default().insert(number, asked_us);
        }
        Some(())
    }

    /// How many queries it remembers.
    pub fn remembered(&self) -> usize {
        self.count
    }
}
