use bytes::{Buf, Bytes};

use crate::{Class, Name, Record, Rtype, WireError};

/// The OPT record (RFC 6891).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edns {
    pub udp_size: u16,
    /// The upper eight bits of the response code.
    pub extended_rcode: u8,
    pub version: u8,
    pub dnssec_ok: bool,
    /// Code and data.
    pub options: Vec<(u16, Bytes)>,
}

impl Edns {
    pub const COOKIE: u16 = 10;
    pub const EXTENDED_ERROR: u16 = 15;

    pub fn new(udp_size: u16, dnssec_ok: bool) -> Self {
        Self { udp_size, extended_rcode: 0, version: 0, dnssec_ok, options: Vec::new() }
    }

    pub fn option(&self, code: u16) -> Option<&Bytes> {
        self.options.iter().find(|(found, _)| *found == code).map(|(_, data)| data)
    }

    /// The first Extended DNS Error (RFC 8914): its code and text.
    pub fn extended_error(&self) -> Option<(u16, String)> {
        let (code, text) = self.option(Self::EXTENDED_ERROR)?.split_first_chunk()?;
        Some((u16::from_be_bytes(*code), String::from_utf8_lossy(text).into_owned()))
    }

    pub fn add_extended_error(&mut self, code: u16, text: &str) {
        self.options.push((Self::EXTENDED_ERROR, [&code.to_be_bytes(), text.as_bytes()].concat().into()));
    }

    pub fn from_record(record: &Record) -> Result<Self, WireError> {
        let malformed = WireError::Field("OPT record");
        if !record.owner.is_root() {
            return Err(malformed);
        }
        let [extended_rcode, version, flags, _] = record.ttl.to_be_bytes();
        let mut options = Vec::new();
        let mut rest = record.rdata.clone();
        while !rest.is_empty() {
            match (rest.try_get_u16(), rest.try_get_u16().map(usize::from)) {
                (Ok(code), Ok(length)) if length <= rest.len() => options.push((code, rest.split_to(length))),
                _ => return Err(malformed),
            }
        }
        let dnssec_ok = flags & 0x80 != 0;
        Ok(Self { udp_size: record.class.to_int(), extended_rcode, version, dnssec_ok, options })
    }

    pub fn to_record(&self) -> Record {
        let mut rdata = Vec::new();
        for (code, data) in &self.options {
            rdata.extend(code.to_be_bytes());
            rdata.extend((data.len() as u16).to_be_bytes());
            rdata.extend(data);
        }
        let ttl = u32::from_be_bytes([self.extended_rcode, self.version, u8::from(self.dnssec_ok) << 7, 0]);
        Record { class: Class::from_int(self.udp_size), ..Record::new(Name::root(), Rtype::OPT, ttl, rdata) }
    }
}
