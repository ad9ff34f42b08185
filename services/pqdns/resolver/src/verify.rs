//! Checks one RRset against its zone's keys (RFC 4035, 5.3). An SL-DNSSEC MAC is one more algorithm.

use pqdns_channel::MacKey;
use pqdns_crypto::Hash;
use pqdns_wire::{Name, Rrsig, Rtype, ToName, show_name};

use crate::fault::{Code, Fault, Result};
use crate::keys::Key;
use crate::limits;
use crate::rrset::Rrset;
use crate::work::Work;

pub struct Verifier<'a> {
    pub zone: &'a Name,
    pub keys: &'a [Key],
    /// Only if this very response was asked for with one of this zone's KEM keys.
    pub mac: Option<(&'a MacKey, Hash)>,
    /// Classical signatures are passed over.
    pub post_quantum_only: bool,
    pub work: &'a Work,
    pub now: u32,
}

pub struct Verified {
    /// Capped by the signature's original TTL and expiry.
    pub ttl: u32,
    /// The wildcard that the set was expanded from. The caller must prove that no closer name exists.
    pub wildcard: Option<Name>,
}

impl Verifier<'_> {
    /// One good signature that the policy admits is enough, whatever the others are (RFC 6840, 5.4 and 5.11).
    pub fn verify(&self, set: &Rrset) -> Result<Verified> {
        let (mut checks, mut worst) = (0, None::<Fault>);
        let mut passed_over = false;
        for rrsig in set.rrsigs().filter(|rrsig| rrsig.signer == *self.zone) {
            if self.post_quantum_only && !self.is_post_quantum(rrsig.algorithm) {
                passed_over = true;
                continue;
            }
            match self.check(set, &rrsig, &mut checks) {
                Ok(()) => {
                    let ttl = set.ttl.min(rrsig.original_ttl).min(rrsig.expiration.wrapping_sub(self.now));
                    return Ok(Verified { ttl, wildcard: rrsig.wildcard_source(&set.owner) });
                }
                Err(limit) if !limit.is_bogus() => return Err(limit.about(set)),
                // A signature by a key we do not hold explains least.
                Err(fault) if worst.as_ref().is_none_or(|worst| worst.code == Code::DnskeyMissing) => {
                    worst = Some(fault);
                }
                Err(_) => {}
            }
        }
        let zone = show_name(self.zone);
        let unsigned = || match passed_over {
            // Not `RrsigsMissing`, which sends the walk looking for a zone cut: this zone did sign.
            true => Fault::new(Code::Bogus, format!("the post-quantum signature of {zone} is missing")),
            false => Fault::new(Code::RrsigsMissing, format!("no signature by {zone}")),
        };
        Err(worst.unwrap_or_else(unsigned).about(set))
    }

    /// A MAC is, since its key comes from a KEM.
    fn is_post_quantum(&self, algorithm: u8) -> bool {
        self.mac.is_some_and(|(mac, _)| mac.algorithm == algorithm)
            || self.keys.iter().any(|key| key.post_quantum && key.dnskey.algorithm == algorithm)
    }

    /// For sets that no wildcard may stand for: a renamed NSEC would deny what exists. Gives the TTL.
    pub fn verify_exact(&self, set: &Rrset) -> Result<u32> {
        match self.verify(set)? {
            Verified { ttl, wildcard: None } => Ok(ttl),
            _ => Err(Fault::new(Code::Bogus, "it was expanded from a wildcard").about(set)),
        }
    }

    fn check(&self, set: &Rrset, rrsig: &Rrsig, checks: &mut usize) -> Result<()> {
        let tag = rrsig.key_tag;
        let bogus = |code, why: &str| Err(Fault::new(code, format!("the RRSIG of key {tag} {why}")));
        let zone_labels = self.zone.label_count() - 1;
        let owner_labels = set.owner.rrsig_label_count();
        if rrsig.labels > owner_labels || usize::from(rrsig.labels) < zone_labels {
            return bogus(Code::Bogus, "has an impossible label count");
        }
        if rrsig.expired(self.now) {
            return bogus(Code::SignatureExpired, "has expired");
        }
        if rrsig.not_yet_valid(self.now) {
            return bogus(Code::SignatureNotYetValid, "is not yet valid");
        }
        if let Some((mac, hash)) =
            self.mac.filter(|(mac, _)| (mac.algorithm, mac.key_tag) == (rrsig.algorithm, tag))
        {
            if set.rtype == Rtype::DNSKEY {
                return bogus(Code::Bogus, "holds a MAC, which cannot vouch for keys");
            }
            count(checks)?;
            self.work.spend_mac_check()?;
            let good = hash.verify_hmac(&mac.key, &rrsig.signing_input(&set.records), &rrsig.signature);
            return if good { Ok(()) } else { bogus(Code::Bogus, "holds a wrong MAC") };
        }
        let mut verdict = bogus(Code::DnskeyMissing, "matches no trusted DNSKEY");
        let mut input = None;
        for key in self.keys.iter().filter(|key| (key.tag, key.dnskey.algorithm) == (tag, rrsig.algorithm)) {
            verdict = match (key.objection(), &key.verifier) {
                (Some(objection), _) => Err(objection),
                (None, None) => bogus(Code::Bogus, "names a key that cannot check signatures"),
                (None, Some(verifier)) => {
                    count(checks)?;
                    self.work.spend_signature_check(key.post_quantum)?;
                    let input = input.get_or_insert_with(|| rrsig.signing_input(&set.records));
                    if verifier.verify(input, &rrsig.signature) {
                        return Ok(());
                    }
                    bogus(Code::Bogus, "does not verify")
                }
            };
        }
        verdict
    }
}

fn count(checks: &mut usize) -> Result<()> {
    *checks += 1;
    if *checks > limits::CHECKS_PER_RRSET {
        let reason = format!("it needs more than {} signature checks", limits::CHECKS_PER_RRSET);
        return Err(Fault::new(Code::Other, reason).during_validation());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use pqdns_wire::{Bytes, Record};

    use super::*;

    /// The resolver never asks for keys with a KEM key, so only this test reaches the last line of defence.
    #[test]
    fn a_right_mac_vouches_for_data_but_not_for_keys() {
        let (zone, work) = (Name::root(), Work::default());
        let key = MacKey { algorithm: 118, key_tag: 1, key: vec![1; 32] };
        let verifier = Verifier {
            zone: &zone,
            keys: &[],
            mac: Some((&key, Hash::Sha256)),
            post_quantum_only: true,
            work: &work,
            now: 1,
        };
        let verdicts = [Rtype::TXT, Rtype::DNSKEY].map(|rtype| {
            let mut set = Rrset::of(Record::new(Name::root(), rtype, 60, vec![0; 4]));
            let mut rrsig = Rrsig {
                type_covered: rtype,
                algorithm: key.algorithm,
                labels: 0,
                original_ttl: 60,
                expiration: 2,
                inception: 0,
                key_tag: key.key_tag,
                signer: Name::root(),
                signature: Bytes::new(),
            };
            rrsig.signature = Hash::Sha256.hmac(&key.key, &rrsig.signing_input(&set.records)).into();
            set.signatures.push(Record::new(Name::root(), Rtype::RRSIG, 60, rrsig.rdata()));
            verifier.verify(&set).err().map(|fault| fault.code)
        });
        assert_eq!(verdicts, [None, Some(Code::Bogus)]);
    }
}
