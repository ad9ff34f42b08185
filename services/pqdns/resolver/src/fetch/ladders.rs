//! The ladders of Merkle Tree Ladder mode. Each is kept with the validated key that signed it, and goes when that does.

use pqdns_channel::{Call, Reply};
use pqdns_crypto::mtl::{Signature, Tag, TrustedLadders};
use pqdns_wire::{Dnskey, Name, Question, Rrsig, Rtype, ToName};

use super::Fetch;
use crate::fault::{Code, Fault, Result};
use crate::keys::{Key, ZoneKeys};
use crate::response::Response;
use crate::work::Work;

impl Key {
    pub fn ladders(&self) -> Option<&TrustedLadders> {
        self.verifier.as_ref()?.ladders().filter(|_| self.objection().is_none())
    }
}

impl Fetch<'_> {
    /// Of the ladders that the question lists. Beside a ZSK, a KSK signs nothing but the DNSKEY set.
    pub fn tags(&self) -> Vec<Tag> {
        let Some(ZoneKeys { keys, .. }) = self.keys.filter(|_| self.offers_kem && self.resolver.sig_tag)
        else {
            return Vec::new();
        };
        let is_ksk = |key: &Key| key.dnskey.flags & Dnskey::SEP != 0;
        let has_zsk = keys.iter().any(|key| key.verifier.is_some() && !is_ksk(key));
        let signers = keys.iter().filter(|key| !(has_zsk && is_ksk(key)));
        signers.filter_map(|key| key.ladders()?.tag()).collect()
    }

    /// A server without a sidecar sends no ladder unasked, but the signature of its SOA is always full.
    pub(super) async fn gather_ladders(&self, response: &Response) -> Result<()> {
        let Some(ZoneKeys { keys, .. }) = self.keys else { return Ok(()) };
        let (zone, server) = (&self.zone.name, response.server);
        if learn(keys, zone, response, self.work)? {
            return Ok(());
        }
        self.work.spend_ask()?;
        let question = Question::new(zone.to_canonical_name(), Rtype::SOA);
        let soa = match self.resolver.upstream.call(Call::Ask(self.ask(server, &question, &[])?)).await {
            Reply::Answer(answer) => self.parse(answer, &question, server)?,
            Reply::Failure(failure) => return Err(Fault::new(Code::NetworkError, failure.to_string())),
            _ => return Err(Fault::new(Code::Other, "the sidecar replied to another call")),
        };
        learn(keys, zone, &soa, self.work).map(drop)
    }
}

/// The zone's signatures in this mode, each with the ladders of a key that it may be by.
fn signatures<'a>(keys: &'a [Key], zone: &Name, response: &Response) -> Vec<(Rrsig, &'a TrustedLadders)> {
    if keys.iter().all(|key| key.ladders().is_none()) {
        return Vec::new();
    }
    let rrsigs = response.answer.iter().chain(&response.authority).flat_map(|set| set.rrsigs());
    let with_keys = |rrsig: Rrsig| {
        let id = (rrsig.key_tag, rrsig.algorithm);
        let named = keys.iter().filter(move |key| (key.tag, key.dnskey.algorithm) == id);
        named.filter_map(move |key| Some((rrsig.clone(), key.ladders()?)))
    };
    rrsigs.filter(|rrsig| rrsig.signer == *zone).flat_map(with_keys).collect()
}

/// Keeps the genuine ladders of a response, wherever in it they stand. A new one costs a signature check.
/// Says whether each condensed signature can now be judged.
pub fn learn(keys: &[Key], zone: &Name, response: &Response, work: &Work) -> Result<bool> {
    let all = signatures(keys, zone, response);
    let parsed =
        all.iter().filter_map(|(rrsig, trusted)| Some((Signature::parse(&rrsig.signature)?, trusted)));
    let mut condensed = Vec::new();
    for (Signature { path, ladder }, trusted) in parsed {
        let Some(ladder) = ladder else {
            condensed.push(path);
            continue;
        };
        if !trusted.holds(&ladder) {
            work.spend_signature_check(true)?;
        }
        trusted.learn(&ladder);
    }
    Ok(condensed.iter().all(|path| keys.iter().filter_map(Key::ladders).any(|trusted| trusted.cover(path))))
}
