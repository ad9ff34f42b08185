//! What a name server answers to a query (RFC 1034, 4.3.2; RFC 4035, 3.1).
//!
//! Where servers differ, it chooses as the `signedzone` plugin does, and a test holds the two together.

use std::borrow::Cow;
use std::collections::HashSet;

use pqdns_wire::{QueryOptions, Rtype};

use super::Kind;
use super::chain::{Chain, Proof};
use super::outline::{self, Draft, Outline};
use crate::node::{Node, Standing};
use crate::sign::NSEC3PARAM;
use crate::{Zone, name};

pub(crate) const MAX_ALIASES: usize = 32;

pub(super) struct Server<'z> {
    pub zone: &'z Zone,
    pub chain: Chain,
    pub full: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Section {
    Answer,
    Authority,
    Additional,
}

enum Data<'a> {
    Records(Vec<Cow<'a, [u8]>>),
    /// One record of this many bytes, with no name to compress.
    Opaque(usize),
    Keys,
    /// Only the signatures were asked for.
    Omitted,
}

struct Entry<'a> {
    section: Section,
    owner: Cow<'a, [u8]>,
    rtype: Rtype,
    data: Data<'a>,
    signed: bool,
}

struct Lookup<'a> {
    server: &'a Server<'a>,
    qtype: Rtype,
    dnssec_ok: bool,
    kind: Kind,
    entries: Vec<Entry<'a>>,
    present: HashSet<(Section, Cow<'a, [u8]>, Rtype)>,
    /// The owner of the record that covers the missing name.
    cover: Option<Cow<'a, [u8]>>,
    /// It takes no extras.
    closed: bool,
}

impl Server<'_> {
    /// `qname` is in lower case and within the zone.
    pub fn answer(&self, qname: &[u8], qtype: Rtype, options: Option<QueryOptions>) -> Outline {
        let is_key_set = qtype == Rtype::DNSKEY && qname == self.zone.apex();
        let kind = if is_key_set { Kind::Dnskey } else { Kind::Positive };
        let (entries, present, cover) = Default::default();
        let dnssec_ok = options.is_none_or(|options| options.dnssec_ok);
        let mut lookup =
            Lookup { server: self, qtype, dnssec_ok, kind, entries, present, cover, closed: false };
        let (mut visited, mut next) = (Vec::new(), Some(Cow::from(qname)));
        while let Some(name) = next.take_if(|name| {
            visited.len() < MAX_ALIASES && !visited.contains(name) && name::is_within(name, self.zone.apex())
        }) {
            visited.push(name.clone());
            next = lookup.step(name);
        }
        if !lookup.closed {
            lookup.add_extras(next.is_none());
        }
        lookup.outline(qname, options)
    }
}

