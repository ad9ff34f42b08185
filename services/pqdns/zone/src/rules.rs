//! What makes a set of records a zone that name servers will load.

use std::path::Path;

use pqdns_wire::{MAX_MESSAGE_BYTES, Rtype};

use crate::error::{Findings, Result, ZoneError};
use crate::node::{Node, Rrset, Standing, is_proof};
use crate::places::{Place, Places};
use crate::{Zone, name};

pub(crate) struct Rules<'a> {
    pub places: &'a Places,
    pub apex: &'a [u8],
    pub warnings: Findings,
}

fn has_address(host: Node) -> bool {
    host.rrset(Rtype::A).or(host.rrset(Rtype::AAAA)).is_some()
}

impl Zone {
    /// BIND loads no zone that answers for one of its own name servers without an address.
    pub(crate) fn server_without_address(&self) -> Option<&[u8]> {
        let answers_without = |host: &[u8]| {
            let within = || name::suffixes(host).take_while(|suffix| suffix.len() >= self.apex().len());
            let holds = |owner, rtype| self.find(owner).is_some_and(|node| node.rrset(rtype).is_some());
            let is_delegated = within().any(|owner| owner != self.apex() && holds(owner, Rtype::NS));
            let source = within().find(|owner| self.descend(owner).is_some()).unwrap_or(host);
            let source = if source == host { host.to_vec() } else { name::wildcard(source) };
            let is_redirected = within().skip(1).any(|owner| holds(owner, Rtype::DNAME));
            !is_delegated && (is_redirected || !self.find(&source).is_some_and(has_address))
        };
        let apex = self.find(self.apex())?;
        let mut hosts = apex.records_of(Rtype::NS).iter().map(|record| record.rdata);
        hosts.find(|host| name::is_within(host, self.apex()) && answers_without(host))
    }
}

