//! Online signing: signatures made afresh for each answer, of which none is kept.
//!
//! The name server's RRSIGs only say which RRsets to sign, and with which key.

use std::collections::HashMap;

use bytes::Bytes;
use pqdns_crypto::{Secret, SigningKey, ZoneKey};
use pqdns_wire::{Edns, Message, Name, Rcode, Rrsig, Rtype};

use crate::compact::compacted;
use crate::packet::Packet;
use crate::rrsigs::{remade, rrsig_in};
use crate::serving::OTHER_ERROR;
use crate::{Operation, SettingError};

/// A signature begins this long ago, for clocks that are behind.
const BACKDATING_SECONDS: u32 = 3600;
/// It outlasts the week for which a resolver may keep an answer (RFC 8767, 4).
const VALIDITY_SECONDS: u32 = 8 * 86_400;

/// By an RRSIG's signer, algorithm and key tag.
type Keys = HashMap<(Name, u8, u16), SigningKey>;

pub struct OnlineKeys {
    /// Those that sign all data, and those that sign compact denials.
    signing: Keys,
    denying: Keys,
}

/// An answer that is yet to be signed.
pub struct Unsigned {
    packet: Packet,
    /// Its RRSIGs that are to be made, and those that should be but whose key is missing.
    pub ours: usize,
    pub foreign: usize,
}

/// Key sets keep the signatures that the KSK made offline.
fn covers_data(rrsig: &Rrsig) -> bool {
    !matches!(rrsig.type_covered, Rtype::DNSKEY | Rtype::CDNSKEY | Rtype::CDS)
}

fn by_name(keys: Vec<ZoneKey>, flag: &str) -> Result<Keys, SettingError> {
    let named = keys.into_iter().map(|key| {
        let (id, name) = (key.algorithm_id(), (key.owner, key.dnskey.algorithm, key.dnskey.tag()));
        match key.secret {
            Secret::Signing(key) if key.algorithm().has_ladders => {
                Err(SettingError(format!("{flag} holds an MTL key ({id}), which signs whole zones only")))
            }
            Secret::Signing(key) => Ok((name, key)),
            Secret::Kem(_) => Err(SettingError(format!("{flag} holds a KEM key ({id}), which cannot sign"))),
        }
    });
    named.collect()
}

impl OnlineKeys {
    pub fn new(signing: Vec<ZoneKey>, denying: Vec<ZoneKey>) -> Result<Self, SettingError> {
        Ok(Self { signing: by_name(signing, "--sign-with")?, denying: by_name(denying, "--deny-with")? })
    }

    fn key_of(&self, rrsig: &Rrsig) -> Option<&SigningKey> {
        let keys = if rrsig.signature.is_empty() { &self.denying } else { &self.signing };
        keys.get(&(rrsig.signer.clone(), rrsig.algorithm, rrsig.key_tag)).filter(|_| covers_data(rrsig))
    }

    fn lacks_key(&self, rrsig: &Rrsig) -> bool {
        let is_due = rrsig.signature.is_empty() || (covers_data(rrsig) && !self.signing.is_empty());
        is_due && self.key_of(rrsig).is_none()
    }

    /// `None` if it is malformed. A denial is made compact, unless a key for that is missing.
    pub fn read(&self, answer: Bytes) -> Option<Unsigned> {
        let mut packet = Packet::parse(answer).ok()?;
        let compact = (!self.denying.is_empty()).then(|| compacted(&packet.message)).flatten();
        let rrsigs = |message: &Message| Vec::from_iter(message.records().filter_map(rrsig_in));
        let mut lacking = rrsigs(compact.as_ref().unwrap_or(&packet.message));
        lacking.retain(|rrsig| self.lacks_key(rrsig));
        if let Some(compact) = compact.filter(|_| lacking.iter().all(|rrsig| !rrsig.signature.is_empty())) {
            packet = Packet::encode(compact, packet.is_compressed()).ok()?;
        }
        let ours = rrsigs(&packet.message).iter().filter_map(|rrsig| self.key_of(rrsig)).count();
        Some(Unsigned { packet, ours, foreign: lacking.len() })
    }

    /// `now` is in Unix seconds.
    pub fn sign(&self, answer: &Unsigned, now: u32) -> Option<Bytes> {
        let (inception, expiration) =
            (now.wrapping_sub(BACKDATING_SECONDS), now.wrapping_add(VALIDITY_SECONDS));
        let signed = remade(
            &answer.packet.message,
            |rrsig| self.key_of(rrsig).is_some(),
            |rrsig, rrset| {
                let rrsig = Rrsig { inception, expiration, ..rrsig };
                let signature =
                    self.key_of(&rrsig)?.sign(&rrsig.signing_input(rrset.iter().copied())).ok()?;
                Operation::Signature.count();
                Some(Rrsig { signature: signature.into(), ..rrsig })
            },
        );
        let signed = signed.and_then(|signed| Packet::encode(signed, answer.packet.is_compressed()).ok());
        signed.map(|signed| signed.bytes).or_else(|| answer.refusal("the answer could not be signed"))
    }
}

impl Unsigned {
    /// For one with nothing to sign.
    pub fn into_bytes(self) -> Bytes {
        self.packet.bytes
    }

    /// SERVFAIL in its place: the signatures made offline are never sent instead.
    pub fn refusal(&self, reason: &str) -> Option<Bytes> {
        let answer: &Message = &self.packet.message;
        let mut reply = answer.reply(Rcode::SERVFAIL);
        if let Ok(Some(edns)) = answer.edns() {
            let mut edns = Edns::new(edns.udp_size, edns.dnssec_ok);
            edns.add_extended_error(OTHER_ERROR, reason);
            reply.set_edns(Some(&edns));
        }
        reply.encode(false).ok().map(Into::into)
    }
}
