//! The signer. Signatures go straight to the output, so its memory does not grow with their size.

mod chunk;
mod output;

use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use pqdns_crypto::{Secret, ZoneKey};
use pqdns_wire::{Bytes, MAX_MESSAGE_BYTES, Nsec3, Rtype};

use self::chunk::{Chunk, Pen};
use self::output::Output;
use crate::error::{Findings, Result, ZoneError};
use crate::node::{Rrset, Standing};
use crate::nsec3::{self, Hashing, Link};
use crate::parallel::Threads;
use crate::places::Place;
use crate::store::Stored;
use crate::time::{now, show_time};
use crate::{OldDnssec, Zone, name};

const BACKDATE_SECONDS: u32 = 3_600;
const VALIDITY_SECONDS: u32 = 30 * 86_400;
const CHUNK_TEXT_BYTES: usize = 256 << 10;
/// SHA-1, no flags, no further iterations, no salt (RFC 9276, 3.1).
const NSEC3PARAM: [u8; 5] = [Nsec3::SHA1, 0, 0, 0, 0];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Denial {
    #[default]
    Nsec,
    Nsec3,
    Nsec3OptOut,
}

impl Denial {
    pub fn id(self) -> &'static str {
        match self {
            Self::Nsec => "nsec",
            Self::Nsec3 => "nsec3",
            Self::Nsec3OptOut => "nsec3-opt-out",
        }
    }
}

impl FromStr for Denial {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let all = [Self::Nsec, Self::Nsec3, Self::Nsec3OptOut];
        all.into_iter()
            .find(|denial| denial.id() == text)
            .ok_or_else(|| format!("use one of: {}", all.map(Self::id).join(", ")))
    }
}

/// What a key signs. Every key is published.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// The DNSKEY set.
    Keys,
    /// All other RRsets.
    Data,
    /// Both: a combined signing key.
    Everything,
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Signer<'a> {
    pub key: &'a ZoneKey,
    pub duty: Duty,
}

#[derive(Debug, Clone, Copy)]
pub struct Validity {
    inception: u32,
    expiration: u32,
}

impl Validity {
    /// By default from an hour ago, for validators whose clocks are behind, until 30 days from now.
    pub fn new(inception: Option<u32>, expiration: Option<u32>) -> Result<Self> {
        let now = now();
        let inception = inception.unwrap_or(now.saturating_sub(BACKDATE_SECONDS));
        let expiration = expiration.unwrap_or(now.max(inception).saturating_add(VALIDITY_SECONDS));
        // Signature times are serial numbers: a span of 68 years or more reads as negative.
        if expiration <= inception || expiration - inception > i32::MAX as u32 {
            let (from, until) = (show_time(inception), show_time(expiration));
            return Err(ZoneError::Input(format!(
                "signatures cannot run from {from} to {until}; set --expiration after --inception, by less than 68 years"
            )));
        }
        Ok(Self { inception, expiration })
    }

    pub fn expiration(&self) -> u32 {
        self.expiration
    }
}

#[derive(Debug, Clone, Copy)]
pub struct SignOptions {
    pub denial: Denial,
    pub validity: Validity,
    pub threads: Threads,
}

#[derive(Debug, Clone, Default)]
pub struct Signed {
    /// All that were written, RRSIGs included.
    pub records: u64,
    pub rrsigs: u64,
    pub warnings: Findings,
}

