//! One EDNS option. In a query it asks for a shard, and in a response it holds one.

use bytes::{Buf, Bytes};
use pqdns_wire::Message;

use super::code::{self, MAX_NEEDED};

/// From the range for experiments (RFC 6891, 9).
const PARITY: u16 = 65_104;
/// The option's code and length, and all that comes before a shard's data.
pub(super) const HEAD_BYTES: usize = 4 + 12;

/// For a query that another delivery sends.
pub(crate) fn first_shard(_largest: u16) -> (u16, Bytes) {
    (PARITY, Bytes::from_static(&[0, 0]))
}

fn option_of(message: &Message) -> Option<Bytes> {
    message.edns().ok()??.option(PARITY).cloned()
}

/// A message without OPT stays as it is.
fn with_option(mut message: Message, data: Vec<u8>) -> Message {
    if let Ok(Some(mut edns)) = message.edns() {
        edns.options.retain(|(code, _)| *code != PARITY);
        edns.options.push((PARITY, data.into()));
        message.set_edns(Some(&edns));
    }
    message
}

#[derive(Clone, Copy, Default)]
pub(super) struct Want {
    pub index: u8,
    /// The request is void if the answer needs fewer shards than this.
    pub least_needed: u8,
}

impl Want {
    pub fn read(request: &Message) -> Option<Self> {
        let [index, least_needed] = option_of(request)?[..].try_into().ok()?;
        Some(Self { index, least_needed })
    }

    pub fn added_to(self, query: &Message) -> Message {
        with_option(query.clone(), vec![self.index, self.least_needed])
    }

    pub fn applies_to(self, needed: usize) -> bool {
        usize::from(self.least_needed) <= needed && usize::from(self.index) < code::total(needed)
    }
}

/// What every shard says of its answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Outline {
    pub needed: u8,
    pub length: u16,
    digest: u64,
}

impl Outline {
    pub fn of(answer: &[u8], needed: u8) -> Option<Self> {
        let digest = pqdns_crypto::sha256(answer).as_slice().get_u64();
        Some(Self { needed, length: answer.len().try_into().ok()?, digest })
    }
}

pub(super) struct Shard {
    pub index: u8,
    pub outline: Outline,
    pub data: Bytes,
}

impl Shard {
    pub fn added_to(&self, reply: Message) -> Message {
        let Outline { needed, length, digest } = self.outline;
        let head = [&[self.index, needed][..], &length.to_be_bytes(), &digest.to_be_bytes()];
        with_option(reply, [&head.concat(), &self.data[..]].concat())
    }

    /// `Ok(None)` for a reply that holds none. A server may echo the request's option, which is none either.
    pub fn read(reply: &Message) -> Result<Option<Self>, &'static str> {
        let Some(mut data) = option_of(reply).filter(|data| data.len() > HEAD_BYTES - 4) else {
            return Ok(None);
        };
        let (index, needed, length, digest) = (data.get_u8(), data.get_u8(), data.get_u16(), data.get_u64());
        let count = usize::from(needed);
        let is_sound = (2..=MAX_NEEDED).contains(&count)
            && usize::from(index) < code::total(count)
            && data.len() == code::shard_bytes(length.into(), count);
        let shard = Self { index, outline: Outline { needed, length, digest }, data };
        if is_sound { Ok(Some(shard)) } else { Err("a shard's PARITY option is malformed") }
    }
}
