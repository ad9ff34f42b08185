//! What the client sends, and which messages it takes as replies.

use pqdns_wire::{Edns, Message, Opcode, Question};

const UDP_SIZE: u16 = 1232;

/// RD and AD set, DO clear: a stub that trusts its resolver to validate (RFC 6840, 5.7).
pub fn recursive(id: u16, question: &Question) -> Vec<u8> {
    let mut query = Message::query(id, question.clone());
    query.header.set_rd(true);
    query.header.set_ad(true);
    query.set_edns(Some(&Edns::new(UDP_SIZE, false)));
    encode(&query)
}

pub fn encode(query: &Message) -> Vec<u8> {
    query.encode(false).expect("one question always fits a message")
}

pub fn parse_reply(bytes: &[u8]) -> Option<Message> {
    let reply = Message::parse(bytes).ok().or_else(|| {
        // A server may cut a truncated reply off in the middle of a record (RFC 1035, 4.2.1).
        let mut head = bytes.to_vec();
        head.get_mut(6..12)?.fill(0);
        let name_bytes = head[12..].iter().position(|&byte| byte == 0)? + 1;
        Message::parse(head.get(..12 + name_bytes + 4)?).ok().filter(|reply| reply.header.tc())
    })?;
    (reply.header.qr() && reply.header.opcode() == Opcode::QUERY).then_some(reply)
}

pub fn answers(reply: &Message, id: u16, question: &Question) -> bool {
    reply.header.id() == id && reply.question.as_ref() == Some(question)
}
