use std::collections::{BTreeMap, HashMap};

use pqdns_wire::{Edns, HEADER_BYTES, MAX_MESSAGE_BYTES, Message, Rcode, Record, Rtype};

use super::MIN_UDP_SIZE;
use super::rrfrag::{self, Span, is_rrfrag};
use crate::asking::{Context, FIRST, Requester, Step, truncation_reason};
use crate::cookie;
use crate::packet::{Packet, uncompressed_len};

pub(crate) struct Assembler {
    sequential: bool,
    /// The first response, once it has come.
    map: Option<Message>,
    /// Each replaced record at its full size, by RRID.
    records: BTreeMap<u16, Vec<u8>>,
    /// The key and the spans of each unanswered request, by the RRID and start of its first span.
    requests: HashMap<(u16, usize), (usize, Vec<Span>)>,
}

impl Assembler {
    pub fn parallel() -> Self {
        Self { sequential: false, map: None, records: BTreeMap::new(), requests: HashMap::new() }
    }

    pub fn sequential() -> Self {
        Self { sequential: true, ..Self::parallel() }
    }

    fn on_map(&mut self, reply: &Packet, cx: &mut Context) -> Result<(), String> {
        let map = &reply.message;
        let (mut missing, mut total) = (Vec::new(), 0);
        for record in map.records().filter(|record| is_rrfrag(record)) {
            let found = Span::from_reply(record)
                .filter(|(span, _)| span.start == 0 && !self.records.contains_key(&span.rrid));
            let (span, data) = found.ok_or("the first response holds a malformed RRFRAG")?;
            let size = usize::from(span.record_size);
            total += size;
            if total > MAX_MESSAGE_BYTES {
                return Err("the RRFRAGs claim more than 65,535 bytes".into());
            }
            let mut whole = vec![0; size];
            whole[..data.len()].copy_from_slice(&data);
            self.records.insert(span.rrid, whole);
            missing.push(Span { start: span.length, length: size - span.length, ..span });
        }
        if self.records.is_empty() {
            return Err(truncation_reason(map, "the truncated answer holds no RRFRAG"));
        }
        self.map = Some(map.clone());

        let mut template = Message::query(cx.query.header.id(), rrfrag::follow_up_question());
        let mut opt_bytes = 0;
        if cx.cookies {
            let edns = Edns::new(cx.limit as u16, false);
            opt_bytes = edns.to_record().wire_len()
                + 4
                + cookie::of(map).map_or(cookie::CLIENT_BYTES, |option| option.len());
            template.set_edns(Some(&edns));
        }
        // The first response is filled, so its size is the responder's limit, which may be below ours.
        let limit = reply.bytes.len().max(MIN_UDP_SIZE.into()).min(cx.limit);
        let most_spans = (limit.min(crate::MAX_QUERY_BYTES) - uncompressed_len(&template) - opt_bytes)
            / rrfrag::REQUEST_BYTES;
        if self.sequential {
            cx.flight.window = 1;
        }
        for (spans, key) in
            pack(missing, limit - HEADER_BYTES - opt_bytes, most_spans).into_iter().zip(FIRST + 1..)
        {
            let mut request = template.clone();
            request.additional.splice(0..0, spans.iter().map(|span| span.to_request()));
            cx.flight.ask(key, format!("request for fragment {key}"), vec![request]);
            self.requests.insert((spans[0].rrid, spans[0].start), (key, spans));
        }
        Ok(())
    }

    /// `None` unless the reply holds exactly what one request asked for.
    fn on_fragment(&mut self, reply: &Message, cx: &mut Context) -> Option<()> {
        let pieces: Vec<_> = reply.answer.iter().map(Span::from_reply).collect::<Option<_>>()?;
        let start = pieces.first().map(|(span, _)| (span.rrid, span.start))?;
        let (key, asked) = self.requests.get(&start)?;
        if !cx.flight.awaits(*key) || !pieces.iter().map(|(span, _)| span).eq(asked) {
            return None;
        }
        cx.answered(*key);
        self.requests.remove(&start);
        for (span, data) in pieces {
            self.records.get_mut(&span.rrid)?[span.start..span.end()].copy_from_slice(&data);
        }
        Some(())
    }

    fn progress(&mut self) -> Step {
        let Some(mut message) = self.map.take_if(|_| self.requests.is_empty()) else { return Step::Wait };
        let compress = self.records.keys().any(|rrid| rrid & rrfrag::COMPRESSED != 0);
        for record in message.sections_mut().into_iter().flatten().filter(|record| is_rrfrag(record)) {
            let whole = self.records.remove(&record.class.to_int()).unwrap_or_default();
            match Record::from_wire(&whole.into()) {
                Ok(whole) if whole.rtype != Rtype::OPT => *record = whole,
                _ => return Step::Fallback("the fragments make no record".into()),
            }
        }
        Step::assembled(message, compress)
    }
}

impl Requester for Assembler {
    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        let message = &reply.message;
        if self.map.is_none() {
            return cx.unless_truncated(reply).unwrap_or_else(|| match self.on_map(reply, cx) {
                Ok(()) => self.progress(),
                Err(reason) => Step::Fallback(reason),
            });
        }
        if message.question.as_ref().is_some_and(|question| *question != rrfrag::follow_up_question()) {
            return Step::Ignore;
        }
        match message.header.rcode() {
            Rcode::NOERROR => self.on_fragment(message, cx).map_or(Step::Ignore, |()| self.progress()),
            rcode => Step::Fallback(format!("a request for fragments got {rcode}")),
        }
    }
}

/// Cuts the missing spans into requests whose replies each fill `room`.
fn pack(missing: Vec<Span>, room: usize, most_spans: usize) -> Vec<Vec<Span>> {
    let (mut requests, mut current, mut left) = (Vec::new(), Vec::new(), room);
    for mut span in missing {
        while span.length > 0 {
            if left <= rrfrag::REPLY_BYTES || current.len() == most_spans {
                requests.push(std::mem::take(&mut current));
                left = room;
            }
            let length = span.length.min(left - rrfrag::REPLY_BYTES);
            current.push(Span { length, ..span });
            left -= rrfrag::REPLY_BYTES + length;
            span = Span { start: span.start + length, length: span.length - length, ..span };
        }
    }
    requests.extend((!current.is_empty()).then_some(current));
    requests
}
