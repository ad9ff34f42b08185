//! Reads `[OWNER] [TTL] [CLASS] TYPE DATA`, and stores the records that are wanted.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use pqdns_key_delivery::INDIRECT;
use pqdns_wire::Rtype;

use super::old_keys::OldKeys;
use super::traces::OldSigning;
use super::{Entry, Spool};
use crate::error::{Findings, Parsed};
use crate::name;
use crate::places::{Place, Places};
use crate::rdata::{self, Words};
use crate::store::{Store, Stored};
use crate::text::{numbered, period, quote};

/// RFC 2181, 8.
const MAX_TTL: u32 = i32::MAX as u32;

/// What becomes of the records that an earlier signing left: dropped to sign anew, or kept to verify.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OldDnssec {
    #[default]
    Drop,
    /// For sizes. Whoever publishes a ZONEMD record makes it again after signing, and it is as long as before.
    DropButDigest,
    Keep,
}

/// What an included file inherits, and cannot change for its includer.
pub(super) struct Scope {
    pub origin: Vec<u8>,
    /// The last owner, in lower case; empty before the first.
    pub owner: Vec<u8>,
}

pub(super) struct Records {
    store: Store,
    old_dnssec: OldDnssec,
    /// The RRsets that a graft has replaced.
    grafted: Arc<HashMap<Vec<u8>, HashSet<Rtype>>>,
    pub spool: Option<Arc<Spool>>,
    pub default_ttl: Option<u32>,
    last_ttl: Option<u32>,
    rdata: Vec<u8>,
    warnings: Findings,
    old_signing: OldSigning,
    old_keys: OldKeys,
    /// Of the last record read.
    last_type: Option<Rtype>,
}

impl Records {
    pub fn new(store: Store, old_dnssec: OldDnssec) -> Self {
        let (grafted, default_ttl, last_ttl, rdata, warnings, old_signing) = Default::default();
        Self {
            store,
            old_dnssec,
            grafted,
            spool: None,
            default_ttl,
            last_ttl,
            rdata,
            warnings,
            old_signing,
            old_keys: OldKeys::default(),
            last_type: None,
        }
    }

    pub fn apex(&self) -> &[u8] {
        self.store.apex()
    }

    pub fn end_with_soa(&self) -> bool {
        self.last_type == Some(Rtype::SOA)
    }

    /// For records that come somewhere later, after no directive.
    pub fn fork(&self) -> Self {
        let blank = Self::new(Store::new(self.apex(), u64::MAX), self.old_dnssec);
        Self {
            grafted: self.grafted.clone(),
            spool: self.spool.clone(),
            default_ttl: self.default_ttl,
            ..blank
        }
    }

    /// Takes the records of a fork that follow ours directly, unless it guessed a TTL or they do not fit.
    pub fn join(&mut self, fork: Self) -> bool {
        let joined = fork.default_ttl == self.default_ttl && self.store.append(fork.store).is_ok();
        if joined {
            self.last_ttl = fork.last_ttl.or(self.last_ttl);
            self.warnings.append(fork.warnings);
            self.old_signing.add(fork.old_signing);
            self.old_keys.append(fork.old_keys);
            self.last_type = fork.last_type.or(self.last_type);
        }
        joined
    }

    /// From here on, records of the RRsets read so far are left out.
    pub fn end_graft(&mut self) {
        for run in 0..self.store.run_count() {
            let types = Arc::make_mut(&mut self.grafted).entry(self.store.owner(run).into()).or_default();
            types.extend(self.store.records(run).map(|record| record.rtype));
        }
        (self.default_ttl, self.last_ttl) = (None, None);
    }

    pub fn finish(self) -> (Store, Findings, OldSigning, OldKeys) {
        (self.store, self.warnings, self.old_signing, self.old_keys)
    }

