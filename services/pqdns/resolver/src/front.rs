//! From a client's message to the bytes of its reply.

use std::time::Instant;

use pqdns_wire::{
    Class, Edns, HEADER_BYTES, Header, MAX_MESSAGE_BYTES, Message, Opcode, Question, Rcode, Rtype, WireError,
};

use crate::answer::{Answer, Security};
use crate::engine::{QueryFlags, Resolver};
use crate::fault::{Code, Fault};
use crate::work::Work;

const PLAIN_UDP_BYTES: usize = 512;
const MAX_UDP_BYTES: usize = 65_507;
const OUR_EDNS_SIZE: u16 = 1232;
/// Rcode 16, whose upper bits travel in OPT.
const BADVERS: u8 = 1;
/// Option code, length and error code.
const EXTENDED_ERROR_BYTES: usize = 6;
const MAX_REASON_BYTES: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Udp,
    Tcp,
}

struct Request {
    query: Message,
    /// The OPT of our reply, if the query had one.
    edns: Option<Edns>,
    limit: usize,
}

/// A query that the cache does not settle at once.
pub(crate) struct Open {
    request: Request,
    question: Question,
    started: Option<Instant>,
}

impl Resolver {
    /// `None` for what deserves no reply: less than a header, or a response.
    pub async fn reply(&self, bytes: &[u8], client_port: u16, transport: Transport) -> Option<Vec<u8>> {
        match self.reply_at_once(bytes, transport) {
            Ok(reply) => reply,
            Err(open) => self.reply_later(open, client_port).await,
        }
    }

    pub(crate) fn reply_at_once(
        &self,
        bytes: &[u8],
        transport: Transport,
    ) -> Result<Option<Vec<u8>>, Box<Open>> {
        let started = self.latency.start();
        let (request, question) = match Request::admit(bytes, transport) {
            Ok(admitted) => admitted,
            Err(refusal) => {
                self.stats.borrow_mut().rejected += 1;
                return Ok(refusal.and_then(|refusal| refusal.encode(true).ok()));
            }
        };
        let open = Open { request, question, started };
        let Some(answer) = self.recall(&open.question, open.request.flags()) else {
            return Err(open.into());
        };
        self.stats.borrow_mut().cache_hits += 1;
        Ok(self.conclude(&open, Ok(answer)))
    }

    pub(crate) async fn reply_later(&self, open: Box<Open>, client_port: u16) -> Option<Vec<u8>> {
        let work =
            Work { cause: format!("{client_port}/{}", open.request.query.header.id()), ..Work::default() };
        let outcome = self.resolve(&work, &open.question, open.request.flags()).await;
        self.stats.borrow_mut().count_work(&work);
        self.conclude(&open, outcome)
    }

    fn conclude(
        &self,
        Open { request, question, started }: &Open,
        outcome: Result<Answer, Fault>,
    ) -> Option<Vec<u8>> {
        let outcome = outcome.and_then(|answer| {
            let reply = self.compose(request, question, &answer);
            let too_large =
                |cause: WireError| Fault::new(Code::Other, format!("the answer is too large: {cause}"));
            Ok((answer.security(), reply.encode(true).map_err(too_large)?, reply))
        });
        self.latency.stop(*started);
        let mut stats = self.stats.borrow_mut();
        stats.count_query(outcome.as_ref().map(|(security, ..)| *security));
        match outcome {
            Ok((_, bytes, _)) if bytes.len() <= request.limit => Some(bytes),
            Ok((_, _, mut reply)) => {
                stats.truncated += 1;
                reply.header.set_tc(true);
                Message { answer: Vec::new(), authority: Vec::new(), ..reply }.encode(true).ok()
            }
            Err(fault) => request.servfail(&fault),
        }
    }

