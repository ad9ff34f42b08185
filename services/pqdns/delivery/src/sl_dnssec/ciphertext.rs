//! How a query carries its ciphertext, and the MAC key that follows from it.

use bytes::Bytes;
use pqdns_crypto::Hash;
use pqdns_wire::{Dnskey, Message, Name, Question, Record, Rrsig, Rtype};

/// The record without its ciphertext.
pub(super) const RECORD_BYTES: usize = 15;
/// The longest ciphertext beside the longest name and a cookie takes 10 at the smallest size.
pub(super) const MAX_PARTS: usize = 16;
const KDF_LABEL: &[u8] = b"SL-DNSSEC MAC key\0";

/// A DNSKEY record with owner `.`, whose flags are the KEM key's tag (the paper's section 3.2).
#[derive(Clone)]
pub(super) struct Ciphertext {
    pub key_tag: u16,
    pub algorithm: u8,
    /// With `count`, in the TTL, which is thus 0 for a whole ciphertext.
    pub index: usize,
    pub count: usize,
    pub data: Bytes,
}

fn is_carrier(record: &Record) -> bool {
    record.rtype == Rtype::DNSKEY && record.owner.is_root()
}

/// The query without any ciphertext. `None` if it has none.
pub(super) fn strip(query: &Message) -> Option<Message> {
    query.additional.iter().any(is_carrier).then(|| {
        let mut plain = query.clone();
        plain.additional.retain(|record| !is_carrier(record));
        plain
    })
}

/// Whether the responder replaces this RRSIG by a MAC.
pub(super) fn is_replaceable(rrsig: &Rrsig, zone: &Name) -> bool {
    rrsig.signer == *zone && rrsig.type_covered != Rtype::DNSKEY
}

impl Ciphertext {
    pub fn find(query: &Message) -> Option<Self> {
        let record = query.additional.iter().find(|record| is_carrier(record))?;
        let Dnskey { flags: key_tag, algorithm, public_key: data, .. } = Dnskey::parse(&record.rdata).ok()?;
        let (last, index) = ((record.ttl >> 8) as usize, (record.ttl & 0xff) as usize);
        (index <= last && last < MAX_PARTS).then_some(Self {
            key_tag,
            algorithm,
            index,
            count: last + 1,
            data,
        })
    }

    /// `plain` with this record before its OPT.
    pub fn added_to(&self, plain: &Message) -> Message {
        let Self { key_tag: flags, algorithm, index, count, data } = self.clone();
        let rdata = Dnskey { flags, protocol: Dnskey::PROTOCOL, algorithm, public_key: data }.rdata();
        let mut query = plain.clone();
        query
            .additional
            .insert(0, Record::new(Name::root(), Rtype::DNSKEY, ((count - 1) << 8 | index) as u32, rdata));
        query
    }

    /// As few parts of at most `room` bytes as hold it, of even size.
    pub fn split(&self, room: usize) -> Option<Vec<Self>> {
        let count = (room > 0).then(|| self.data.len().div_ceil(room)).filter(|&count| count <= MAX_PARTS)?;
        let edge = |index: usize| self.data.len() * index / count;
        let part =
            |index| Self { index, count, data: self.data.slice(edge(index)..edge(index + 1)), ..*self };
        Some((0..count).map(part).collect())
    }

    /// Serves one zone, key, ciphertext and question: a MAC is worthless in any other exchange.
    pub fn mac_key(&self, hash: Hash, shared_secret: &[u8], zone: &Name, question: &Question) -> Vec<u8> {
        crate::Operation::KeyDerivation.count();
        let info = [
            KDF_LABEL,
            &zone.as_slice().to_ascii_lowercase(),
            &[self.algorithm],
            &self.key_tag.to_be_bytes(),
            &self.data,
            &question.name.as_slice().to_ascii_lowercase(),
            &question.rtype.to_int().to_be_bytes(),
            &question.class.to_int().to_be_bytes(),
        ];
        hash.hkdf(shared_secret, &info.concat())
    }
}