impl Zone {
    /// The zone must have been read with [`OldDnssec::Drop`].
    pub fn sign(&self, signers: &[Signer], options: &SignOptions, path: &Path) -> Result<Signed> {
        assert_eq!(self.old_dnssec, OldDnssec::Drop, "old signatures and proofs would be signed as data");
        let mut dnskeys: Vec<Bytes> = signers.iter().map(|signer| signer.key.dnskey.rdata()).collect();
        dnskeys.sort_unstable();
        dnskeys.dedup();
        let job = Job::new(self, signers, &dnskeys, options)?;
        let mut output = Output::create(path, &self.files(), job.expected_bytes())?;
        let mut signed = Signed { warnings: job.size_warnings(), ..Signed::default() };
        let mut sink = |chunk: Chunk| {
            signed.records += chunk.records;
            signed.rrsigs += chunk.rrsigs;
            output.write(&chunk.text)
        };
        // A name has about two signed RRsets.
        let max_chunk = CHUNK_TEXT_BYTES / (2 * job.signature_text_bytes());
        options.threads.in_order(self.node_count(), max_chunk, |nodes| job.sign_nodes(nodes), &mut sink)?;
        options.threads.in_order(job.links.len(), max_chunk, |links| job.sign_links(links), &mut sink)?;
        output.put_in_place()?;
        Ok(signed)
    }
}

/// What all threads share.
struct Job<'a> {
    zone: &'a Zone,
    denial: Denial,
    denial_ttl: u32,
    dnskeys: Vec<Stored<'a>>,
    key_pens: Vec<Pen<'a>>,
    data_pens: Vec<Pen<'a>>,
    /// Empty with NSEC.
    links: Vec<Link>,
}

