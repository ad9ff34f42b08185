//! Takes DNS messages out of one direction of a TCP connection.

/// Segments that wait for an earlier one. Beyond them, the capture is taken to have missed it.
const MAX_EARLY_SEGMENTS: usize = 64;

pub(super) struct Stream {
    /// The sequence number of the first byte seen, and of the next one due.
    pub first: u32,
    next: u32,
    /// The start of a message, with its length.
    begun: Vec<u8>,
    early: Vec<(u32, Vec<u8>)>,
}

impl Stream {
    pub fn new(first: u32) -> Self {
        Self { first, next: first, begun: Vec::new(), early: Vec::new() }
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
        let mut rest = &self.begun[..];
        while let Some((length, after)) = rest.split_first_chunk()
            && let Some((message, after)) = after.split_at_checked(u16::from_be_bytes(*length).into())
        {
            on_message(message);
            rest = after;
        }
        self.begun.drain(..self.begun.len() - rest.len());
    }

    /// Most segments start a message.
    fn skip_gap(&mut self, on_message: &mut impl FnMut(&[u8])) {
        if !self.begun.is_empty() {
            on_message(self.begun.get(2..).unwrap_or_default());
            self.begun.clear();
        }
        let sequences = self.early.iter().map(|(sequence, _)| *sequence);
        self.next = sequences.min_by_key(|&sequence| self.distance(sequence)).unwrap_or(self.next);
        self.take_due(on_message);
    }
}
