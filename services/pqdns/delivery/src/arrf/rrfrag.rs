//! The RRFRAG pseudo-record (the paper's Figure 1).

use bytes::Bytes;
use pqdns_wire::{Class, Name, Question, Record, Rtype};

/// The first type for private use (RFC 6895, 3.1).
const RRFRAG: Rtype = Rtype::from_int(65280);
/// An RRFRAG with no data, in a response.
pub(super) const REPLY_BYTES: usize = 13;
pub(super) const REQUEST_BYTES: usize = 15;
/// The paper lets the responder choose RRIDs. Ours are the record's position, with this bit set if the answer was
/// compressed: fragments hold no pointers, so the requester could not otherwise restore the answer's size.
pub(super) const COMPRESSED: u16 = 0x8000;

/// A run of bytes in one record's uncompressed wire form.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    pub rrid: u16,
    pub record_size: u16,
    pub start: usize,
    pub length: usize,
}

pub(super) fn follow_up_question() -> Question {
    Question::new(Name::root(), RRFRAG)
}

pub(super) fn is_rrfrag(record: &Record) -> bool {
    record.rtype == RRFRAG && record.owner.is_root()
}

impl Span {
    pub fn end(&self) -> usize {
        self.start + self.length
    }

    fn record(&self, tail: &[u8]) -> Record {
        let rdata = [&self.record_size.to_be_bytes(), tail].concat();
        Record {
            class: Class::from_int(self.rrid),
            ..Record::new(Name::root(), RRFRAG, self.start as u32, rdata)
        }
    }

    /// Departs from the paper, whose request has the wanted size as RDLENGTH and so is no valid record.
    pub fn to_request(self) -> Record {
        self.record(&(self.length as u16).to_be_bytes())
    }

    /// The span must lie within `whole`.
    pub fn to_reply(self, whole: &[u8]) -> Record {
        self.record(&whole[self.start..self.end()])
    }

    /// `None` unless it is an RRFRAG that lies within its record.
    fn read(record: &Record, length: impl FnOnce(&[u8]) -> Option<usize>) -> Option<Self> {
        let (size, tail) = record.rdata.split_first_chunk().filter(|_| is_rrfrag(record))?;
        let (rrid, record_size) = (record.class.to_int(), u16::from_be_bytes(*size));
        let span =
            Self { rrid, record_size, start: u16::try_from(record.ttl).ok()?.into(), length: length(tail)? };
        (span.end() <= record_size.into()).then_some(span)
    }

    pub fn from_request(record: &Record) -> Option<Self> {
        Self::read(record, |tail| Some(u16::from_be_bytes(tail.try_into().ok()?).into()))
    }

    pub fn from_reply(record: &Record) -> Option<(Self, Bytes)> {
        Self::read(record, |data| Some(data.len())).map(|span| (span, record.rdata.slice(2..)))
    }
}