    pub fn read(&mut self, entry: &Entry, scope: &mut Scope, place: Place, places: &Places) -> Parsed<()> {
        let mut words = Words::new(entry, &scope.origin);
        if !entry.indented {
            scope.owner.clear();
            words.name(&mut scope.owner).map_err(|cause| format!("{cause}; correct it"))?;
            scope.owner.make_ascii_lowercase();
        } else if scope.owner.is_empty() {
            return Err(
                "the first record has no owner name; start the line with one, or with @, not a blank".into(),
            );
        }
        let (ttl, rtype) = parse_header(&mut words, entry.indented)?;
        match rtype.to_int() {
            // `dig AXFR` prints the transfer's own signatures among the records.
            _ if rtype == Rtype::TSIG => return Ok(()),
            0 | 41 | 128..=255 => {
                return Err(format!("{rtype} cannot be stored in a zone; remove the record"));
            }
            3 | 4 => return Err(format!("{rtype} is obsolete, and BIND refuses it; use MX")),
            _ => rdata::parse(rtype, &mut words, &mut self.rdata)?,
        }
        if self.old_dnssec != OldDnssec::Keep {
            rdata::lower_cased_names(rtype, &mut self.rdata);
        }
        let (owner, apex) = (&scope.owner[..], self.store.apex());
        if !name::is_within(owner, apex) {
            let outside = || format!("{} is outside the zone {}", name::show(owner), name::show(apex));
            if rtype == Rtype::SOA && self.last_type.is_none() {
                return Err(format!("{}; remove the record, or correct the origin", outside()));
            }
            self.last_ttl = ttl.or(self.last_ttl);
            self.warnings.add(|| format!("{}: {}; it is left out", places.show(place), outside()));
            return Ok(());
        }
        if rtype == Rtype::NS && name::first_label(owner) == b"*" && owner != apex {
            return Err("a wildcard cannot be delegated (RFC 4592, 4.2); remove the record".into());
        }
        let is_kept = match self.old_dnssec {
            OldDnssec::DropButDigest if rtype == Rtype::ZONEMD => true,
            OldDnssec::Drop | OldDnssec::DropButDigest => {
                !is_made_by_signing(rtype, &self.rdata, owner == apex)
            }
            OldDnssec::Keep => true,
        };
        let is_stray_key = is_kept && rtype == Rtype::DNSKEY && self.old_dnssec != OldDnssec::Keep;
        if is_stray_key {
            let cause = "a DNSKEY below the apex is left out, as BIND rejects a signed zone that has one";
            self.warnings.add(|| format!("{}: {cause}", places.show(place)));
        }
        if !is_kept {
            self.old_signing.add(OldSigning::of(rtype, &self.rdata, entry.text_bytes));
            self.old_keys.note(rtype, &self.rdata, owner == apex);
        }
        if let Some(spool) = &self.spool {
            self.old_signing.add(OldSigning::of(rtype, &self.rdata, 0));
            if rtype == Rtype::RRSIG {
                spool.stow(&mut self.rdata)?;
            }
        }
        self.last_type = Some(rtype);
        let unwanted =
            !is_kept || is_stray_key || self.grafted.get(owner).is_some_and(|types| types.contains(&rtype));

        self.last_ttl = ttl.or(self.last_ttl);
        let ttl = match (ttl.or(self.default_ttl).or(self.last_ttl), self.rdata.last_chunk()) {
            (Some(ttl), _) => ttl,
            (None, Some(&minimum)) if rtype == Rtype::SOA => {
                let ttl = *self.default_ttl.insert(u32::from_be_bytes(minimum).min(MAX_TTL));
                self.warnings.add(|| {
                    format!("{}: no TTL is given; the SOA's minimum, {ttl}, is used", places.show(place))
                });
                ttl
            }
            (None, _) => return Err("the record has no TTL; give it one, or put $TTL 1h above it".into()),
        };
        if unwanted {
            Ok(())
        } else {
            self.store.push(owner, Stored { rtype, ttl, place, rdata: &self.rdata })
        }
    }
}

/// The signer makes these anew, or new keys make them false. The last four mean something only at the apex.
fn is_made_by_signing(rtype: Rtype, rdata: &[u8], at_apex: bool) -> bool {
    matches!(rtype, Rtype::RRSIG | Rtype::NSEC | Rtype::NSEC3 | Rtype::NSEC3PARAM)
        // The chunks of old keys.
        || rtype == Rtype::DNSKEY && rdata.get(3) == Some(&INDIRECT)
        || at_apex && matches!(rtype, Rtype::DNSKEY | Rtype::CDS | Rtype::CDNSKEY | Rtype::ZONEMD)
}

pub(super) fn parse_ttl(word: &[u8]) -> Parsed<u32> {
    let ttl = period(word).filter(|&ttl| ttl <= MAX_TTL);
    ttl.ok_or_else(|| {
        format!("{} is not a TTL; use 0 to {MAX_TTL} seconds, or units as in 1h30m", quote(word))
    })
}

fn parse_header(words: &mut Words, indented: bool) -> Parsed<(Option<u32>, Rtype)> {
    let (mut ttl, mut class) = (None, None);
    let is_internet = |word: &[u8]| word.eq_ignore_ascii_case(b"IN") || numbered("CLASS", word) == Some(1);
    let is_other_class = |word: &[u8]| {
        [&b"CH"[..], b"HS", b"CS", b"ANY", b"NONE"].iter().any(|class| word.eq_ignore_ascii_case(class))
            || numbered("CLASS", word).is_some()
    };
    loop {
        let word = words.next().ok_or("the record has no type; write it as NAME TTL IN TYPE DATA")?;
        if ttl.is_none() && word.first().is_some_and(u8::is_ascii_digit) {
            ttl = Some(parse_ttl(word)?);
        } else if class.is_none() && (is_internet(word) || is_other_class(word)) {
            class = Some(word);
        } else if word.starts_with(b"[AGE:") {
            return Err(format!(
                "{} is a time stamp of Windows's DNS server; remove every [AGE:...]",
                quote(word)
            ));
        } else {
            return match (rdata::parse_type(word), class) {
                (Some(rtype), Some(class)) if rtype != Rtype::TSIG && !is_internet(class) => {
                    Err(format!("the class is {}; use IN", quote(class)))
                }
                (Some(rtype), _) => Ok((ttl, rtype)),
                (None, None) if indented && ttl.is_none() => Err(format!(
                    "{} is not a record type; if it is the owner, remove the blank before it",
                    quote(word)
                )),
                (None, _) => Err(format!(
                    r"{} is not a record type; correct it, or write TYPEnnn \# LENGTH HEX",
                    quote(word)
                )),
            };
        }
    }
}