impl<'a> Job<'a> {
    fn new(
        zone: &'a Zone,
        signers: &[Signer<'a>],
        dnskeys: &'a [Bytes],
        options: &SignOptions,
    ) -> Result<Self> {
        let (apex, &SignOptions { denial, validity, threads }) = (zone.apex(), options);
        let pens = |duty| -> Vec<Pen> {
            let on_duty = signers.iter().filter(|signer| [duty, Duty::Everything].contains(&signer.duty));
            let pens = on_duty.filter_map(|signer| match &signer.key.secret {
                Secret::Signing(key) => Some(Pen { key, tag: signer.key.dnskey.tag(), apex, validity }),
                Secret::Kem(_) => None,
            });
            pens.collect()
        };
        let (key_pens, data_pens) = (pens(Duty::Keys), pens(Duty::Data));
        let refuse =
            |cause: &str| Err(ZoneError::Input(format!("cannot sign {}: {cause}", name::show(apex))));
        if key_pens.is_empty() || data_pens.is_empty() {
            return refuse("one key must sign the DNSKEY set, and one the data");
        }
        if dnskeys.iter().any(|rdata| rdata.len() > u16::MAX.into()) {
            return refuse("a key is too large for a DNSKEY record; choose another algorithm");
        }
        let links = match denial {
            Denial::Nsec => Vec::new(),
            _ if apex.len() + nsec3::LABEL_BYTES > name::MAX_BYTES => {
                return refuse("the name leaves no room for NSEC3's hashes; use --denial nsec");
            }
            _ => threads.install(|| nsec3::chain(zone, Hashing::default(), denial == Denial::Nsec3OptOut))?,
        };
        let (ttl, place) = (zone.key_ttl(), Place::default());
        let dnskeys =
            dnskeys.iter().map(|rdata| Stored { rtype: Rtype::DNSKEY, ttl, place, rdata }).collect();
        Ok(Self { zone, denial, denial_ttl: zone.denial_ttl(), dnskeys, key_pens, data_pens, links })
    }

    fn key_set(&self) -> Rrset<'_, 'a> {
        Rrset { owner: self.zone.apex(), records: &self.dnskeys }
    }

    fn sign_nodes(&self, nodes: Range<usize>) -> Result<Chunk> {
        let mut chunk = Chunk::default();
        // NSD and Knot refuse a zone with data below a DNAME, which no query can reach.
        for index in nodes.filter(|&index| self.zone.standing(index) != Standing::BelowDname) {
            let node = self.zone.node(index);
            let others = node.rrsets().filter(|rrset| rrset.rtype() != Rtype::SOA);
            for rrset in node.rrset(Rtype::SOA).into_iter().chain(others) {
                chunk.put(rrset, if node.standing.signs(rrset.rtype()) { &self.data_pens } else { &[] })?;
            }
            if index == 0 {
                chunk.put(self.key_set(), &self.key_pens)?;
            }
            if self.denial == Denial::Nsec && node.standing.is_in_chain() {
                let types =
                    node.bitmap(if index == 0 { &[Rtype::NSEC, Rtype::DNSKEY] } else { &[Rtype::NSEC] });
                let nsec = [self.zone.next_in_chain(index), types.as_slice()].concat();
                chunk.put_new(node.owner, Rtype::NSEC, self.denial_ttl, &nsec, &self.data_pens)?;
            } else if index == 0 {
                chunk.put_new(
                    node.owner,
                    Rtype::NSEC3PARAM,
                    self.denial_ttl,
                    &NSEC3PARAM,
                    &self.data_pens,
                )?;
            }
        }
        Ok(chunk)
    }

    fn sign_links(&self, links: Range<usize>) -> Result<Chunk> {
        let mut chunk = Chunk::default();
        for index in links {
            let (link, next) = (&self.links[index], &self.links[(index + 1) % self.links.len()]);
            let nsec3 = Nsec3 {
                hash_algorithm: Nsec3::SHA1,
                flags: if self.denial == Denial::Nsec3OptOut { Nsec3::OPT_OUT } else { 0 },
                iterations: 0,
                salt: Bytes::new(),
                next_hash: Bytes::copy_from_slice(&next.hash),
                types: link.bitmap(self.zone, &[Rtype::DNSKEY, Rtype::NSEC3PARAM]),
            };
            let owner = nsec3::owner(&link.hash, self.zone.apex());
            chunk.put_new(&owner, Rtype::NSEC3, self.denial_ttl, &nsec3.rdata(), &self.data_pens)?;
        }
        Ok(chunk)
    }

    /// About how much text one RRset's signatures take, their owners aside.
    fn signature_text_bytes(&self) -> usize {
        const FIELDS_BYTES: usize = 64;
        let line =
            |pen: &Pen| FIELDS_BYTES + pen.apex.len() + pen.key.algorithm().signature_bytes().div_ceil(3) * 4;
        self.data_pens.iter().map(line).sum()
    }

    /// About how large the file will be.
    fn expected_bytes(&self) -> u64 {
        const FIELDS_BYTES: u64 = 20;
        let totals = &self.zone.totals;
        let (proofs, owner_bytes) = match self.denial {
            Denial::Nsec => (totals.chain_names, totals.chain_name_bytes / totals.chain_names),
            _ => (self.links.len() as u64, (nsec3::LABEL_BYTES + self.zone.apex().len()) as u64),
        };
        let signatures = self.signature_text_bytes() as u64 + owner_bytes * self.data_pens.len() as u64;
        let data = totals.record_bytes
            + totals.records * FIELDS_BYTES
            + self.key_set().answer_bytes() as u64 * 4 / 3;
        data + proofs * 2 * (owner_bytes + FIELDS_BYTES) + (totals.signed_rrsets + proofs + 1) * signatures
    }

    fn size_warnings(&self) -> Findings {
        let signatures = |pens: &[Pen]| pens.iter().map(Pen::answer_bytes).sum::<usize>();
        let (largest, place) = self.zone.totals.largest_answer;
        let answers = [
            ("the DNSKEY set".into(), self.key_set().answer_bytes() + signatures(&self.key_pens)),
            (format!("{}: this RRset", self.zone.places.show(place)), largest + signatures(&self.data_pens)),
        ];
        let mut warnings = Findings::default();
        for (what, bytes) in answers.iter().filter(|(_, bytes)| *bytes > MAX_MESSAGE_BYTES) {
            warnings.add(|| format!("{what} makes a signed answer of {bytes} bytes; DNS allows 65,535, so no server can send it"));
        }
        warnings
    }
}
