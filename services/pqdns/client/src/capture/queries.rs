//! Which of a capture's DNS messages are queries, and what the others say about them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::{IpAddr, SocketAddr};

use pqdns_wire::{
    Class, DNS_PORT, Edns, Header, Message, Name, Opcode, QueryOptions, Question, Rcode, ToName,
    asks_for_data, show_name,
};
use serde::Serialize;

use super::repeats::Repeats;
use super::roles::Roles;
use crate::query::head_of;

const BEYOND_LIMIT: &str = "queries beyond the limit";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Flow {
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub tcp: bool,
}

#[derive(Debug, Serialize)]
pub struct CapturedQuery {
    name: String,
    #[serde(rename = "type")]
    rtype: u16,
    /// Since the first query.
    at_us: u64,
    /// The capture holds an NXDOMAIN for the name.
    missing: bool,
    /// `None` if the capture kept too little of the packet to tell.
    options: Option<String>,
    recursive: bool,
    /// A resolver sent it to a name server, and the capture holds that resolver's clients too.
    upstream: bool,
}

pub(super) struct Query {
    at_us: i128,
    pub flow: Flow,
    question: Question,
    pub recursive: bool,
    options: Option<QueryOptions>,
}

#[derive(Default)]
pub(super) struct Finder {
    limit: usize,
    queries: Vec<Query>,
    repeats: Repeats,
    /// The RA bit of each address that replied.
    recursion_available: HashMap<IpAddr, bool>,
    missing: HashSet<Name>,
    left_out: BTreeMap<&'static str, u64>,
}

impl Finder {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// Repeats take memory too.
    fn is_full(&self) -> bool {
        self.queries.len() == self.limit || self.repeats.remembered() == 4 * self.limit
    }

    pub fn on_message(&mut self, flow: Flow, bytes: &[u8], at_us: i128) {
        // A capture may keep only the start of a packet.
        let what = match head_of(bytes)
            .and_then(|(head, answers)| Some((head.header, head.question?, answers)))
        {
            Some((header, question, answers)) if header.qr() => {
                return self.on_reply(flow, header, question, answers);
            }
            _ if flow.to.port() != DNS_PORT => return,
            None => "messages with no whole question",
            Some((header, ..)) if header.opcode() != Opcode::QUERY => "notifications and updates",
            Some((_, question, _)) if question.class != Class::IN => "queries outside class IN",
            Some((_, question, _)) if !asks_for_data(question.rtype) => {
                "transfers and types that no zone holds"
            }
            Some(_) if self.is_full() => BEYOND_LIMIT,
            Some((header, question, _)) => match self.repeats.on_query(flow, header.id(), &question, at_us) {
                Some(repeat) => repeat,
                None => {
                    let (recursive, options) = (header.rd(), options_of(bytes, flow.tcp));
                    return self.queries.push(Query { at_us, flow, question, recursive, options });
                }
            },
        };
        *self.left_out.entry(what).or_default() += 1;
    }

    fn on_reply(&mut self, flow: Flow, header: Header, question: Question, answers: u16) {
        // With an answer, it is an alias's target that is missing.
        if header.rcode() == Rcode::NXDOMAIN && answers == 0 && self.missing.len() < 4 * self.limit {
            self.missing.insert(question.name.clone());
        }
        if !self.is_full() && self.recursion_available.len() < self.limit {
            *self.recursion_available.entry(flow.from.ip()).or_default() |= header.ra();
        }
        self.repeats.on_reply(flow, header, question);
    }

    /// In order of time.
    pub fn finish(mut self, warnings: &mut Vec<String>) -> (Vec<CapturedQuery>, BTreeMap<&'static str, u64>) {
        self.queries.sort_by_key(|query| query.at_us);
        let roles = Roles::of(&self.queries, &self.recursion_available);
        if self.left_out.contains_key(BEYOND_LIMIT) {
            warnings.push(format!("only its first {} queries are read", self.queries.len()));
        }
        if roles.are_unclear() {
            let advice =
                "if it was made at a resolver, capture the replies too, so that its own queries are known";
            warnings.push(format!("some of its addresses are asked with RD, and others without; {advice}"));
        }
        let queries = self.queries.iter().map(|query| CapturedQuery {
            name: show_name(&query.question.name.to_canonical_name()),
            rtype: query.question.rtype.to_int(),
            at_us: (query.at_us - self.queries[0].at_us).try_into().unwrap_or(u64::MAX),
            missing: self.missing.contains(&query.question.name),
            options: query.options.map(|options| options.to_string()),
            recursive: query.recursive,
            upstream: roles.is_upstream(query),
        });
        (queries.collect(), self.left_out)
    }
}

fn options_of(bytes: &[u8], tcp: bool) -> Option<QueryOptions> {
    let edns = Message::parse(bytes).ok()?.edns().ok()?;
    Some(QueryOptions {
        udp_size: edns.as_ref().map(|edns| edns.udp_size),
        dnssec_ok: edns.as_ref().is_some_and(|edns| edns.dnssec_ok),
        cookie: edns.is_some_and(|edns| edns.option(Edns::COOKIE).is_some()),
        tcp,
    })
}
