//! Answers made from cached NSEC and NSEC3 records and wildcards (RFC 8198).
//!
//! This only picks the records that a server would have sent. `Proof` judges them, as it judges a response.
//!
//! Unbound 1.17 does this with NSEC alone, so in an NSEC3 zone it asks more than this resolver does.

use std::rc::Rc;
use std::time::Instant;

use data_encoding::BASE32HEX_NOPAD;
use pqdns_crypto::nsec3_hash;
use pqdns_wire::{Name, Nsec, Nsec3, Question, Rcode, Record, Rtype, common_ancestor, wildcard};

use super::Proof;
use super::cache::{DenialCache, Held};
use crate::answer::{Security, Segment};
use crate::limits;
use crate::rrset::Rrset;
use crate::work::Work;

pub struct Synthesis<'a> {
    pub cache: &'a mut DenialCache,
    /// The closest known zone that may hold the answer.
    pub zone: &'a Name,
    pub work: &'a Work,
    pub now: Instant,
}

impl Synthesis<'_> {
    /// `None` unless the cache proves a secure answer.
    pub fn answer(&mut self, Question { name, rtype, .. }: &Question) -> Option<Segment> {
        let is_deep = name.label_count() - self.zone.label_count() > limits::AGGRESSIVE_LABELS;
        if is_deep || matches!(*rtype, Rtype::ANY | Rtype::RRSIG | Rtype::NSEC | Rtype::NSEC3) {
            return None;
        }
        self.expansion(name, *rtype).or_else(|| self.denial(name, *rtype))
    }

    /// RFC 8198, 5.3.
    fn expansion(&mut self, name: &Name, rtype: Rtype) -> Option<Segment> {
        let (zone, now) = (self.zone, self.now);
        let enclosers = name.iter_suffixes().skip(1).take_while(|encloser| encloser.ends_with(zone));
        let (next_closer, source, data) =
            name.iter_suffixes().zip(enclosers).find_map(|(next_closer, encloser)| {
                let source = wildcard(&encloser)?;
                let mut cached = |rtype| self.cache.get(zone, rtype, &source, now);
                let data = cached(rtype).or_else(|| cached(Rtype::CNAME))?;
                Some((next_closer, source, data))
            })?;
        let span = match self.cache.preceding(zone, Rtype::NSEC, Some(&next_closer), now) {
            Some(span) => span,
            None => self.parameters().and_then(|chain| self.nsec3_at(&next_closer, &chain))?.0,
        };
        let proof = Proof::new(std::slice::from_ref(&span.set), zone, self.work);
        if proof.expansion(name, &source) != Ok(Security::Secure) {
            return None;
        }
        let mut segment = self.segment(Rcode::NOERROR, Some(&data), &[span]);
        let set = &mut segment.answer[0];
        set.owner = name.clone();
        for record in set.records.iter_mut().chain(&mut set.signatures) {
            record.owner = name.clone();
        }
        if set.rtype != rtype {
            segment.continues_at = Some(set.records.first().and_then(Record::target)?);
        }
        Some(segment)
    }

    /// RFC 8198, 5.1 and 5.2.
    fn denial(&mut self, name: &Name, rtype: Rtype) -> Option<Segment> {
        let mut authority = vec![self.cache.get(self.zone, Rtype::SOA, self.zone, self.now)?];
        for held in self.nsec_proof(name).or_else(|| self.nsec3_proof(name))? {
            if !authority.iter().any(|other| Rc::ptr_eq(other, &held)) {
                authority.push(held);
            }
        }
        let segment = self.segment(Rcode::NOERROR, None, &authority);
        let proof = Proof::new(&segment.authority, self.zone, self.work);
        if proof.no_data(name, rtype) == Ok(Security::Secure) {
            return Some(segment);
        }
        (proof.no_name(name) == Ok(Security::Secure)).then_some(Segment { rcode: Rcode::NXDOMAIN, ..segment })
    }

    /// The name's NSEC and, unless that shows it to exist, its wildcard's.
    fn nsec_proof(&mut self, name: &Name) -> Option<Vec<Rc<Held>>> {
        let span = self.cache.preceding(self.zone, Rtype::NSEC, Some(name), self.now)?;
        let next = Nsec::parse(&span.set.records.first()?.rdata).ok()?.next;
        let (before, after) = (common_ancestor(name, &span.set.owner), common_ancestor(name, &next));
        let encloser = std::cmp::max_by_key(before, after, Name::len);
        if encloser == *name {
            return Some(vec![span]);
        }
        let source = wildcard(&encloser)?;
        Some(vec![span, self.cache.preceding(self.zone, Rtype::NSEC, Some(&source), self.now)?])
    }

    /// The name's NSEC3, or those of its closest encloser, the next closer name and the wildcard.
    fn nsec3_proof(&mut self, name: &Name) -> Option<Vec<Rc<Held>>> {
        let (chain, zone, mut next_closer) = (self.parameters()?, self.zone, None);
        for ancestor in name.iter_suffixes().take_while(|ancestor| ancestor.ends_with(zone)) {
            let (held, matches) = self.nsec3_at(&ancestor, &chain)?;
            if !matches {
                next_closer = Some(held);
                continue;
            }
            let Some(next_closer) = next_closer else { return Some(vec![held]) };
            let (source, matches) = self.nsec3_at(&wildcard(&ancestor)?, &chain)?;
            // `Proof` minds opt-out only over the next closer name.
            let opts_out = !matches && nsec3_of(&source)?.flags == Nsec3::OPT_OUT;
            return (!opts_out).then(|| vec![held, next_closer, source]);
        }
        None
    }

    /// An NSEC3 of the zone, for its salt and iterations. While the cache holds two chains, proofs may fail.
    fn parameters(&mut self) -> Option<Nsec3> {
        let held = self.cache.preceding(self.zone, Rtype::NSEC3, None, self.now)?;
        nsec3_of(&held).filter(|nsec3| nsec3.iterations <= limits::NSEC3_ITERATIONS)
    }

    /// The only NSEC3 that can match or cover `name`, and whether it matches.
    fn nsec3_at(&mut self, name: &Name, chain: &Nsec3) -> Option<(Rc<Held>, bool)> {
        self.work.spend_hash().ok()?;
        let label = BASE32HEX_NOPAD.encode(&nsec3_hash(name, &chain.salt, chain.iterations));
        let owner = [&[label.len() as u8], label.as_bytes(), self.zone.as_slice()].concat();
        let owner = Name::from_octets(owner.into()).ok()?;
        let held = self.cache.preceding(self.zone, Rtype::NSEC3, Some(&owner), self.now)?;
        let matches = held.set.owner == owner;
        Some((held, matches))
    }

    /// It lasts as long as the first of its parts to expire (RFC 8198, 5.4).
    fn segment(&self, rcode: Rcode, answer: Option<&Rc<Held>>, authority: &[Rc<Held>]) -> Segment {
        let parts = || authority.iter().chain(answer);
        let expires = parts().map(|held| held.expires).min().unwrap_or(self.now);
        let ttl = expires.saturating_duration_since(self.now).as_secs() as u32;
        let aged = |held: &Rc<Held>| Rrset { ttl, ..held.set.clone() };
        Segment {
            rcode,
            answer: answer.into_iter().map(aged).collect(),
            authority: authority.iter().map(aged).collect(),
            expansions: Vec::new(),
            security: Security::Secure,
            continues_at: None,
            abridged: parts().any(|held| held.abridged),
            received: self.now,
            expires,
        }
    }
}

fn nsec3_of(held: &Held) -> Option<Nsec3> {
    Nsec3::parse(&held.set.records.first()?.rdata).ok()
}
