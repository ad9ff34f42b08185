//! Takes DNS messages out of one direction of a TCP connection.

use pqdns_wire::{Class, HEADER_BYTES};

use crate::query::head_of;

/// A length, a header and a question: with the root's name, and with the longest.
const SHORTEST_HEAD: usize = 2 + HEADER_BYTES + 5;
const LONGEST_HEAD: usize = SHORTEST_HEAD + 254;
/// Segments that wait for an earlier one. Beyond them, the capture is taken to have missed it.
const MAX_EARLY_SEGMENTS: usize = 64;

pub(super) struct Stream {
    /// The sequence number of the first byte seen, and of the next one due.
    pub first: u32,
    next: u32,
    /// The start of a message, with its length.
    begun: Vec<u8>,
    early: Vec<(u32, Vec<u8>)>,
    /// While it is not known where a message starts: how many bytes have been passed over.
    passed: Option<usize>,
}

impl Stream {
    pub fn new(first: u32, from_start: bool) -> Self {
        Self { first, next: first, begun: Vec::new(), early: Vec::new(), passed: (!from_start).then_some(0) }
    }

    /// A message that the capture holds only the start of is given as far as it goes.
    pub fn add(&mut self, sequence: u32, payload: &[u8], on_message: &mut impl FnMut(&[u8])) {
        if !payload.is_empty() {
            self.early.push((sequence, payload.into()));
            self.take_due(on_message);
        }
        if self.early.len() > MAX_EARLY_SEGMENTS {
            self.skip_gap(on_message);
        }
    }

    pub fn finish(mut self, on_message: &mut impl FnMut(&[u8])) {
        while !self.early.is_empty() || !self.begun.is_empty() {
            self.skip_gap(on_message);
        }
    }

    /// Negative for a sequence number that is past.
    fn distance(&self, sequence: u32) -> i32 {
        sequence.wrapping_sub(self.next) as i32
    }

    fn take_due(&mut self, on_message: &mut impl FnMut(&[u8])) {
        while let Some(index) = self.early.iter().position(|(sequence, _)| self.distance(*sequence) <= 0) {
            let (sequence, payload) = self.early.swap_remove(index);
            let new = payload.get(self.distance(sequence).unsigned_abs() as usize..).unwrap_or_default();
            self.begun.extend(new);
            self.next = self.next.wrapping_add(new.len() as u32);
        }
        if !self.find_start(on_message) {
            return;
        }
        let mut rest = &self.begun[..];
        while let Some((length, after)) = rest.split_first_chunk()
            && let Some((message, after)) = after.split_at_checked(u16::from_be_bytes(*length).into())
        {
            on_message(message);
            rest = after;
        }
        self.begun.drain(..self.begun.len() - rest.len());
    }

    /// What is passed over is given as an empty message, if it is long enough to have been one.
    fn find_start(&mut self, on_message: &mut impl FnMut(&[u8])) -> bool {
        let Some(passed) = self.passed else { return true };
        let start = (0..self.begun.len()).find(|&at| starts_message(&self.begun[at..]));
        let passed =
            passed + self.begun.drain(..start.unwrap_or(self.begun.len().saturating_sub(LONGEST_HEAD))).len();
        if start.is_some() && passed >= SHORTEST_HEAD - 2 {
            on_message(&[]);
        }
        self.passed = start.is_none().then_some(passed);
        start.is_some()
    }

    fn skip_gap(&mut self, on_message: &mut impl FnMut(&[u8])) {
        if self.begun.len() > 1 {
            on_message(if self.passed.is_none() { &self.begun[2..] } else { &[] });
        }
        (self.begun, self.passed) = (Vec::new(), Some(0));
        let sequences = self.early.iter().map(|(sequence, _)| *sequence);
        self.next = sequences.min_by_key(|&sequence| self.distance(sequence)).unwrap_or(self.next);
        self.take_due(on_message);
    }
}

fn starts_message(bytes: &[u8]) -> bool {
    let [high, low, message @ ..] = bytes else { return false };
    let length = usize::from(u16::from_be_bytes([*high, *low])).min(LONGEST_HEAD).min(message.len());
    // One question, and under 256 records in each section.
    matches!(message, [_, _, _, _, 0, 1, 0, _, 0, _, 0, ..])
        && head_of(&message[..length])
            .is_some_and(|(head, _)| head.question.is_some_and(|each| each.class == Class::IN))
}
