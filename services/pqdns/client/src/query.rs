//! What the client sends, and which messages it takes as replies.

use pqdns_wire::{HEADER_BYTES, Message, Opcode, Question, name_len};

const UDP_SIZE: u16 = 1232;

/// RD and AD set, DO clear: a stub that trusts its resolver to validate (RFC 6840, 5.7).
///
/// Put together from bytes, since this is done for every query.
pub fn recursive(id: u16, question: &Question) -> Vec<u8> {
    const FLAGS_AND_COUNTS: [u8; 10] = [0x01, 0x20, 0, 1, 0, 0, 0, 0, 0, 1];
    const OPT: [u8; 11] = [0, 0, 41, UDP_SIZE.to_be_bytes()[0], UDP_SIZE.to_be_bytes()[1], 0, 0, 0, 0, 0, 0];
    let (rtype, class) = (question.rtype.to_int().to_be_bytes(), question.class.to_int().to_be_bytes());
    [&id.to_be_bytes(), &FLAGS_AND_COUNTS[..], question.name.as_slice(), &rtype, &class, &OPT].concat()
}

/// A message without its records, which may be cut off. Also the number of its answers.
pub(crate) fn head_of(bytes: &[u8]) -> Option<(Message, u16)> {
    let name_bytes = name_len(bytes.get(HEADER_BYTES..)?).ok()?;
    let mut head = bytes.get(..HEADER_BYTES + name_bytes + 4)?.to_vec();
    let answers = u16::from_be_bytes([head[6], head[7]]);
    head[6..HEADER_BYTES].fill(0);
    Some((Message::parse(&head).ok()?, answers))
}

pub fn parse_reply(bytes: &[u8]) -> Option<Message> {
    // A server may cut a truncated reply off in the middle of a record (RFC 1035, 4.2.1).
    let truncated = || head_of(bytes).map(|(head, _)| head).filter(|head| head.header.tc());
    let reply = Message::parse(bytes).ok().or_else(truncated)?;
    (reply.header.qr() && reply.header.opcode() == Opcode::QUERY).then_some(reply)
}

pub fn answers(reply: &Message, id: u16, question: &Question) -> bool {
    reply.header.id() == id && reply.question.as_ref() == Some(question)
}

#[cfg(test)]
mod tests {
    use pqdns_wire::{Edns, Rtype, parse_name};

    use super::*;

    #[test]
    fn a_truncated_reply_is_read_though_its_name_holds_a_zero_byte() {
        let question = Question::new(parse_name("a\\000b.test").unwrap(), Rtype::A);
        let mut reply = recursive(7, &question);
        reply[2] |= 0x82;
        reply.truncate(reply.len() - 3);
        assert!(answers(&parse_reply(&reply).unwrap(), 7, &question));
    }

    #[test]
    fn a_query_has_the_bytes_that_the_encoder_would_give() {
        let question = Question::new(parse_name("a.Example.test").unwrap(), Rtype::AAAA);
        let mut expected = Message::query(0x1234, question.clone());
        expected.header.set_rd(true);
        expected.header.set_ad(true);
        expected.set_edns(Some(&Edns::new(UDP_SIZE, false)));
        assert_eq!(recursive(0x1234, &question), expected.encode(false).unwrap());
    }
}
