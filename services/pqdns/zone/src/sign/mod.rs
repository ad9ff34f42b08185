//! The signer. Signatures go straight to the output, so its memory does not grow with their size.

mod checksums;
mod chunk;
pub(crate) mod ladders;
mod lineage;
mod previous;
mod validity;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, Instant};

use flate2::Crc;
use pqdns_crypto::Secret;
use pqdns_wire::{Bytes, MAX_MESSAGE_BYTES, Nsec3, Rtype};
use strum::{Display, IntoStaticStr, VariantArray};

pub(crate) use self::checksums::Checksum;
use self::checksums::{Checksums, LISTED_FROM_SIGNATURES};
use self::chunk::{Chunk, RrsetSink, Signer};
use self::ladders::{KeySeries, SeriesReport};
pub use self::previous::Previous;
use self::previous::Tally;
pub use self::validity::{Renewal, Schedule, Validity};
use crate::error::{Findings, Result, ZoneError};
use crate::layout::KeySizes;
use crate::node::{Rrset, Standing};
use crate::nsec3::{self, Hashing, Link};
use crate::output::Output;
use crate::parallel::Threads;
use crate::places::Place;
use crate::store::Stored;
use crate::text::choose;
use crate::{Census, HeldKey, KeySet, KeyUsage, OldDnssec, Zone, name};

const CHUNK_TEXT_BYTES: usize = 256 << 10;
/// SHA-1, no flags, no further iterations, no salt (RFC 9276, 3.1).
pub(crate) const NSEC3PARAM: [u8; 5] = [Nsec3::SHA1, 0, 0, 0, 0];

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Display, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Denial {
    #[default]
    Nsec,
    Nsec3,
    Nsec3OptOut,
}

impl Denial {
    pub(crate) fn check_room(self, apex: &[u8]) -> Result<()> {
        if self != Self::Nsec && apex.len() + nsec3::LABEL_BYTES > name::MAX_BYTES {
            return Err(cannot_sign(apex, "the name leaves no room for NSEC3's hashes; use --denial nsec"));
        }
        Ok(())
    }
}

impl FromStr for Denial {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        choose(text, Self::VARIANTS, Self::into)
    }
}

fn cannot_sign(apex: &[u8], cause: &str) -> ZoneError {
    ZoneError::Input(format!("cannot sign {}: {cause}", name::show(apex)))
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
    /// Of the RRSIGs, those taken from the previous zone. The rest were made.
    pub kept: u64,
    /// Of those kept, the ones that had to be verified.
    pub verified: u64,
    /// Of those made, the ones for an unchanged RRset whose signature was due.
    pub renewed: u64,
    pub output_bytes: u64,
    /// Of the first signature to expire.
    pub expiration: u32,
    /// One for each key that signs in Merkle Tree Ladder mode.
    pub series: Vec<SeriesReport>,
    /// Until the last signature is handed to the file.
    pub signing: Duration,
    /// From then until the file is on disk and in place.
    pub flushing: Duration,
    /// In the calls that write, meanwhile, and in flushing.
    pub writing: Duration,
    pub warnings: Findings,
}

