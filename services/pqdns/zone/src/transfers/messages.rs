//! Packs a stream of records into messages, for several sets of keys at once.
//!
//! As in NSD, a message is filled as far as a compression pointer reaches, and a name is written once in each.

use std::collections::HashMap;

use pqdns_wire::{HEADER_BYTES, MAX_POINTER, Rtype, compressible_names};
use serde::Serialize;

use crate::name;
use crate::node::RECORD_FIXED_BYTES;
use crate::sizes::{KeyBytes, OPT_BYTES};

/// Once this many names are remembered, those that no message can still point to are forgotten.
const FORGET_AT: usize = 1 << 15;

/// As `dig` counts them: without TCP's two bytes of length.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Size {
    pub bytes: u64,
    pub messages: u64,
    pub records: u64,
}

/// Counts the calls that put records.
type Turn = u64;

/// One label of a name that is about to be written.
#[derive(Clone, Copy)]
struct Label {
    bytes: usize,
    /// When the name from this label on was last written, if ever.
    written: Option<Turn>,
}

/// The transfer under one set of keys.
struct Stream {
    size: Size,
    /// Of the message being filled.
    message_bytes: usize,
    message_began: Turn,
}

pub(super) struct Messages<'k> {
    keys: &'k [KeyBytes],
    streams: Vec<Stream>,
    turn: Turn,
    written: HashMap<Vec<u8>, Turn>,
    /// The names of this turn's record, the owner first.
    names: Vec<Vec<Label>>,
}

impl<'k> Messages<'k> {
    /// Only the first message has the question and an OPT record.
    pub fn new(apex: &[u8], keys: &'k [KeyBytes]) -> Self {
        let message_bytes = HEADER_BYTES + apex.len() + 4 + OPT_BYTES;
        let size = Size { bytes: message_bytes as u64, messages: 1, records: 0 };
        Self {
            keys,
            streams: keys.iter().map(|_| Stream { size, message_bytes, message_began: 0 }).collect(),
            turn: 0,
            written: name::suffixes(apex).map(|suffix| (suffix.into(), 0)).collect(),
            names: Vec::new(),
        }
    }

    pub fn record(&mut self, owner: &[u8], rtype: Rtype, rdata: &[u8]) {
        self.begin(owner);
        let mut other_bytes = RECORD_FIXED_BYTES + rdata.len();
        for range in compressible_names(rtype, rdata) {
            other_bytes -= range.len();
            self.name(&rdata[range]);
        }
        self.streams.iter_mut().for_each(|stream| stream.put(&self.names, other_bytes, self.turn));
    }

    /// The records whose number and sizes depend on the keys.
    pub fn keyed(&mut self, owner: &[u8], sizes: fn(&KeyBytes) -> &[usize]) {
        for at in 0..self.keys.iter().map(|keys| sizes(keys).len()).max().unwrap_or(0) {
            self.begin(owner);
            for (stream, keys) in self.streams.iter_mut().zip(self.keys) {
                if let Some(&bytes) = sizes(keys).get(at) {
                    stream.put(&self.names, bytes, self.turn);
                }
            }
        }
    }

    pub fn finish(self) -> Vec<Size> {
        self.streams.into_iter().map(|stream| stream.size).collect()
    }

    fn begin(&mut self, owner: &[u8]) {
        self.turn += 1;
        if self.written.len() >= FORGET_AT {
            let oldest = self.streams.iter().map(|stream| stream.message_began).min();
            self.written.retain(|_, &mut turn| Some(turn) >= oldest);
        }
        self.names.clear();
        self.name(owner);
    }

    fn name(&mut self, name: &[u8]) {
        let labels = name::suffixes(name).take_while(|suffix| suffix.len() > 1).map(|suffix| {
            let written = match self.written.get_mut(suffix) {
                Some(turn) => Some(std::mem::replace(turn, self.turn)),
                None => self.written.insert(suffix.into(), self.turn),
            };
            Label { bytes: 1 + name::first_label(suffix).len(), written }
        });
        self.names.push(labels.collect());
    }
}

impl Stream {
    /// A record that no message of the usual size holds gets one of its own.
    fn put(&mut self, names: &[Vec<Label>], other_bytes: usize, turn: Turn) {
        let record_bytes =
            |since| other_bytes + names.iter().map(|name| name_bytes(name, since)).sum::<usize>();
        let mut bytes = record_bytes(self.message_began);
        if self.message_bytes + bytes > MAX_POINTER {
            (self.message_bytes, self.message_began) = (0, turn);
            self.size.messages += 1;
            bytes = HEADER_BYTES + record_bytes(turn);
        }
        self.message_bytes += bytes;
        self.size.bytes += bytes as u64;
        self.size.records += 1;
    }
}

/// Its labels, up to a pointer or the root.
fn name_bytes(labels: &[Label], since: Turn) -> usize {
    let pointer = labels.iter().position(|label| label.written >= Some(since));
    let spelled = &labels[..pointer.unwrap_or(labels.len())];
    spelled.iter().map(|label| label.bytes).sum::<usize>() + if pointer.is_some() { 2 } else { 1 }
}