impl<'a> Lookup<'a> {
    /// Answers for one name, and returns the alias to go on with.
    fn step(&mut self, qname: Cow<'a, [u8]>) -> Option<Cow<'a, [u8]>> {
        let Server { zone, chain, .. } = self.server;
        let (mut encloser, mut node) = (zone.apex(), Some(zone.node(0)));
        while encloser != &qname[..] {
            if let Some(owner) = node.filter(|node| node.rrset(Rtype::DNAME).is_some()) {
                return self.redirect(qname, &owner);
            }
            let child = name::step_toward(&qname, encloser);
            let Some(below) = zone.descend(child) else { return self.missing(&qname, encloser) };
            (encloser, node) = (child, below);
            // The DS set lives on the parent's side of a cut.
            if let Some(cut) = node.as_ref().filter(|node| node.standing != Standing::Authoritative)
                && (child != &qname[..] || self.qtype != Rtype::DS)
            {
                self.refer(cut);
                return None;
            }
        }
        node.and_then(|node| self.answer_from(&node, &qname)).unwrap_or_else(|| {
            self.deny(Kind::Nodata, chain.no_data(zone, &qname));
            None
        })
    }

    fn missing(&mut self, qname: &Cow<'a, [u8]>, encloser: &[u8]) -> Option<Cow<'a, [u8]>> {
        let Server { zone, chain, .. } = self.server;
        let wildcard = zone.descend(&name::wildcard(encloser));
        if let Some(Some(source)) = &wildcard
            && let Some(alias) = self.answer_from(source, qname)
        {
            self.prove([chain.wildcard_applied(zone, qname, encloser)]);
            return alias;
        }
        let kind = if wildcard.is_some() { Kind::Nodata } else { Kind::Nxdomain };
        let proofs = chain.no_name(zone, qname, encloser);
        // The last is the wildcard's.
        self.cover = self.dnssec_ok.then(|| chain.record(zone, proofs[proofs.len() - 2]).0);
        self.deny(kind, proofs);
        None
    }

    /// `None` if the node has nothing to answer with; otherwise the alias to go on with, if any.
    fn answer_from(&mut self, source: &Node<'a>, owner: &Cow<'a, [u8]>) -> Option<Option<Cow<'a, [u8]>>> {
        let types = self.types(source);
        if self.qtype == Rtype::RRSIG {
            for &rtype in &types {
                let (section, owner) = (Section::Answer, owner.clone());
                self.entries.push(Entry { section, owner, rtype, data: Data::Omitted, signed: true });
            }
            return Some(None);
        }
        let wanted: &[Rtype] = match self.qtype {
            // One RRset stands for all (RFC 8482, 4.1).
            Rtype::ANY => &[Rtype::SOA, Rtype::A, Rtype::AAAA, Rtype::MX, types[0]],
            _ => &[self.qtype, Rtype::CNAME],
        };
        let rtype = *wanted.iter().find(|rtype| types.contains(rtype))?;
        self.add(Section::Answer, owner.clone(), source, rtype);
        let is_followed = rtype == Rtype::CNAME && !matches!(self.qtype, Rtype::CNAME | Rtype::ANY);
        Some(is_followed.then(|| source.records_of(rtype)[0].rdata.into()))
    }

    /// Those that the node has once it is signed.
    fn types(&self, node: &Node) -> Vec<Rtype> {
        let at_apex = node.owner == self.server.zone.apex();
        let denial = match self.server.chain {
            Chain::Nsec(_) => Some(Rtype::NSEC),
            Chain::Nsec3(_) => at_apex.then_some(Rtype::NSEC3PARAM),
        };
        node.rrsets()
            .map(|rrset| rrset.rtype())
            .chain(at_apex.then_some(Rtype::DNSKEY))
            .chain(denial)
            .collect()
    }

    /// RFC 6672, 3.2.
    fn redirect(&mut self, qname: Cow<'a, [u8]>, node: &Node<'a>) -> Option<Cow<'a, [u8]>> {
        self.add(Section::Answer, node.owner.into(), node, Rtype::DNAME);
        let alias =
            [&qname[..qname.len() - node.owner.len()], node.records_of(Rtype::DNAME)[0].rdata].concat();
        self.closed = alias.len() > name::MAX_BYTES || self.qtype == Rtype::CNAME;
        if alias.len() <= name::MAX_BYTES {
            let data = Data::Records(vec![alias.clone().into()]);
            self.push(Entry {
                section: Section::Answer,
                owner: qname,
                rtype: Rtype::CNAME,
                data,
                signed: false,
            });
        }
        (!self.closed).then(|| alias.into())
    }

    fn refer(&mut self, cut: &Node<'a>) {
        (self.kind, self.closed) = (Kind::Referral, true);
        self.add(Section::Authority, cut.owner.into(), cut, Rtype::NS);
        match cut.standing {
            _ if !self.dnssec_ok => {}
            Standing::SecureCut => self.add(Section::Authority, cut.owner.into(), cut, Rtype::DS),
            _ => self.prove(self.server.chain.no_data(self.server.zone, cut.owner)),
        }
        cut.records_of(Rtype::NS).iter().for_each(|server| self.add_addresses(server.rdata, true));
    }

    fn deny(&mut self, kind: Kind, proofs: Vec<Proof>) {
        (self.kind, self.closed) = (kind, true);
        let apex = self.server.zone.node(0);
        self.add(Section::Authority, apex.owner.into(), &apex, Rtype::SOA);
        self.prove(proofs);
    }

    fn prove(&mut self, proofs: impl IntoIterator<Item = Proof>) {
        if !self.dnssec_ok {
            return;
        }
        let Server { zone, chain, .. } = self.server;
        for (owner, bytes) in proofs.into_iter().map(|proof| chain.record(zone, proof)) {
            let (section, data) = (Section::Authority, Data::Opaque(bytes));
            self.push(Entry { section, owner, rtype: chain.rtype(), data, signed: true });
        }
    }