impl Zone {
    /// The zone must have been read with [`OldDnssec::Drop`].
    pub fn sign(
        &self,
        keys: &KeySet,
        previous: Option<&Previous>,
        options: &SignOptions,
        path: &Path,
    ) -> Result<Signed> {
        assert_eq!(self.old_dnssec, OldDnssec::Drop, "old signatures and proofs would be signed as data");
        if let Some(host) = self.server_without_address().map(name::show) {
            let cause = format!(
                "its name server {host} has no address, so BIND would not load it; add an A or AAAA record"
            );
            return Err(cannot_sign(self.apex(), &cause));
        }
        let (started, keys) = (Instant::now(), keys.keys());
        let published = keys.iter().filter(|held| held.usage.is_published());
        let mut dnskeys: Vec<Bytes> = published.map(|held| held.record().rdata()).collect();
        dnskeys.sort_unstable();
        let mut warnings = Findings::default();
        let series = KeySeries::of(keys, previous, &mut warnings)?;
        let job = Job::new(self, keys, &dnskeys, &series, previous, options)?;
        warnings.append(job.size_warnings());
        let expected = Census::of(self).with_keys(&key_sizes(keys), options.denial);
        let mut output = Output::create(path, "the signed zone", &self.files(), expected.output_bytes)?;
        let mut signed = Signed { warnings, ..Signed::default() };
        signed.series = job.grow(&series, options.threads)?;
        warn_of_partial_algorithms(keys, &mut signed.warnings);
        let (mut tally, mut crc) = (Tally::default(), Crc::new());
        let mut sink = |chunk: Chunk| {
            tally.add(chunk.tally);
            crc.update(&chunk.text);
            signed.records += chunk.records;
            signed.rrsigs += chunk.rrsigs;
            let before = Instant::now();
            output.write(&chunk.text).map(|()| signed.writing += before.elapsed())
        };
        // A name has about two signed RRsets.
        let max_chunk = CHUNK_TEXT_BYTES / (2 * job.signature_text_bytes());
        options.threads.in_order(self.node_count(), max_chunk, |nodes| job.sign_nodes(nodes), &mut sink)?;
        options.threads.in_order(job.links.len(), max_chunk, |links| job.sign_links(links), &mut sink)?;
        (signed.output_bytes, signed.signing) = (output.written_bytes, started.elapsed());
        output.put_in_place()?;
        signed.flushing = started.elapsed() - signed.signing;
        signed.writing += signed.flushing;
        (signed.kept, signed.verified, signed.renewed) = (tally.kept, tally.verified, tally.renewed);
        signed.expiration = tally.first_kept_to_expire.unwrap_or(u32::MAX);
        if signed.kept < signed.rrsigs {
            signed.expiration = signed.expiration.min(options.validity.expiration);
        }
        if let Some(previous) = previous {
            previous.warn(self, options.denial, &tally, !series.is_empty(), &mut signed.warnings);
        }
        if signed.rrsigs >= LISTED_FROM_SIGNATURES {
            let checksum = Checksum::new(&crc, signed.output_bytes);
            for list in keys.iter().filter_map(|held| Checksums::of(held, keys)) {
                // Whoever never re-signs need not hear of it.
                if let (Err(cause), Some(_)) = (list.add(checksum), previous) {
                    let path = list.path().display();
                    signed.warnings.add(|| {
                        format!(
                            "{path} cannot be written ({cause}), so the next run must verify what it keeps"
                        )
                    });
                }
            }
        }
        Ok(signed)
    }
}

fn key_sizes(keys: &[HeldKey]) -> KeySizes {
    KeySizes::new(keys.iter().map(|held| {
        let algorithm = match &held.key.secret {
            Secret::Signing(key) => Some(key.algorithm()),
            Secret::Kem(_) => None,
        };
        (held.usage, held.record().public_key.len(), algorithm)
    }))
}

/// A signer must use every algorithm of the DNSKEY set on every RRset; a validator must not insist (RFC 6840, 5.11).
fn warn_of_partial_algorithms(keys: &[HeldKey], warnings: &mut Findings) {
    let algorithms = |does: fn(KeyUsage) -> bool| -> BTreeSet<u8> {
        let signing = keys.iter().filter(|held| matches!(held.key.secret, Secret::Signing(_)));
        signing
            .filter(|held| held.usage.is_published() && does(held.usage))
            .map(|held| held.key.dnskey.algorithm)
            .collect()
    };
    for (what, signers) in
        [("the DNSKEY set", algorithms(KeyUsage::signs_keys)), ("the data", algorithms(KeyUsage::signs_data))]
    {
        for number in algorithms(|_| true).difference(&signers) {
            warnings.add(|| format!("algorithm {number} is published but does not sign {what}, as RFC 4035 asks; a validator that insists will call the zone bogus"));
        }
    }
}

/// What all threads share.
struct Job<'a> {
    zone: &'a Zone,
    denial: Denial,
    denial_ttl: u32,
    dnskeys: Vec<Stored<'a>>,
    key_signers: Vec<Signer<'a>>,
    data_signers: Vec<Signer<'a>>,
    /// Empty with NSEC.
    links: Vec<Link>,
}

impl<'a> Job<'a> {
    fn new(
        zone: &'a Zone,
        keys: &'a [HeldKey],
        dnskeys: &'a [Bytes],
        series: &'a [KeySeries],
        previous: Option<&'a Previous>,
        options: &SignOptions,
    ) -> Result<Self> {
        let (apex, &SignOptions { denial, validity, threads }) = (zone.apex(), options);
        let signers = |signs: fn(KeyUsage) -> bool| -> Result<Vec<Signer>> {
            let chosen = keys.iter().filter(|held| signs(held.usage));
            if !chosen.clone().any(|held| held.usage.is_published()) {
                return Err(cannot_sign(apex, "an active key must sign the DNSKEY set, and one the data"));
            }
            let mut signers = Vec::new();
            for held in chosen {
                let Secret::Signing(key) = &held.key.secret else { continue };
                let series = series.iter().find(|series| std::ptr::eq(series.key, key));
                let is_listed = |previous: &Previous| {
                    Checksums::of(held, keys).is_some_and(|list| list.has(previous.checksum()))
                };
                let must_verify = series.is_none() && previous.is_some_and(|previous| !is_listed(previous));
                let verifier = must_verify.then(|| key.verifying_key()).transpose()?;
                signers.push(Signer {
                    key,
                    tag: held.key.dnskey.tag(),
                    apex,
                    validity,
                    series,
                    previous,
                    verifier,
                });
            }
            Ok(signers)
        };
        let (key_signers, data_signers) = (signers(KeyUsage::signs_keys)?, signers(KeyUsage::signs_data)?);
        denial.check_room(apex)?;
        let links = match denial {
            Denial::Nsec => Vec::new(),
            _ => threads.install(|| nsec3::chain(zone, Hashing::default(), denial == Denial::Nsec3OptOut))?,
        };
        let (ttl, place) = (zone.key_ttl(), Place::default());
        let dnskeys =
            dnskeys.iter().map(|rdata| Stored { rtype: Rtype::DNSKEY, ttl, place, rdata }).collect();
        Ok(Self { zone, denial, denial_ttl: zone.denial_ttl(), dnskeys, key_signers, data_signers, links })
    }

