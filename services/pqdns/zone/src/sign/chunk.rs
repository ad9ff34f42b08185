//! Signs RRsets and writes them out as text, one thread's share at a time.

use pqdns_crypto::{SigningKey, VerifyingKey};
use pqdns_wire::{Bytes, RRSIG_FIXED_BYTES, Rrsig, Rtype};

use super::ladders::KeySeries;
use super::previous::{Old, Tally};
use super::{Previous, Validity};
use crate::error::Result;
use crate::name;
use crate::node::{Rrset, answer_record_bytes};
use crate::places::Place;
use crate::rdata::put_record;
use crate::store::Stored;

/// A key, with what its signatures have in common.
pub(super) struct Signer<'a> {
    pub key: &'a SigningKey,
    pub tag: u16,
    pub apex: &'a [u8],
    pub validity: Validity,
    /// In Merkle Tree Ladder mode.
    pub series: Option<&'a KeySeries<'a>>,
    pub previous: Option<&'a Previous>,
    /// For the previous zone's signatures, unless it is known to be as this key signed it.
    pub verifier: Option<VerifyingKey>,
}

impl Signer<'_> {
    pub fn old(&self, rrset: Rrset) -> Result<Old> {
        match (self.previous, self.series, &self.verifier) {
            (None, ..) => Ok(Old::Missing),
            (Some(previous), Some(series), _) => series.old(previous, rrset, self),
            (Some(previous), None, Some(verifier)) => previous
                .find(rrset, self, |rrsig| verifier.verify(&signing_input(rrsig, rrset), &rrsig.signature)),
            (Some(previous), None, None) => previous.find(rrset, self, |_| true),
        }
    }

    /// What one of its signatures adds to an answer.
    pub fn answer_bytes(&self) -> usize {
        answer_record_bytes(RRSIG_FIXED_BYTES + self.apex.len() + self.key.algorithm().signature_bytes())
    }

    /// Appends the signing input. It starts as the RRSIG's data does (RFC 4034, 3.1.8.1).
    pub fn put_input(&self, rrset: Rrset, data: &mut Vec<u8>) {
        let (ttl, Validity { inception, expiration }) = (rrset.ttl(), self.validity);
        data.extend(rrset.rtype().to_int().to_be_bytes());
        data.extend([self.key.algorithm().number, name::rrsig_labels(rrset.owner)]);
        data.extend([ttl, expiration, inception].into_iter().flat_map(u32::to_be_bytes));
        data.extend(self.tag.to_be_bytes());
        data.extend(self.apex);
        rrset.put_signed_form(ttl, data);
    }
}

/// What a signature covers.
pub(super) fn signing_input(rrsig: &Rrsig, rrset: Rrset) -> Vec<u8> {
    let mut input = fields(rrsig);
    rrset.put_signed_form(rrsig.original_ttl, &mut input);
    input
}

/// An RRSIG's data, up to the signature.
fn fields(rrsig: &Rrsig) -> Vec<u8> {
    Rrsig { signature: Bytes::new(), ..rrsig.clone() }.rdata().into()
}

/// What a walk over the zone hands each RRset to, with its signers.
pub(super) trait RrsetSink: Default {
    fn put(&mut self, rrset: Rrset, signers: &[Signer]) -> Result<()>;

    /// For an RRset of one record that the signer has made.
    fn put_new(
        &mut self,
        owner: &[u8],
        rtype: Rtype,
        ttl: u32,
        rdata: &[u8],
        signers: &[Signer],
    ) -> Result<()> {
        self.put(Rrset { owner, records: &[Stored { rtype, ttl, place: Place::default(), rdata }] }, signers)
    }
}

#[derive(Default)]
pub(super) struct Chunk {
    pub text: Vec<u8>,
    pub records: u64,
    pub rrsigs: u64,
    pub tally: Tally,
    scratch: Vec<u8>,
}

impl RrsetSink for Chunk {
    /// Writes the records, and a signature from each signer.
    fn put(&mut self, rrset: Rrset, signers: &[Signer]) -> Result<()> {
        let (owner, rtype, ttl) = (rrset.owner, rrset.rtype(), rrset.ttl());
        for record in rrset.records {
            put_record(owner, ttl, rtype, record.rdata, &mut self.text);
        }
        for signer in signers {
            let (data, old) = (&mut self.scratch, signer.old(rrset)?);
            self.tally.count(&old, signer.verifier.is_some() || signer.series.is_some());
            let signature = if let Old::Good(rrsig) = old {
                *data = fields(&rrsig);
                signer
                    .series
                    .map(|series| series.lengthened(rrset, &rrsig))
                    .unwrap_or_else(|| rrsig.signature.into())
            } else {
                data.clear();
                signer.put_input(rrset, data);
                signer
                    .series
                    .map_or_else(|| signer.key.sign(data), |series| Ok(series.sign(rrset, signer, data)))?
            };
            data.truncate(RRSIG_FIXED_BYTES + signer.apex.len());
            data.extend(signature);
            put_record(owner, ttl, Rtype::RRSIG, data, &mut self.text);
        }
        self.rrsigs += signers.len() as u64;
        self.records += (rrset.records.len() + signers.len()) as u64;
        Ok(())
    }
}
