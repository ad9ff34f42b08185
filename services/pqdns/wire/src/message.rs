use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use bytes::Bytes;
use domain::base::name::ParsedName;
use domain::dep::octseq::Parser;

use crate::layout::{Layout, compressible_names};
use crate::{Class, Edns, Header, Name, Rcode, Record, Rtype, ToName, WireError};

pub const HEADER_BYTES: usize = 12;
pub const MAX_MESSAGE_BYTES: usize = 65_535;
/// A compression pointer has 14 bits.
pub const MAX_POINTER: usize = 0x3fff;
const MAX_NAME_BYTES: usize = 255;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    pub name: Name,
    pub rtype: Rtype,
    pub class: Class,
}

impl Question {
    pub fn new(name: Name, rtype: Rtype) -> Self {
        Self { name, rtype, class: Class::IN }
    }
}

/// In one write: a name's own hash feeds the hasher byte by byte, which takes several times as long.
impl Hash for Question {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (mut key, length) = ([0; MAX_NAME_BYTES + 2], self.name.len());
        key[..length].copy_from_slice(self.name.as_slice());
        key[..length].make_ascii_lowercase();
        key[length..length + 2].copy_from_slice(&self.rtype.to_int().to_be_bytes());
        state.write(&key[..length + 2]);
    }
}

/// A whole message. OPT stays in `additional`, where it was found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Message {
    pub header: Header,
    pub question: Option<Question>,
    pub answer: Vec<Record>,
    pub authority: Vec<Record>,
    pub additional: Vec<Record>,
}

impl Message {
    /// A query with no flags and no EDNS.
    pub fn query(id: u16, question: Question) -> Self {
        let mut message = Self { question: Some(question), ..Self::default() };
        message.header.set_id(id);
        message
    }

    /// A reply with this query's ID, opcode, RD, CD and question, and no records.
    pub fn reply(&self, rcode: Rcode) -> Self {
        let mut header = Header::new();
        header.set_id(self.header.id());
        header.set_qr(true);
        header.set_opcode(self.header.opcode());
        header.set_rd(self.header.rd());
        header.set_cd(self.header.cd());
        header.set_rcode(rcode);
        Self { header, question: self.question.clone(), ..Self::default() }
    }

    pub fn sections(&self) -> [&Vec<Record>; 3] {
        [&self.answer, &self.authority, &self.additional]
    }

    pub fn sections_mut(&mut self) -> [&mut Vec<Record>; 3] {
        [&mut self.answer, &mut self.authority, &mut self.additional]
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.sections().into_iter().flatten()
    }

    /// `Ok(None)` without OPT; an error for a malformed or second one (RFC 6891, 6.1.1).
    pub fn edns(&self) -> Result<Option<Edns>, WireError> {
        let mut opts = self.additional.iter().filter(|record| record.rtype == Rtype::OPT);
        match (opts.next(), opts.next()) {
            (opt, None) => opt.map(Edns::from_record).transpose(),
            _ => Err(WireError::Field("second OPT record")),
        }
    }

    /// Replaces OPT, as the last record, or removes it.
    pub fn set_edns(&mut self, edns: Option<&Edns>) {
        self.additional.retain(|record| record.rtype != Rtype::OPT);
        self.additional.extend(edns.map(Edns::to_record));
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, WireError> {
        let head: &[u8; HEADER_BYTES] = bytes.first_chunk().ok_or(WireError::Short)?;
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(WireError::TooLarge(bytes.len()));
        }
        let count = |index: usize| u16::from_be_bytes([head[4 + 2 * index], head[5 + 2 * index]]);
        let mut message = Self { header: *Header::for_message_slice(bytes), ..Self::default() };
        let mut reader = Reader { bytes: Bytes::copy_from_slice(bytes), at: HEADER_BYTES };
        message.question = match count(0) {
            0 => None,
            1 => Some(reader.question()?),
            _ => return Err(WireError::Field("question count")),
        };
        for (index, section) in message.sections_mut().into_iter().enumerate() {
            for _ in 0..count(index + 1) {
                section.push(reader.record()?);
            }
        }
        if reader.at == bytes.len() { Ok(message) } else { Err(WireError::Trailing) }
    }

