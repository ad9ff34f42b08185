//! A small authoritative server with NSEC, which signs as it answers.

use std::collections::BTreeSet;
use std::net::IpAddr;

use pqdns_channel::MacKey;
use pqdns_crypto::{Catalogue, DS_SHA256, SigningKey, ds_for};
use pqdns_wire::{
    Dnskey, Ds, Message, Name, Nsec, Question, Rcode, Record, Rrsig, Rtype, ToName, TypeBitmap, parse_name,
    wildcard,
};

pub const START: u32 = 1_800_000_000;
pub const DAY: u32 = 86_400;
pub const TTL: u32 = 3600;
pub const NEGATIVE_TTL: u32 = 300;

pub fn name(text: &str) -> Name {
    parse_name(text).unwrap()
}

pub fn a(owner: &str, address: [u8; 4]) -> Record {
    Record::new(name(owner), Rtype::A, TTL, address.to_vec())
}

pub fn pointer(owner: &str, rtype: Rtype, target: &str) -> Record {
    Record::new(name(owner), rtype, TTL, name(target).into_octets())
}

pub struct Authority {
    pub origin: Name,
    pub address: IpAddr,
    pub records: Vec<Record>,
    pub expiration: u32,
    key: SigningKey,
    dnskey: Dnskey,
}

impl Authority {
    pub fn new(origin: &str, address: [u8; 4]) -> Self {
        let key = SigningKey::generate(Catalogue::default().algorithm("ed25519").unwrap()).unwrap();
        let dnskey =
            Dnskey { flags: 257, protocol: 3, algorithm: 15, public_key: key.public_key().to_vec().into() };
        let soa = [&[0; 18][..], &NEGATIVE_TTL.to_be_bytes()].concat();
        let records = vec![
            Record::new(name(origin), Rtype::SOA, TTL, soa),
            Record::new(name(origin), Rtype::DNSKEY, TTL, dnskey.rdata()),
            pointer(origin, Rtype::NS, "ns.elsewhere"),
        ];
        Self {
            origin: name(origin),
            address: address.into(),
            records,
            expiration: START + 30 * DAY,
            key,
            dnskey,
        }
    }

    pub fn ds(&self) -> Ds {
        ds_for(&self.origin, &self.dnskey, DS_SHA256).unwrap()
    }

    /// Adds a KEM key. The double never encapsulates, so its bytes do not matter.
    pub fn publish_kem_key(&mut self, id: &str, flags: u16) {
        let kem = Catalogue::default().kem(id).unwrap();
        let key = Dnskey {
            flags,
            protocol: 3,
            algorithm: kem.number,
            public_key: vec![7; kem.public_key_bytes()].into(),
        };
        self.records.push(Record::new(self.origin.clone(), Rtype::DNSKEY, TTL, key.rdata()));
    }

    /// The RRSIG of one RRset: a MAC if given the key for one.
    pub fn rrsig(&self, set: &[Record], mac: Option<&MacKey>) -> Record {
        let first = &set[0];
        let (algorithm, key_tag) = mac.map_or((15, self.dnskey.tag()), |mac| (mac.algorithm, mac.key_tag));
        let mut rrsig = Rrsig {
            type_covered: first.rtype,
            algorithm,
            labels: first.owner.rrsig_label_count(),
            original_ttl: first.ttl,
            expiration: self.expiration,
            inception: START - DAY,
            key_tag,
            signer: self.origin.clone(),
            signature: Default::default(),
        };
        let input = rrsig.signing_input(set);
        let signature = match mac {
            Some(mac) => {
                Catalogue::default().kem_by_number(mac.algorithm).unwrap().hash.hmac(&mac.key, &input)
            }
            None => self.key.sign(&input).unwrap(),
        };
        rrsig.signature = signature.into();
        Record::new(first.owner.clone(), Rtype::RRSIG, first.ttl, rrsig.rdata())
    }

    fn set(&self, owner: &Name, rtype: Rtype) -> Vec<Record> {
        self.records
            .iter()
            .filter(|record| record.owner == *owner && record.rtype == rtype)
            .cloned()
            .collect()
    }

    fn cut_over(&self, name: &Name) -> Option<Name> {
        name.iter_suffixes().find(|cut| *cut != self.origin && !self.set(cut, Rtype::NS).is_empty())
    }

    fn exists(&self, name: &Name) -> bool {
        self.records.iter().any(|record| record.owner.ends_with(name))
    }

    fn nsec_over(&self, name: &Name) -> Vec<Record> {
        let owners = self.records.iter().map(|record| record.owner.clone());
        let chain: BTreeSet<_> =
            owners.filter(|owner| self.cut_over(owner).is_none_or(|cut| cut == *owner)).collect();
        let owner = chain.iter().rfind(|owner| *owner <= name).unwrap();
        let next = chain.iter().find(|next| *next > owner).unwrap_or(&self.origin).clone();
        let types = self.records.iter().filter(|record| record.owner == *owner).map(|record| record.rtype);
        let types = TypeBitmap::new(types.chain([Rtype::NSEC, Rtype::RRSIG]));
        vec![Record::new(owner.clone(), Rtype::NSEC, NEGATIVE_TTL, Nsec { next, types }.rdata())]
    }

    /// A full answer: it ends with the zone's NS set, which names a server that does not exist.
    pub fn answer(&self, query: &Message, mac: Option<&MacKey>) -> Message {
        let signed = |set: Vec<Record>| {
            let rrsig = self.rrsig(&set, mac);
            set.into_iter().chain([rrsig])
        };
        let Question { name: mut asked, rtype, .. } = query.question.clone().unwrap();
        let mut reply = query.reply(Rcode::NOERROR);
        if let Some(cut) = self.cut_over(&asked).filter(|cut| *cut != asked || rtype != Rtype::DS) {
            reply.authority = self.set(&cut, Rtype::NS);
            reply.additional =
                reply.authority.iter().flat_map(|ns| self.set(&ns.target().unwrap(), Rtype::A)).collect();
            let ds = self.set(&cut, Rtype::DS);
            reply.authority.extend(signed(if ds.is_empty() { self.nsec_over(&cut) } else { ds }));
            return reply;
        }
        reply.header.set_aa(true);
        loop {
            let mut source = asked.clone();
            if !self.exists(&asked) {
                source = wildcard(&asked.iter_suffixes().find(|above| self.exists(above)).unwrap()).unwrap();
                reply.authority.extend(signed(self.nsec_over(&asked)));
            }
            let found = [rtype, Rtype::CNAME].map(|rtype| self.set(&source, rtype));
            let Some(set) = found.into_iter().find(|set| !set.is_empty()) else {
                reply.header.set_rcode(if self.exists(&source) { Rcode::NOERROR } else { Rcode::NXDOMAIN });
                reply.authority.extend(
                    signed(self.nsec_over(&source)).chain(signed(self.set(&self.origin, Rtype::SOA))),
                );
                return reply;
            };
            let target =
                set[0].target().filter(|target| set[0].rtype != rtype && target.ends_with(&self.origin));
            reply.answer.extend(signed(set).map(|record| Record { owner: asked.clone(), ..record }));
            let Some(target) = target else { break };
            asked = target;
        }
        reply.authority.extend(signed(self.set(&self.origin, Rtype::NS)));
        reply
    }
}
