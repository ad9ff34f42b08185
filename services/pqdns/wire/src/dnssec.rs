//! The fields of DNSSEC's record types (RFC 4034, RFC 5155).

use bytes::{Buf, Bytes, TryGetError};
use domain::rdata::dnssec::RtypeBitmap;

use crate::{Name, Record, Rtype, ToName, WireError, split_name, wildcard};

/// An RRSIG's data before the signer's name.
pub const RRSIG_FIXED_BYTES: usize = 18;

impl From<TryGetError> for WireError {
    fn from(_: TryGetError) -> Self {
        Self::Short
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dnskey {
    pub flags: u16,
    pub protocol: u8,
    pub algorithm: u8,
    pub public_key: Bytes,
}

impl Dnskey {
    pub const ZONE: u16 = 0x0100;
    pub const REVOKE: u16 = 0x0080;
    pub const SEP: u16 = 0x0001;
    pub const PROTOCOL: u8 = 3;

    pub fn parse(rdata: &Bytes) -> Result<Self, WireError> {
        let mut rest = rdata.clone();
        let (flags, protocol, algorithm) = (rest.try_get_u16()?, rest.try_get_u8()?, rest.try_get_u8()?);
        Ok(Self { flags, protocol, algorithm, public_key: rest })
    }

    pub fn rdata(&self) -> Bytes {
        [&self.flags.to_be_bytes()[..], &[self.protocol, self.algorithm], &self.public_key].concat().into()
    }

    /// RFC 4034, appendix B.
    pub fn tag(&self) -> u16 {
        let word = |pair: &[u8]| u64::from(pair[0]) << 8 | pair.get(1).map_or(0, |&low| u64::from(low));
        let sum: u64 = self.rdata().chunks(2).map(word).sum();
        (sum + (sum >> 16 & 0xffff)) as u16
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ds {
    pub key_tag: u16,
    pub algorithm: u8,
    pub digest_type: u8,
    pub digest: Bytes,
}

impl Ds {
    pub fn parse(rdata: &Bytes) -> Result<Self, WireError> {
        let mut rest = rdata.clone();
        let (key_tag, algorithm, digest_type) = (rest.try_get_u16()?, rest.try_get_u8()?, rest.try_get_u8()?);
        Ok(Self { key_tag, algorithm, digest_type, digest: rest })
    }

    pub fn rdata(&self) -> Bytes {
        [&self.key_tag.to_be_bytes()[..], &[self.algorithm, self.digest_type], &self.digest].concat().into()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rrsig {
    pub type_covered: Rtype,
    pub algorithm: u8,
    pub labels: u8,
    pub original_ttl: u32,
    pub expiration: u32,
    pub inception: u32,
    pub key_tag: u16,
    pub signer: Name,
    pub signature: Bytes,
}

impl Rrsig {
    pub fn parse(rdata: &Bytes) -> Result<Self, WireError> {
        let mut rest = rdata.clone();
        let type_covered = Rtype::from_int(rest.try_get_u16()?);
        let (algorithm, labels, original_ttl) = (rest.try_get_u8()?, rest.try_get_u8()?, rest.try_get_u32()?);
        let (expiration, inception, key_tag) =
            (rest.try_get_u32()?, rest.try_get_u32()?, rest.try_get_u16()?);
        let (signer, signature) = split_name(&rest)?;
        Ok(Self {
            type_covered,
            algorithm,
            labels,
            original_ttl,
            expiration,
            inception,
            key_tag,
            signer,
            signature,
        })
    }

    pub fn rdata(&self) -> Bytes {
        let mut out = self.fields(&self.signer);
        out.extend(&self.signature);
        out.into()
    }

    fn fields(&self, signer: &Name) -> Vec<u8> {
        let mut out = Vec::with_capacity(256);
        out.extend(self.type_covered.to_int().to_be_bytes());
        out.extend([self.algorithm, self.labels]);
        for number in [self.original_ttl, self.expiration, self.inception] {
            out.extend(number.to_be_bytes());
        }
        out.extend(self.key_tag.to_be_bytes());
        out.extend(signer.as_slice());
        out
    }

    /// Times compare as serial numbers (RFC 4034, 3.1.5).
    pub fn expired(&self, now: u32) -> bool {
        (self.expiration.wrapping_sub(now) as i32) < 0
    }

    pub fn not_yet_valid(&self, now: u32) -> bool {
        (now.wrapping_sub(self.inception) as i32) < 0
    }

    /// The wildcard that `owner` was expanded from, if the label count says it was (RFC 4035, 5.3.2).
    pub fn wildcard_source(&self, owner: &Name) -> Option<Name> {
        let extra = owner.rrsig_label_count().checked_sub(self.labels).filter(|&extra| extra > 0)?;
        let extra = usize::from(extra) + usize::from(owner.first().is_wildcard());
        wildcard(&owner.iter_suffixes().nth(extra)?)
    }

    /// What the signature covers (RFC 4034, 3.1.8.1). The records are one RRset, in any order and case.
    pub fn signing_input<'a>(&self, rrset: impl IntoIterator<Item = &'a Record>) -> Vec<u8> {
        let mut out = self.fields(&self.signer.to_canonical_name());
        let mut rrset = rrset.into_iter().peekable();
        let Some(&first) = rrset.peek() else { return out };
        let owner = self.wildcard_source(&first.owner).unwrap_or_else(|| first.owner.clone());
        let owner = owner.as_slice().to_ascii_lowercase();
        let header = Record { ttl: self.original_ttl, ..first.clone() };
        let mut rdatas: Vec<Bytes> = rrset.map(Record::canonical_rdata).collect();
        rdatas.sort_unstable();
        rdatas.dedup();
        for rdata in rdatas {
            out.extend(&owner);
            header.put_fixed(rdata.len() as u16, &mut out);
            out.extend(&rdata);
        }
        out
    }
}

/// The types at a name, as NSEC and NSEC3 list them (RFC 4034, 4.1.2).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypeBitmap(RtypeBitmap<Bytes>);

impl TypeBitmap {
    /// `domain`'s builder searches its windows for every type, which is slow for a bitmap that has them all.
    pub fn new(types: impl IntoIterator<Item = Rtype>) -> Self {
        let mut numbers: Vec<u16> = types.into_iter().map(Rtype::to_int).collect();
        numbers.sort_unstable();
        let mut out = Vec::new();
        for window in numbers.chunk_by(|a, b| a >> 8 == b >> 8) {
            let [number, highest] = window[window.len() - 1].to_be_bytes();
            out.extend([number, highest / 8 + 1]);
            let start = out.len();
            out.resize(start + usize::from(highest / 8 + 1), 0);
            for rtype in window {
                out[start + usize::from(rtype & 0xff) / 8] |= 0x80 >> (rtype % 8);
            }
        }
        Self(RtypeBitmap::from_octets(out.into()).expect("each window has 1 to 32 bytes"))
    }

    pub fn parse(bytes: Bytes) -> Result<Self, WireError> {
        let malformed = || WireError::Field("type bitmap");
        let bitmap = RtypeBitmap::from_octets(bytes).map_err(|_| malformed())?;
        // `domain` checks the windows' lengths, but not their order.
        let (mut rest, mut previous) = (bitmap.as_slice(), None);
        while let &[number, length, ref tail @ ..] = rest {
            if previous >= Some(number) {
                return Err(malformed());
            }
            (rest, previous) = (&tail[length.into()..], Some(number));
        }
        Ok(Self(bitmap))
    }

    pub fn as_slice(&self) -> &[u8] {
        self.0.as_slice()
    }

    pub fn contains(&self, rtype: Rtype) -> bool {
        self.0.contains(rtype)
    }

    pub fn iter(&self) -> impl Iterator<Item = Rtype> {
        self.0.iter()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Nsec {
    pub next: Name,
    pub types: TypeBitmap,
}

impl Nsec {
    pub fn parse(rdata: &Bytes) -> Result<Self, WireError> {
        let (next, types) = split_name(rdata)?;
        Ok(Self { next, types: TypeBitmap::parse(types)? })
    }

    pub fn rdata(&self) -> Bytes {
        [self.next.as_slice(), self.types.as_slice()].concat().into()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Nsec3 {
    pub hash_algorithm: u8,
    pub flags: u8,
    pub iterations: u16,
    /// At most 255 bytes, as is `next_hash`.
    pub salt: Bytes,
    pub next_hash: Bytes,
    pub types: TypeBitmap,
}

impl Nsec3 {
    pub const SHA1: u8 = 1;
    pub const OPT_OUT: u8 = 1;

    pub fn parse(rdata: &Bytes) -> Result<Self, WireError> {
        let mut rest = rdata.clone();
        let (hash_algorithm, flags, iterations) =
            (rest.try_get_u8()?, rest.try_get_u8()?, rest.try_get_u16()?);
        let mut counted = || match usize::from(rest.try_get_u8()?) {
            length if length <= rest.len() => Ok(rest.split_to(length)),
            _ => Err(WireError::Short),
        };
        let (salt, next_hash) = (counted()?, counted()?);
        Ok(Self { hash_algorithm, flags, iterations, salt, next_hash, types: TypeBitmap::parse(rest)? })
    }

    pub fn rdata(&self) -> Bytes {
        let mut out = vec![self.hash_algorithm, self.flags];
        out.extend(self.iterations.to_be_bytes());
        for counted in [&self.salt, &self.next_hash] {
            out.push(counted.len() as u8);
            out.extend(counted);
        }
        out.extend(self.types.as_slice());
        out.into()
    }
}
