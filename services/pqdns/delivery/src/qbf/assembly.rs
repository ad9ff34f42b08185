//! Putting slices together. They are matched by position: two keys may have the same fixed fields.

use std::collections::BTreeMap;

use bytes::Bytes;
use pqdns_crypto::Catalogue;
use pqdns_wire::{MAX_MESSAGE_BYTES, Message, Rcode};

use super::format::{self, Length};
use crate::asking::FIRST;
use crate::packet::Packet;

pub(super) struct Assembly {
    first: Message,
    pub compress: bool,
    frame: Message,
    lengths: Vec<Length>,
    /// Whether the server has shown that it does QBF, by a field that is certainly short or by a later fragment.
    /// Until then, fragment 1 may be a stock server's truncated answer.
    pub is_certain: bool,
    /// Each fragment's slices, by its number.
    slices: BTreeMap<usize, Vec<Vec<u8>>>,
    /// The bytes held of each field.
    held: Vec<usize>,
    /// The lowest number that got FORMERR.
    pub past_end: Option<usize>,
}

impl Assembly {
    /// `None` if the reply cannot be a fragment 1.
    pub fn new(reply: &Packet, catalogue: &Catalogue) -> Option<Self> {
        let (first, fields) = (reply.message.clone(), format::fields(&reply.message));
        let lengths = Length::of_fields(&first, catalogue);
        let is_short =
            |(length, field): (&Length, &Bytes)| matches!(*length, Length::Exactly(all) if field.len() < all);
        let is_certain = lengths.iter().zip(&fields).any(is_short);
        let mut assembly = Self {
            frame: Self::frame(&first),
            compress: reply.is_compressed(),
            first,
            lengths,
            is_certain,
            slices: BTreeMap::new(),
            held: vec![0; fields.len()],
            past_end: None,
        };
        assembly.keep(FIRST, &fields);
        (is_certain || !assembly.has_fixed_lengths()).then_some(assembly)
    }

    /// What must be the same in every fragment.
    fn frame(message: &Message) -> Message {
        let mut frame = Message { question: None, ..format::frame(message) };
        frame.set_edns(None);
        frame
    }

    fn has_fixed_lengths(&self) -> bool {
        self.lengths.iter().all(|length| matches!(length, Length::Exactly(_)))
    }

    fn keep(&mut self, number: usize, slices: &[Bytes]) {
        self.held.iter_mut().zip(slices).for_each(|(held, slice)| *held += slice.len());
        self.slices.insert(number, slices.iter().map(|slice| slice.to_vec()).collect());
    }

    /// Takes a later fragment, or the FORMERR that marks the end. False for anything else.
    pub fn accept(&mut self, number: usize, reply: &Message) -> bool {
        if reply.header.tc() && reply.header.rcode() == Rcode::FORMERR {
            self.past_end = Some(self.past_end.map_or(number, |known| known.min(number)));
            return true;
        }
        let slices = format::fields(reply);
        let has_only_slices =
            reply.records().count() == slices.len() + usize::from(matches!(reply.edns(), Ok(Some(_))));
        let is_fragment = has_only_slices
            && slices.iter().any(|slice| !slice.is_empty())
            && Self::frame(reply) == self.frame;
        if is_fragment {
            self.keep(number, &slices);
            self.is_certain = true;
        }
        is_fragment
    }

    /// How many requests it takes, if every field has its expected length.
    pub fn expected_requests(&self, limit: usize) -> usize {
        let size = |(length, &held): (&Length, &usize)| length.bytes().max(held);
        let sizes: Vec<usize> = self.lengths.iter().zip(&self.held).map(size).collect();
        let fragments = (sizes.iter().sum::<usize>() <= MAX_MESSAGE_BYTES).then(|| {
            let model = format::with_fields(&self.first, sizes.iter().map(|&size| vec![0; size]));
            format::cut(&model, limit, self.compress).ok()
        });
        fragments.flatten().map_or(2, |fragments| fragments.len().max(2))
            + usize::from(!self.has_fixed_lengths())
    }

    /// The answer and the number of requests that it needed, once it is whole.
    pub fn whole(&self) -> Result<Option<(Message, usize)>, &'static str> {
        if self.held.iter().sum::<usize>() > MAX_MESSAGE_BYTES {
            return Err("the fragments exceed 65,535 bytes");
        }
        let count = self.slices.len();
        let has_no_gap = self.slices.last_key_value().is_some_and(|(&last, _)| last == count);
        let is_met =
            |(length, &held): (&Length, &usize)| !matches!(*length, Length::Exactly(all) if held != all);
        let lengths_are_met = self.lengths.iter().zip(&self.held).all(is_met);
        let requests = match self.past_end {
            _ if has_no_gap && lengths_are_met && self.has_fixed_lengths() => count,
            Some(end) if count + 1 == end && has_no_gap && lengths_are_met && count > 1 => end,
            Some(end) if self.slices.range(..end).count() + 1 == end => {
                return Err("the fragments end before the signatures and keys are whole");
            }
            _ => return Ok(None),
        };
        let join = |index: usize| {
            self.slices.values().flat_map(|slices| &slices[index]).copied().collect::<Vec<u8>>()
        };
        Ok(Some((format::with_fields(&self.first, (0..self.held.len()).map(join)), requests)))
    }
}