impl Rules<'_> {
    /// `node` still has its duplicates.
    pub fn check_ttls(&mut self, node: &Node) {
        // Each RRSIG has the TTL of the RRset that it covers.
        for rrset in node.rrsets().filter(|rrset| rrset.rtype() != Rtype::RRSIG) {
            let Some(first) = rrset.records.iter().min_by_key(|record| record.place) else { continue };
            let differing = rrset.records.iter().filter(|record| record.ttl != first.ttl);
            if let Some(other) = differing.min_by_key(|record| record.place) {
                self.warn(other.place, || {
                    let (owner, rtype, lowest) = (name::show(node.owner), rrset.rtype(), rrset.ttl());
                    format!(
                        "{owner} {rtype} has TTLs {} and {}; the lowest, {lowest}, is used",
                        first.ttl, other.ttl
                    )
                });
            }
        }
    }

    pub fn check(&mut self, node: &Node) -> Result<()> {
        let (owner, at_apex) = (|| name::show(node.owner), node.owner == self.apex);
        for rrset in node.rrsets() {
            self.check_rrset(rrset)?;
            let (rtype, place) = (rrset.rtype(), rrset.records[0].place);
            match rtype {
                Rtype::SOA if !at_apex => {
                    let apex = name::show(self.apex);
                    let advice = if owner() == apex.repeat(2) {
                        "its name lacks the final dot; add it, here and wherever a whole name is meant"
                    } else {
                        "remove it, or correct the origin"
                    };
                    let cause = format!("the SOA is at {}, not at {apex}; {advice}", owner());
                    return Err(self.error(place, cause));
                }
                Rtype::DS if at_apex => {
                    return Err(
                        self.error(place, "the zone's own DS record belongs in its parent; remove it".into())
                    );
                }
                Rtype::DS if node.standing == Standing::Authoritative => {
                    self.warn(place, || {
                        format!("{} has a DS record but no NS, so it secures nothing", owner())
                    });
                }
                // RFC 2181, 10.1; RFC 4035, 2.5.
                Rtype::CNAME => self.check_alone(node, rrset, |other| {
                    !is_proof(other) && !matches!(other, Rtype::KEY | Rtype::SIG)
                })?,
                // RFC 6672, 2.3.
                Rtype::DNAME if !at_apex => self.check_alone(node, rrset, |other| other == Rtype::NS)?,
                _ => {}
            }
        }
        let is_served_at_cut = |rtype| matches!(rtype, Rtype::A | Rtype::AAAA) || is_proof(rtype);
        let hidden = node.records.iter().find(|record| match node.standing {
            Standing::Authoritative | Standing::OnlyProofs => false,
            Standing::SecureCut | Standing::InsecureCut if matches!(record.rtype, Rtype::NS | Rtype::DS) => {
                false
            }
            Standing::BelowDname => true,
            _ => !is_served_at_cut(record.rtype),
        });
        if let Some(record) = hidden {
            let fate = match node.standing {
                Standing::BelowDname => "lies below a DNAME; signing leaves it out",
                _ => "is hidden by a delegation; it stays unsigned",
            };
            self.warn(record.place, || format!("{} {} {fate}", owner(), record.rtype));
        }
        Ok(())
    }

    fn check_rrset(&self, rrset: Rrset) -> Result<()> {
        let (owner, rtype) = (|| name::show(rrset.owner), rrset.rtype());
        let places = || {
            let mut places: Vec<Place> = rrset.records.iter().map(|record| record.place).collect();
            places.sort_unstable();
            places
        };
        if rrset.records.len() > 1 && matches!(rtype, Rtype::SOA | Rtype::CNAME | Rtype::DNAME) {
            let places = places();
            let first = self.places.show(places[0]);
            let cause =
                format!("{} has a second, different {rtype} (the first is at {first}); keep one", owner());
            return Err(self.error(places[1], cause));
        }
        // Signatures travel with what they cover, and an oversized key set is a result that users come to see.
        let bytes = rrset.answer_bytes();
        if bytes > MAX_MESSAGE_BYTES && !matches!(rtype, Rtype::RRSIG | Rtype::DNSKEY) {
            let cause = format!(
                "{} {rtype} makes an answer of {bytes} bytes, and DNS allows 65,535; shorten it",
                owner()
            );
            return Err(self.error(places()[0], cause));
        }
        Ok(())
    }

    fn check_alone(&self, node: &Node, alias: Rrset, conflicts: impl Fn(Rtype) -> bool) -> Result<()> {
        let alias = alias.records[0];
        let Some(other) =
            node.records.iter().find(|other| other.rtype != alias.rtype && conflicts(other.rtype))
        else {
            return Ok(());
        };
        let (owner, earlier) = (name::show(node.owner), self.places.show(alias.place.min(other.place)));
        let cause =
            format!("{owner} has a {} beside {} data (see {earlier}); keep one", alias.rtype, other.rtype);
        Err(self.error(alias.place.max(other.place), cause))
    }

    pub fn check_apex(&mut self, zone: &Zone, path: &Path) -> Result<()> {
        let origin = name::show(self.apex);
        let Some(apex) = zone.find(self.apex).filter(|apex| apex.rrset(Rtype::SOA).is_some()) else {
            return Err(ZoneError::in_file(
                path,
                format!("there is no SOA record at {origin}; add one, or correct the origin"),
            ));
        };
        let servers = apex.records_of(Rtype::NS);
        if servers.is_empty() {
            let cause = format!("there is no NS record at {origin}; add one beside the SOA");
            return Err(self.error(apex.records_of(Rtype::SOA)[0].place, cause));
        }
        for server in servers {
            if name::is_within(server.rdata, self.apex) && !zone.find(server.rdata).is_some_and(has_address) {
                self.warn(server.place, || {
                    format!("the name server {} has no address record", name::show(server.rdata))
                });
            }
        }
        Ok(())
    }

    fn warn(&mut self, place: Place, text: impl FnOnce() -> String) {
        self.warnings.add(|| format!("{}: {}", self.places.show(place), text()));
    }

    fn error(&self, place: Place, cause: String) -> ZoneError {
        ZoneError::Input(format!("{}: {cause}", self.places.show(place)))
    }
}
