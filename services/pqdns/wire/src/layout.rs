//! Where record data holds domain names.

use std::ops::Range;

use crate::name::name_len;
use crate::{Rtype, WireError};

/// `fixed` bytes, then `strings` character-strings, then `names` names; anything may follow.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    fixed: usize,
    strings: usize,
    pub names: usize,
    /// Only the types of RFC 1035 may be sent compressed (RFC 3597, 4).
    compressible: bool,
}

/// Where the names are that may be sent compressed. Malformed data has none.
pub fn compressible_names(rtype: Rtype, rdata: &[u8]) -> Vec<Range<usize>> {
    let layout = Layout::of(rtype).filter(|layout| layout.compressible);
    layout.and_then(|layout| layout.name_ranges(rdata).ok()).unwrap_or_default()
}

impl Layout {
    /// The types whose names are lowered for signing: RFC 4034, 6.2, without NSEC (RFC 6840, 5.1) and the
    /// historic A6. They include all that a receiver should decompress.
    pub fn of(rtype: Rtype) -> Option<Self> {
        let (fixed, strings, names, compressible) = match rtype {
            Rtype::NS | Rtype::MD | Rtype::MF | Rtype::CNAME => (0, 0, 1, true),
            Rtype::MB | Rtype::MG | Rtype::MR | Rtype::PTR => (0, 0, 1, true),
            Rtype::SOA | Rtype::MINFO => (0, 0, 2, true),
            Rtype::MX => (2, 0, 1, true),
            Rtype::DNAME | Rtype::NXT => (0, 0, 1, false),
            Rtype::RP => (0, 0, 2, false),
            Rtype::AFSDB | Rtype::RT | Rtype::KX => (2, 0, 1, false),
            Rtype::PX => (2, 0, 2, false),
            Rtype::SRV => (6, 0, 1, false),
            Rtype::NAPTR => (4, 3, 1, false),
            Rtype::SIG | Rtype::RRSIG => (18, 0, 1, false),
            _ => return None,
        };
        Some(Self { fixed, strings, names, compressible })
    }

    pub fn first_name(self, rdata: &[u8]) -> Result<usize, WireError> {
        let mut at = self.fixed;
        for _ in 0..self.strings {
            at += 1 + usize::from(*rdata.get(at).ok_or(WireError::Short)?);
        }
        if at < rdata.len() { Ok(at) } else { Err(WireError::Short) }
    }

    /// Where the names are in uncompressed data.
    pub fn name_ranges(self, rdata: &[u8]) -> Result<Vec<Range<usize>>, WireError> {
        let mut at = self.first_name(rdata)?;
        (0..self.names)
            .map(|_| {
                let start = at;
                at += name_len(&rdata[at..])?;
                Ok(start..at)
            })
            .collect()
    }
}
