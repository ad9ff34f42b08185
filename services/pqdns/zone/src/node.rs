//! One name with its RRsets, and the rules for which of them are signed (RFC 4035, 2.2 and 2.3).

use pqdns_wire::{Class, HEADER_BYTES, Rtype, TypeBitmap};

use crate::places::Place;
use crate::store::Stored;

/// Type, class, TTL and data length.
pub(crate) const RECORD_FIXED_BYTES: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Authoritative,
    /// A delegation with a DS record.
    SecureCut,
    InsecureCut,
    /// Glue, or data that a delegation hides.
    BelowCut,
    BelowDname,
    /// It has nothing but RRSIG, NSEC or NSEC3 records, so the name does not exist.
    OnlyProofs,
}

impl Standing {
    /// Whether denial of existence accounts for the name.
    pub fn is_in_chain(self) -> bool {
        matches!(self, Self::Authoritative | Self::SecureCut | Self::InsecureCut)
    }

    pub fn signs(self, rtype: Rtype) -> bool {
        match self {
            Self::Authoritative | Self::OnlyProofs => rtype != Rtype::RRSIG,
            Self::SecureCut | Self::InsecureCut => matches!(rtype, Rtype::DS | Rtype::NSEC),
            Self::BelowCut | Self::BelowDname => false,
        }
    }
}

pub(crate) fn is_proof(rtype: Rtype) -> bool {
    matches!(rtype, Rtype::RRSIG | Rtype::NSEC | Rtype::NSEC3)
}

pub(crate) struct Node<'a> {
    pub owner: &'a [u8],
    pub standing: Standing,
    /// By type, then in canonical order.
    pub records: Vec<Stored<'a>>,
}

impl<'a> Node<'a> {
    pub fn rrsets(&self) -> impl Iterator<Item = Rrset<'_, 'a>> {
        self.records.chunk_by(|a, b| a.rtype == b.rtype).map(|records| Rrset { owner: self.owner, records })
    }

    pub fn rrset(&self, rtype: Rtype) -> Option<Rrset<'_, 'a>> {
        self.rrsets().find(|rrset| rrset.rtype() == rtype)
    }

    pub fn records_of(&self, rtype: Rtype) -> &[Stored<'a>] {
        self.rrset(rtype).map_or(&[], |rrset| rrset.records)
    }

    pub fn place(&self) -> Place {
        self.records.iter().map(|record| record.place).min().unwrap_or_default()
    }

    /// What the name's NSEC or NSEC3 record lists, once the signer has added the types `added`.
    pub fn bitmap(&self, added: &[Rtype]) -> TypeBitmap {
        let own = self.rrsets().map(|rrset| rrset.rtype()).filter(|&rtype| !is_proof(rtype));
        let listed = own.filter(|&rtype| rtype == Rtype::NS || self.standing.signs(rtype));
        let signed = self.standing != Standing::InsecureCut || added.contains(&Rtype::NSEC);
        TypeBitmap::new(listed.chain(added.iter().copied()).chain(signed.then_some(Rtype::RRSIG)))
    }
}

/// At least one record, all of one type, in canonical order.
#[derive(Clone, Copy)]
pub(crate) struct Rrset<'r, 'a> {
    pub owner: &'a [u8],
    pub records: &'r [Stored<'a>],
}

impl Rrset<'_, '_> {
    pub fn rtype(&self) -> Rtype {
        self.records[0].rtype
    }

    /// The lowest (RFC 2181, 5.2).
    pub fn ttl(&self) -> u32 {
        self.records.iter().map(|record| record.ttl).min().unwrap_or_default()
    }

    /// The size of an answer with only these records, their owners compressed.
    pub fn answer_bytes(&self) -> usize {
        let question = self.owner.len() + 4;
        HEADER_BYTES
            + question
            + self.records.iter().map(|record| answer_record_bytes(record.rdata.len())).sum::<usize>()
    }

    /// Appends the records as a signature covers them (RFC 4034, 3.1.8.1).
    pub fn put_signed_form(&self, original_ttl: u32, out: &mut Vec<u8>) {
        for record in self.records {
            out.extend(self.owner);
            out.extend(record.rtype.to_int().to_be_bytes());
            out.extend(Class::IN.to_int().to_be_bytes());
            out.extend(original_ttl.to_be_bytes());
            out.extend((record.rdata.len() as u16).to_be_bytes());
            out.extend(record.rdata);
        }
    }
}

/// A pointer to the owner, the fixed fields and the data.
pub(crate) fn answer_record_bytes(rdata_bytes: usize) -> usize {
    2 + RECORD_FIXED_BYTES + rdata_bytes
}
