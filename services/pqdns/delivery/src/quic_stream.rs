//! What a QUIC stream holds: one message, with its length in front and an ID of zero (RFC 9250, 4.2).

use pqdns_wire::HEADER_BYTES;

pub fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u16).to_be_bytes(), &[0, 0], &message[2..]].concat()
}

/// `None` if the stream holds anything else.
pub fn unframed(stream: &[u8]) -> Option<&[u8]> {
    let (length, message) = stream.split_first_chunk()?;
    let is_whole = message.len() == usize::from(u16::from_be_bytes(*length)) && message.len() >= HEADER_BYTES;
    (is_whole && message[..2] == [0, 0]).then_some(message)
}
