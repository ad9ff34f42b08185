use std::cmp::Reverse;
use std::collections::BTreeMap;

use bytes::Bytes;
use pqdns_wire::{MAX_MESSAGE_BYTES, Message, Rcode, Record, Rtype};

use super::rrfrag::{self, Span, is_rrfrag};
use crate::packet::{Packet, fill};
use crate::serving::{Reading, Request, Responder, Response, Snapshot};

pub(crate) struct Fragmenter;

impl Responder for Fragmenter {
    fn read(&self, request: &Message) -> Reading {
        let follows = request.question == Some(rrfrag::follow_up_question())
            && request.additional.iter().any(is_rrfrag);
        if follows { Reading::FollowUp(None) } else { Reading::First }
    }

    fn follow_ups_name_the_question(&self) -> bool {
        false
    }

    fn deliver(&self, first: &Request, answer: &Packet) -> Response {
        Response::whole(first, answer).unwrap_or_else(|| match Fragmented::new(answer, first.limit) {
            Ok(fragmented) => Response::Snapshot(Box::new(fragmented)),
            Err(reason) => Response::Truncate(Some(reason)),
        })
    }

    fn no_such_fragment(&self, follow_up: &Request) -> Bytes {
        follow_up.fit(Message { question: None, ..follow_up.reply(Rcode::FORMERR) }, None)
    }
}

/// The uncompressed wire form of each replaced record, by RRID.
type Replaced = BTreeMap<u16, Bytes>;

struct Fragmented {
    first: Bytes,
    replaced: Replaced,
    limit: usize,
}

impl Fragmented {
    fn new(answer: &Packet, limit: usize) -> Result<Self, &'static str> {
        const TOO_MANY: &str = "the answer has too many records for ARRF's first response";
        const TOO_LARGE: &str = "the records to fragment exceed 65,535 bytes uncompressed";
        let (message, compress) = (&answer.message, answer.is_compressed());
        if message.records().any(is_rrfrag) {
            return Err("the answer itself holds a record of RRFRAG's type");
        }
        let first_rrid = if compress { rrfrag::COMPRESSED } else { 0 };
        let mut largest_first = Vec::new();
        for (record, rrid) in
            message.records().zip(first_rrid..).filter(|(record, _)| record.rtype != Rtype::OPT)
        {
            let whole =
                record.to_wire().ok().filter(|whole| whole.len() <= MAX_MESSAGE_BYTES).ok_or(TOO_LARGE)?;
            largest_first.push((rrid, Bytes::from(whole)));
        }
        largest_first.sort_by_key(|(_, whole)| Reverse(whole.len()));
        let replacing = |count: usize| -> Replaced { largest_first[..count].iter().cloned().collect() };
        let is_over = |&count: &usize| {
            let map = first_response(message, first_rrid, &replacing(count), 0);
            !map.encode(compress).is_ok_and(|bytes| bytes.len() <= limit)
        };
        let counts: Vec<usize> = (1..=largest_first.len()).collect();
        let replaced = replacing(*counts.get(counts.partition_point(is_over)).ok_or(TOO_MANY)?);

        let total = replaced.values().map(Bytes::len).sum();
        if total > MAX_MESSAGE_BYTES {
            return Err(TOO_LARGE);
        }
        let build = |data_bytes| first_response(message, first_rrid, &replaced, data_bytes);
        let (_, first) = fill(limit, compress, total, build).ok_or(TOO_MANY)?;
        Ok(Self { first, replaced, limit })
    }
}

/// The answer with RRFRAGs in place of `replaced`, which share `data_bytes` in the order that they appear.
fn first_response(answer: &Message, first_rrid: u16, replaced: &Replaced, mut data_bytes: usize) -> Message {
    let mut response = answer.clone();
    response.header.set_tc(true);
    for (record, rrid) in response.sections_mut().into_iter().flatten().zip(first_rrid..) {
        if let Some(whole) = replaced.get(&rrid) {
            let length = data_bytes.min(whole.len());
            data_bytes -= length;
            *record = Span { rrid, record_size: whole.len() as u16, start: 0, length }.to_reply(whole);
        }
    }
    response
}

impl Snapshot for Fragmented {
    fn weight(&self) -> usize {
        self.first.len() + self.replaced.values().map(|whole| whole.len() + 128).sum::<usize>()
    }

    fn first(&self) -> Bytes {
        self.first.clone()
    }

    fn follow_up(&self, request: &Request) -> Option<Bytes> {
        let mut room = self.limit;
        let mut serve = |record: &Record| {
            let span = Span::from_request(record)?;
            let whole =
                self.replaced.get(&span.rrid).filter(|whole| whole.len() == usize::from(span.record_size))?;
            room = room.checked_sub(span.length)?;
            Some(span.to_reply(whole))
        };
        let wanted = request.message.additional.iter().filter(|record| is_rrfrag(record));
        let answer = wanted.map(&mut serve).collect::<Option<_>>()?;
        let reply = Message { question: None, answer, ..request.truncated(Rcode::NOERROR) };
        reply.encode(false).ok().filter(|bytes| bytes.len() <= self.limit).map(Into::into)
    }
}