    /// Compression only joins names of the same case, so that parsing gives back the same bytes.
    pub fn encode(&self, compress: bool) -> Result<Vec<u8>, WireError> {
        let mut writer = Writer { out: Vec::with_capacity(512), seen: compress.then(Suffixes::default) };
        writer.out.extend(self.header.as_slice());
        let [answer, authority, additional] = self.sections().map(Vec::len);
        for count in [usize::from(self.question.is_some()), answer, authority, additional] {
            // A count that does not fit makes the message too large, which is refused below.
            writer.out.extend((count as u16).to_be_bytes());
        }
        if let Some(question) = &self.question {
            writer.name(question.name.as_slice());
            writer.out.extend(question.rtype.to_int().to_be_bytes());
            writer.out.extend(question.class.to_int().to_be_bytes());
        }
        for record in self.records() {
            writer.record(record);
        }
        match writer.out.len() {
            length if length > MAX_MESSAGE_BYTES => Err(WireError::TooLarge(length)),
            _ => Ok(writer.out),
        }
    }
}

struct Reader {
    bytes: Bytes,
    at: usize,
}

impl Reader {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], WireError> {
        let taken = *self.bytes[self.at..].first_chunk().ok_or(WireError::Short)?;
        self.at += N;
        Ok(taken)
    }

    fn name(&mut self) -> Result<Name, WireError> {
        // Every OPT record has this one, and it needs no memory.
        if self.bytes.get(self.at) == Some(&0) {
            self.at += 1;
            return Ok(Name::root());
        }
        let mut parser = Parser::from_ref(self.bytes.as_ref());
        parser.seek(self.at).map_err(|_| WireError::Short)?;
        let name = ParsedName::parse_ref(&mut parser).map_err(|_| WireError::Name)?.to_bytes();
        self.at = parser.pos();
        Ok(name)
    }

    fn question(&mut self) -> Result<Question, WireError> {
        Ok(Question {
            name: self.name()?,
            rtype: Rtype::from_int(u16::from_be_bytes(self.take()?)),
            class: Class::from_int(u16::from_be_bytes(self.take()?)),
        })
    }

    fn record(&mut self) -> Result<Record, WireError> {
        let (mut record, length) = Record::from_fixed(self.name()?, &self.take()?);
        let (start, end) = (self.at, self.at + length);
        let raw = self.bytes.get(start..end).ok_or(WireError::Short)?;
        record.rdata = self.bytes.slice(start..end);
        if let Some(layout) = Layout::of(record.rtype) {
            let mut rdata = raw[..layout.first_name(raw)?].to_vec();
            self.at += rdata.len();
            for _ in 0..layout.names {
                rdata.extend(self.name()?.as_slice());
            }
            let tail = self.bytes.get(self.at..end).ok_or(WireError::Field("record length"))?;
            rdata.extend(tail);
            record.rdata = rdata.into();
        }
        self.at = end;
        Ok(record)
    }
}

/// The offsets of the suffixes written so far. Most messages have too few to repay hashing them.
#[derive(Default)]
struct Suffixes<'a> {
    first: [(&'a [u8], u16); 12],
    count: usize,
    rest: HashMap<&'a [u8], u16>,
}

impl<'a> Suffixes<'a> {
    fn get(&self, suffix: &[u8]) -> Option<u16> {
        let found = self.first.iter().take(self.count).find(|(known, _)| *known == suffix);
        found.map(|(_, offset)| offset).or_else(|| self.rest.get(suffix)).copied()
    }

    fn insert(&mut self, suffix: &'a [u8], offset: u16) {
        match self.first.get_mut(self.count) {
            Some(place) => *place = (suffix, offset),
            None => drop(self.rest.insert(suffix, offset)),
        }
        self.count += 1;
    }
}

struct Writer<'a> {
    out: Vec<u8>,
    /// `None` when not compressing.
    seen: Option<Suffixes<'a>>,
}

impl<'a> Writer<'a> {
    fn name(&mut self, mut name: &'a [u8]) {
        while let (Some(seen), &[length @ 1..=63, ..]) = (&mut self.seen, name) {
            if let Some(offset) = seen.get(name) {
                return self.out.extend((0xc000 | offset).to_be_bytes());
            }
            if self.out.len() <= MAX_POINTER {
                seen.insert(name, self.out.len() as u16);
            }
            let (label, rest) = name.split_at(1 + usize::from(length));
            self.out.extend(label);
            name = rest;
        }
        self.out.extend(name);
    }

    fn record(&mut self, record: &'a Record) {
        self.name(record.owner.as_slice());
        record.put_fixed(0, &mut self.out);
        let start = self.out.len();
        let mut copied = 0;
        for range in compressible_names(record.rtype, &record.rdata) {
            self.out.extend(&record.rdata[copied..range.start]);
            copied = range.end;
            self.name(&record.rdata[range]);
        }
        self.out.extend(&record.rdata[copied..]);
        let length = (self.out.len() - start) as u16;
        self.out[start - 2..start].copy_from_slice(&length.to_be_bytes());
    }
}