    fn compose(&self, request: &Request, question: &Question, answer: &Answer) -> Message {
        let (dnssec_ok, now) = (request.dnssec_ok(), self.clock.now());
        let mut reply = request.empty_reply(answer.rcode());
        // RFC 6840, 5.8.
        reply
            .header
            .set_ad(answer.security() == Security::Secure && (dnssec_ok || request.query.header.ad()));
        // ANY asks for the RRSIGs too (RFC 3225, 3).
        let signatures = dnssec_ok || question.rtype == Rtype::ANY;
        reply.answer = answer.records(|segment| segment.answer.iter(), &question.name, signatures, now);
        reply.authority = answer.records(
            |segment| segment.authority.iter().filter(|set| dnssec_ok || set.rtype == Rtype::SOA),
            &question.name,
            dnssec_ok,
            now,
        );
        reply
    }
}

impl Request {
    /// An error holds the refusal to send, if any.
    fn admit(bytes: &[u8], transport: Transport) -> Result<(Self, Question), Option<Box<Message>>> {
        let header = *Header::for_message_slice(bytes.get(..HEADER_BYTES).ok_or(None)?);
        if header.qr() {
            return Err(None);
        }
        let parsed = Message::parse(bytes).and_then(|query| Ok((query.edns()?, query)));
        let (theirs, query) = parsed.unwrap_or((None, Message { header, ..Message::default() }));
        let limit = match (transport, &theirs) {
            (Transport::Tcp, _) => MAX_MESSAGE_BYTES,
            (Transport::Udp, None) => PLAIN_UDP_BYTES,
            (Transport::Udp, Some(edns)) => usize::from(edns.udp_size).clamp(PLAIN_UDP_BYTES, MAX_UDP_BYTES),
        };
        let edns = theirs.as_ref().map(|theirs| Edns::new(OUR_EDNS_SIZE, theirs.dnssec_ok));
        // A query may wait for long, and its records could take megabytes.
        let query = Message { header, question: query.question, ..Message::default() };
        let mut request = Self { query, edns, limit };
        let rcode = match request.query.question.clone() {
            _ if theirs.is_some_and(|theirs| theirs.version > 0) => {
                request.edns = request.edns.map(|edns| Edns { extended_rcode: BADVERS, ..edns });
                Rcode::NOERROR
            }
            _ if header.opcode() != Opcode::QUERY => Rcode::NOTIMP,
            None => Rcode::FORMERR,
            Some(Question { rtype: Rtype::AXFR | Rtype::IXFR, .. }) => Rcode::REFUSED,
            // OPT and the other meta-types (RFC 6895, 3.1).
            Some(Question { rtype, .. }) if matches!(rtype.to_int(), 41 | 128..=254) => Rcode::FORMERR,
            Some(question) if question.class != Class::IN || !header.rd() => Rcode::REFUSED,
            Some(question) => return Ok((request, question)),
        };
        Err(Some(request.empty_reply(rcode).into()))
    }

    fn dnssec_ok(&self) -> bool {
        self.edns.as_ref().is_some_and(|edns| edns.dnssec_ok)
    }

    fn flags(&self) -> QueryFlags {
        let unchecked = self.query.header.cd();
        QueryFlags { signatures: self.dnssec_ok() || unchecked, unchecked }
    }

    fn empty_reply(&self, rcode: Rcode) -> Message {
        let mut reply = self.query.reply(rcode);
        reply.header.set_ra(true);
        reply.set_edns(self.edns.as_ref());
        reply
    }

    /// The reason is cut to fit, so that the code always arrives without TC.
    fn servfail(&self, fault: &Fault) -> Option<Vec<u8>> {
        let mut reply = self.empty_reply(Rcode::SERVFAIL);
        if let Some(mut edns) = self.edns.clone() {
            let room =
                MAX_REASON_BYTES.min(self.limit - reply.encode(true).ok()?.len() - EXTENDED_ERROR_BYTES);
            let text = (0..=room).rev().find_map(|end| fault.reason.get(..end))?;
            edns.add_extended_error(fault.code as u16, text);
            reply.set_edns(Some(&edns));
        }
        reply.encode(true).ok()
    }
}
