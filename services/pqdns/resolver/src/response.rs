//! A name server's response, scrubbed: only class IN, and only names that the zone asked has authority for.

use std::net::IpAddr;
use std::time::Instant;

use pqdns_channel::{Answer, MacKey};
use pqdns_wire::{Message, Name, Opcode, Question, Rcode, Rtype};

use crate::fault::{Code, Fault, Result};
use crate::rrset::Rrset;

pub struct Response {
    pub server: IpAddr,
    pub received: Instant,
    pub rcode: Rcode,
    pub authoritative: bool,
    pub answer: Vec<Rrset>,
    pub authority: Vec<Rrset>,
    pub additional: Vec<Rrset>,
    pub mac_key: Option<MacKey>,
}

pub fn unusable(reason: impl Into<String>) -> Fault {
    Fault::new(Code::NoReachableAuthority, reason)
}

impl Response {
    pub fn parse(
        reply: Answer,
        question: &Question,
        zone: &Name,
        server: IpAddr,
        received: Instant,
    ) -> Result<Self> {
        let malformed = |cause| unusable(format!("the response is malformed: {cause}"));
        let message = Message::parse(&reply.message).map_err(malformed)?;
        let (header, edns) = (message.header, message.edns().map_err(malformed)?);
        let extended_rcode = edns.as_ref().map_or(0, |edns| u16::from(edns.extended_rcode) << 4);
        let said = match edns.and_then(|edns| edns.extended_error()) {
            Some((_, text)) if !text.is_empty() => format!(" ({text})"),
            _ => String::new(),
        };
        let rcode = header.rcode();
        if extended_rcode != 0 {
            let number = extended_rcode | u16::from(rcode.to_int());
            return Err(unusable(format!("the server answered with rcode {number}{said}")));
        }
        if ![Rcode::NOERROR, Rcode::NXDOMAIN, Rcode::YXDOMAIN].contains(&rcode) {
            return Err(unusable(format!("the server answered {rcode}{said}")));
        }
        // What a truncated response lacks must not be taken for stripped signatures.
        if header.tc() {
            let reason = "the response stayed truncated; over TCP that means an answer above 65,535 bytes";
            return Err(unusable(format!("{reason}{said}")));
        }
        if !header.qr() || header.opcode() != Opcode::QUERY || message.question.as_ref() != Some(question) {
            return Err(unusable("the response is to another question"));
        }
        let [answer, authority, additional] = [message.answer, message.authority, message.additional]
            .map(|records| Rrset::group(records, zone));
        let (authoritative, mac_key) = (header.aa(), reply.mac_key);
        Ok(Self { server, received, rcode, authoritative, answer, authority, additional, mac_key })
    }

    pub fn answers(&self) -> impl Iterator<Item = &Rrset> {
        self.answer.iter().filter(|set| !set.records.is_empty())
    }

    pub fn authorities(&self) -> impl Iterator<Item = &Rrset> {
        self.authority.iter().filter(|set| !set.records.is_empty())
    }

    pub fn answer_at(&self, name: &Name, rtype: Rtype) -> Option<&Rrset> {
        self.answers().find(|set| set.rtype == rtype && set.owner == *name)
    }

    pub fn soa_over(&self, name: &Name) -> Option<&Rrset> {
        self.authorities().find(|set| set.rtype == Rtype::SOA && name.ends_with(&set.owner))
    }

    /// The NS set, if this is a referral from `zone` down towards `name`.
    pub fn referral(&self, zone: &Name, name: &Name) -> Option<&Rrset> {
        let answered = self.answer.iter().any(|set| name.ends_with(&set.owner) || set.owner.ends_with(name));
        if self.rcode != Rcode::NOERROR || answered || self.soa_over(name).is_some() {
            return None;
        }
        self.authorities()
            .find(|set| set.rtype == Rtype::NS && set.owner != *zone && name.ends_with(&set.owner))
    }

    pub fn require_authority(&self) -> Result<()> {
        if self.authoritative {
            Ok(())
        } else {
            Err(unusable("the server is lame: it has no authority for the zone"))
        }
    }
}