    /// A minimal answer has only the addresses for an NS query, which priming needs.
    fn add_extras(&mut self, is_final: bool) {
        let Server { zone, full, .. } = *self.server;
        let builds_trust = matches!(self.qtype, Rtype::DNSKEY | Rtype::DS);
        if full && is_final && !builds_trust && !self.is_answered(zone.apex(), Rtype::NS) {
            self.add(Section::Authority, zone.apex().into(), &zone.node(0), Rtype::NS);
        }
        if !full && self.qtype != Rtype::NS {
            return;
        }
        let mut hosts = Vec::new();
        for entry in &self.entries {
            let (before, records) = match (entry.rtype, &entry.data) {
                (Rtype::NS, Data::Records(records)) => (0, records),
                (Rtype::MX, Data::Records(records)) => (2, records),
                (Rtype::SRV, Data::Records(records)) => (6, records),
                _ => continue,
            };
            hosts.extend(records.iter().map(|rdata| (rdata[before..].to_vec(), entry.rtype == Rtype::NS)));
        }
        hosts.iter().for_each(|(host, takes_glue)| self.add_addresses(host, *takes_glue));
    }

    fn add_addresses(&mut self, host: &[u8], takes_glue: bool) {
        let zone = self.server.zone;
        let is_served = |node: &Node| match node.standing {
            Standing::Authoritative => true,
            Standing::BelowDname => false,
            _ => takes_glue,
        };
        let found = name::is_within(host, zone.apex()).then(|| zone.find(host));
        let Some(node) = found.flatten().filter(is_served) else { return };
        for rtype in [Rtype::A, Rtype::AAAA] {
            if node.rrset(rtype).is_some() && !self.is_answered(node.owner, rtype) {
                self.add(Section::Additional, node.owner.into(), &node, rtype);
            }
        }
    }

    fn is_answered(&self, owner: &'a [u8], rtype: Rtype) -> bool {
        self.present.contains(&(Section::Answer, owner.into(), rtype))
    }

    fn add(&mut self, section: Section, owner: Cow<'a, [u8]>, source: &Node<'a>, rtype: Rtype) {
        let Server { zone, chain, .. } = self.server;
        let data = match rtype {
            Rtype::DNSKEY if source.owner == zone.apex() => Data::Keys,
            Rtype::NSEC => Data::Opaque(chain.record(zone, chain.link(zone, source.owner).0).1),
            Rtype::NSEC3PARAM => Data::Opaque(NSEC3PARAM.len()),
            _ => Data::Records(source.records_of(rtype).iter().map(|record| record.rdata.into()).collect()),
        };
        self.push(Entry {
            section,
            owner,
            rtype,
            data,
            signed: self.dnssec_ok && source.standing.signs(rtype),
        });
    }

    fn push(&mut self, entry: Entry<'a>) {
        if self.present.insert((entry.section, entry.owner.clone(), entry.rtype)) {
            self.entries.push(entry);
        }
    }

    /// NSD's order decides what a truncated reply still holds. It starts with the proof that a name is missing, and
    /// an NXDOMAIN's SOA comes last.
    fn place_in_nsd(&self, entry: &Entry) -> (outline::Section, u8) {
        use outline::Section::*;
        match (entry.section, entry.rtype) {
            (Section::Answer, _) => (Answer, 0),
            (Section::Authority, Rtype::NS) if self.kind != Kind::Referral => (OptionalAuthority, 0),
            (Section::Authority, Rtype::SOA) => (Authority, if self.kind == Kind::Nxdomain { 2 } else { 1 }),
            (Section::Authority, _) => (Authority, u8::from(self.cover.as_ref() != Some(&entry.owner))),
            (Section::Additional, Rtype::A) => (AdditionalA, 0),
            (Section::Additional, _) => (AdditionalAaaa, 0),
        }
    }

    fn outline(mut self, qname: &[u8], options: Option<QueryOptions>) -> Outline {
        self.entries.sort_by_key(|entry| entry.section);
        let mut draft = Draft::default();
        draft.question(qname);
        for entry in &self.entries {
            let Entry { owner, rtype, data, signed, .. } = entry;
            match data {
                Data::Records(records) => records.iter().for_each(|rdata| draft.record(owner, *rtype, rdata)),
                Data::Opaque(bytes) => draft.opaque_record(owner, *bytes),
                Data::Keys => draft.keys(owner),
                Data::Omitted => {}
            }
            if *signed {
                draft.signatures(owner, *rtype == Rtype::DNSKEY && &owner[..] == self.server.zone.apex());
            }
            let (section, rank) = self.place_in_nsd(entry);
            draft.end_rrset(section, rank);
        }
        let is_proof = |entry: &&Entry| {
            entry.rtype == self.server.chain.rtype() && matches!(entry.data, Data::Opaque(_))
        };
        draft.finish(self.kind, self.entries.iter().filter(is_proof).count(), options)
    }
}
