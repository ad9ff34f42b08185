use std::net::IpAddr;

use bytes::Bytes;

use crate::layout::Layout;
use crate::{Class, Name, Rtype, WireError, split_name};

/// Type, class, TTL and data length.
pub(crate) const FIXED_BYTES: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Record {
    pub owner: Name,
    pub rtype: Rtype,
    pub class: Class,
    pub ttl: u32,
    /// With no compression pointers.
    pub rdata: Bytes,
}

/// That of an A or AAAA record.
pub fn address(rtype: Rtype, rdata: &[u8]) -> Option<IpAddr> {
    match rtype {
        Rtype::A => <[u8; 4]>::try_from(rdata).ok().map(IpAddr::from),
        Rtype::AAAA => <[u8; 16]>::try_from(rdata).ok().map(IpAddr::from),
        _ => None,
    }
}

impl Record {
    pub fn new(owner: Name, rtype: Rtype, ttl: u32, rdata: impl Into<Bytes>) -> Self {
        Self { owner, rtype, class: Class::IN, ttl, rdata: rdata.into() }
    }

    /// Its uncompressed length.
    pub fn wire_len(&self) -> usize {
        self.owner.len() + FIXED_BYTES + self.rdata.len()
    }

    /// The data as signatures cover it (RFC 4034, 6.2).
    pub fn canonical_rdata(&self) -> Bytes {
        let ranges = Layout::of(self.rtype).and_then(|layout| layout.name_ranges(&self.rdata).ok());
        let ranges = ranges.unwrap_or_default();
        // A label's length byte is at most 63, so never an upper-case letter.
        if !ranges.iter().any(|range| self.rdata[range.clone()].iter().any(u8::is_ascii_uppercase)) {
            return self.rdata.clone();
        }
        let mut lowered = self.rdata.to_vec();
        for range in ranges {
            lowered[range].make_ascii_lowercase();
        }
        lowered.into()
    }

    /// The first name in the data: the target of an NS, CNAME, DNAME, MX or SRV record.
    pub fn target(&self) -> Option<Name> {
        let at = Layout::of(self.rtype)?.first_name(&self.rdata).ok()?;
        split_name(&self.rdata.slice(at..)).ok().map(|(name, _)| name)
    }

    /// The type that an RRSIG covers; for any other record, its own.
    pub fn covered_type(&self) -> Rtype {
        match (self.rtype, self.rdata.first_chunk()) {
            (Rtype::RRSIG, Some(&covered)) => Rtype::from_int(u16::from_be_bytes(covered)),
            _ => self.rtype,
        }
    }

    /// Its uncompressed wire form.
    pub fn to_wire(&self) -> Result<Vec<u8>, WireError> {
        let length = u16::try_from(self.rdata.len()).map_err(|_| WireError::TooLarge(self.wire_len()))?;
        let mut out = Vec::with_capacity(self.wire_len());
        out.extend(self.owner.as_slice());
        self.put_fixed(length, &mut out);
        out.extend(&self.rdata);
        Ok(out)
    }

    /// Reads exactly one uncompressed record.
    pub fn from_wire(bytes: &Bytes) -> Result<Self, WireError> {
        let (owner, rest) = split_name(bytes)?;
        let (mut record, length) = Self::from_fixed(owner, rest.first_chunk().ok_or(WireError::Short)?);
        record.rdata = rest.slice(FIXED_BYTES..);
        if record.rdata.len() != length {
            return Err(WireError::Field("record length"));
        }
        if let Some(layout) = Layout::of(record.rtype) {
            layout.name_ranges(&record.rdata)?;
        }
        Ok(record)
    }

    pub(crate) fn put_fixed(&self, rdata_len: u16, out: &mut Vec<u8>) {
        out.extend(self.rtype.to_int().to_be_bytes());
        out.extend(self.class.to_int().to_be_bytes());
        out.extend(self.ttl.to_be_bytes());
        out.extend(rdata_len.to_be_bytes());
    }

    /// The record without its data, and the length that the data claims.
    pub(crate) fn from_fixed(owner: Name, fixed: &[u8; FIXED_BYTES]) -> (Self, usize) {
        let [t0, t1, c0, c1, l0, l1, l2, l3, n0, n1] = *fixed;
        let record = Self {
            owner,
            rtype: Rtype::from_int(u16::from_be_bytes([t0, t1])),
            class: Class::from_int(u16::from_be_bytes([c0, c1])),
            ttl: u32::from_be_bytes([l0, l1, l2, l3]),
            rdata: Bytes::new(),
        };
        (record, u16::from_be_bytes([n0, n1]).into())
    }
}
