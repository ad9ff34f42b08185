//! A query as a resolver sends it to a name server, and what a reply says of it.

use pqdns_wire::{Edns, HEADER_BYTES, Message, QueryOptions, Question, Rcode};

/// Of a query whose line does not say how it was asked, as in `pqdns sizes`.
const USUAL: QueryOptions = QueryOptions { udp_size: Some(1232), dnssec_ok: true, cookie: false, tcp: false };
const CLIENT_COOKIE: &[u8; 8] = b"pqlab-ck";
const ID_BYTES: usize = 2;
const QR: u8 = 0x80;
const TC: u8 = 0x02;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    /// An answer, a referral, no data or NXDOMAIN.
    Good,
    Truncated,
    Error(Rcode),
}

pub struct Request {
    /// All of the message but its ID.
    pub after_id: Box<[u8]>,
    question_bytes: usize,
    pub options: QueryOptions,
}

impl Request {
    pub fn new(question: &Question, options: Option<QueryOptions>) -> Self {
        let (options, mut query) = (options.unwrap_or(USUAL), Message::query(0, question.clone()));
        query.header.set_rd(false);
        if let Some(udp_size) = options.udp_size {
            let mut edns = Edns::new(udp_size, options.dnssec_ok);
            if options.cookie {
                edns.options.push((Edns::COOKIE, CLIENT_COOKIE.as_slice().into()));
            }
            query.set_edns(Some(&edns));
        }
        let bytes = query.encode(false).expect("one question fits a message");
        Self {
            after_id: bytes[ID_BYTES..].into(),
            question_bytes: question.name.as_slice().len() + 4,
            options,
        }
    }

    /// With its length before it.
    pub fn for_tcp(&self, id: u16) -> Vec<u8> {
        let length = (ID_BYTES + self.after_id.len()) as u16;
        [&length.to_be_bytes()[..], &id.to_be_bytes(), &self.after_id].concat()
    }

    /// `None` if it is no reply to this question. Its records are not read.
    pub fn judge(&self, reply: &[u8]) -> Option<Reply> {
        let (header, rest) = reply.split_first_chunk::<HEADER_BYTES>()?;
        let question = &self.after_id[HEADER_BYTES - ID_BYTES..][..self.question_bytes];
        let repeats = rest.get(..question.len()).is_some_and(|found| found.eq_ignore_ascii_case(question));
        let has_question = header[4..6] != [0, 0];
        match Rcode::masked_from_int(header[3]) {
            _ if header[2] & QR == 0 || has_question && !repeats => None,
            _ if header[2] & TC != 0 => Some(Reply::Truncated),
            Rcode::NOERROR | Rcode::NXDOMAIN => has_question.then_some(Reply::Good),
            // A refusal may leave the question out.
            rcode => Some(Reply::Error(rcode)),
        }
    }
}

#[cfg(test)]
mod tests {
    use pqdns_wire::{Rtype, parse_name};

    use super::*;

    fn request(name: &str) -> Request {
        Request::new(&Question::new(parse_name(name).unwrap(), Rtype::A), None)
    }

    fn reply_to(request: &Request, flags: [u8; 2]) -> Vec<u8> {
        [&[0, 7], &flags, &request.after_id[2..]].concat()
    }

    #[test]
    fn a_reply_is_judged_by_its_flags_and_its_question() {
        let asked = request("a.test");
        assert_eq!(asked.judge(&reply_to(&asked, [QR, 0])), Some(Reply::Good));
        assert_eq!(asked.judge(&reply_to(&request("A.test"), [QR, 3])), Some(Reply::Good));
        assert_eq!(asked.judge(&reply_to(&asked, [QR | TC, 0])), Some(Reply::Truncated));
        assert_eq!(asked.judge(&reply_to(&asked, [QR, 2])), Some(Reply::Error(Rcode::SERVFAIL)));
        assert_eq!(asked.judge(&[0, 7, QR, 5, 0, 0, 0, 0, 0, 0, 0, 0]), Some(Reply::Error(Rcode::REFUSED)));
        assert_eq!(asked.judge(&reply_to(&asked, [0, 0])), None);
        assert_eq!(asked.judge(&reply_to(&request("b.test"), [QR, 0])), None);
        assert_eq!(asked.judge(&[0, 7, QR]), None);
    }
}