    fn key_set(&self) -> Rrset<'_, 'a> {
        Rrset { owner: self.zone.apex(), records: &self.dnskeys }
    }

    fn sign_nodes<S: RrsetSink>(&self, nodes: Range<usize>) -> Result<S> {
        let mut chunk = S::default();
        // NSD and Knot refuse a zone with data below a DNAME, which no query can reach.
        for index in nodes.filter(|&index| self.zone.standing(index) != Standing::BelowDname) {
            let node = self.zone.node(index);
            let others = node.rrsets().filter(|rrset| rrset.rtype() != Rtype::SOA);
            for rrset in node.rrset(Rtype::SOA).into_iter().chain(others) {
                chunk
                    .put(rrset, if node.standing.signs(rrset.rtype()) { &self.data_signers } else { &[] })?;
            }
            if index == 0 {
                chunk.put(self.key_set(), &self.key_signers)?;
            }
            if self.denial == Denial::Nsec && node.standing.is_in_chain() {
                let types = self.zone.nsec_types(&node);
                let nsec = [self.zone.next_in_chain(index), types.as_slice()].concat();
                chunk.put_new(node.owner, Rtype::NSEC, self.denial_ttl, &nsec, &self.data_signers)?;
            } else if index == 0 {
                chunk.put_new(
                    node.owner,
                    Rtype::NSEC3PARAM,
                    self.denial_ttl,
                    &NSEC3PARAM,
                    &self.data_signers,
                )?;
            }
        }
        Ok(chunk)
    }

    fn sign_links<S: RrsetSink>(&self, links: Range<usize>) -> Result<S> {
        let mut chunk = S::default();
        for index in links {
            let (link, next) = (&self.links[index], &self.links[(index + 1) % self.links.len()]);
            let nsec3 = Nsec3 {
                hash_algorithm: Nsec3::SHA1,
                flags: if self.denial == Denial::Nsec3OptOut { Nsec3::OPT_OUT } else { 0 },
                iterations: 0,
                salt: Bytes::new(),
                next_hash: Bytes::copy_from_slice(&next.hash),
                types: link.bitmap(self.zone, &nsec3::ADDED_AT_APEX),
            };
            let owner = nsec3::owner(&link.hash, self.zone.apex());
            chunk.put_new(&owner, Rtype::NSEC3, self.denial_ttl, &nsec3.rdata(), &self.data_signers)?;
        }
        Ok(chunk)
    }

    /// About how much text one RRset's signatures take, their owners aside.
    fn signature_text_bytes(&self) -> usize {
        const FIELDS_BYTES: usize = 64;
        let bytes =
            |signer: &Signer| signer.key.algorithm().mean_signature_bytes(self.zone.totals.signed_rrsets);
        let line = |signer: &Signer| FIELDS_BYTES + signer.apex.len() + bytes(signer).div_ceil(3) * 4;
        self.data_signers.iter().map(line).sum()
    }

    fn size_warnings(&self) -> Findings {
        let signatures = |signers: &[Signer]| signers.iter().map(Signer::answer_bytes).sum::<usize>();
        let (largest, place) = self.zone.totals.largest_answer;
        let answers = [
            ("the DNSKEY set".into(), self.key_set().answer_bytes() + signatures(&self.key_signers)),
            (
                format!("{}: this RRset", self.zone.places.show(place)),
                largest + signatures(&self.data_signers),
            ),
        ];
        let mut warnings = Findings::default();
        for (what, bytes) in answers.iter().filter(|(_, bytes)| *bytes > MAX_MESSAGE_BYTES) {
            warnings.add(|| format!("{what} makes a signed answer of {bytes} bytes; DNS allows 65,535, so no server can send it"));
        }
        warnings
    }
}
