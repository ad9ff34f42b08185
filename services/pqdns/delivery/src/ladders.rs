//! Merkle Tree Ladder mode, on the answering side. It stands between the name server and every delivery.
//!
//! The name server gives signatures as its zone file has them: the SOA's and the DNSKEY set's full, the others
//! condensed. Each answer is changed to carry just the ladders that the query's SigTag option does not list.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_crypto::Catalogue;
use pqdns_crypto::mtl::{Ladder, Path, SeriesId, Signature, Tag, sig_tag};
use pqdns_wire::{Edns, Message, Question, Record, Rrsig, Rtype};
use serde::Serialize;

use crate::DEFAULT_MAX_UDP_SIZE;
use crate::packet::Packet;
use crate::rrsigs::rrsig_in;

/// A ladder is sent only if the name server has shown it this lately, lest a resolver be given an outdated one.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// Of one series. A resolver that holds an older one is sent the newest.
const MAX_LADDERS: usize = 8;
/// Of all series together. Beyond it, learning starts afresh.
const MAX_BYTES: usize = 256 << 20;

/// How an answer's signatures of this mode came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LadderUse {
    /// All of them.
    Condensed,
    /// At least one.
    Full,
}

impl LadderUse {
    /// `None` if it has no such signature.
    pub(crate) fn of(answer: &Message, catalogue: &Catalogue) -> Option<Self> {
        let form = |rrsig: Rrsig| {
            Some(Signature::parse(&rrsig.signature)?.ladder.map_or(Self::Condensed, |_| Self::Full))
        };
        answer.records().filter_map(|record| form(ladder_rrsig(record, catalogue)?)).max()
    }
}

fn ladder_rrsig(record: &Record, catalogue: &Catalogue) -> Option<Rrsig> {
    let number = *record.rdata.get(2).filter(|_| record.rtype == Rtype::RRSIG)?;
    catalogue.algorithm_by_number(number).filter(|algorithm| algorithm.has_ladders)?;
    rrsig_in(record)
}

/// What the name server has shown of one series.
struct KnownSeries {
    /// The longest comes last.
    ladders: Vec<(Tag, Ladder)>,
    at: Instant,
}

pub struct Ladders {
    catalogue: Catalogue,
    series: HashMap<SeriesId, KnownSeries>,
    bytes: usize,
}

/// An answer that must wait for a ladder.
pub struct PendingAnswer {
    /// For the zone's SOA. [`Ladders::resume`] must follow, whatever comes of it.
    pub fetch: Bytes,
    answer: Packet,
    listed: Vec<Tag>,
}

impl Ladders {
    pub fn new(catalogue: Catalogue) -> Self {
        Self { catalogue, series: HashMap::new(), bytes: 0 }
    }

    /// Takes the name server's answer to `query`, and gives the one to deliver.
    pub fn fit(&mut self, query: &[u8], answer: Bytes, now: Instant) -> Result<Bytes, Box<PendingAnswer>> {
        let (Ok(query), Ok(packet)) = (Message::parse(query), Packet::parse(answer.clone())) else {
            return Ok(answer);
        };
        let listed = query.edns().ok().flatten().map_or(Vec::new(), |edns| sig_tag::read(&edns).to_vec());
        self.learn(&packet.message, now);
        let (fitted, lacking) = self.fitted(&packet, &listed, now);
        let Some(Rrsig { signer, .. }) = lacking else { return Ok(fitted) };
        let mut fetch = Message::query(query.header.id(), Question::new(signer, Rtype::SOA));
        fetch.set_edns(Some(&Edns::new(DEFAULT_MAX_UDP_SIZE, true)));
        let fetch = fetch.encode(false).expect("one question fits a message").into();
        Err(Box::new(PendingAnswer { fetch, answer: packet, listed }))
    }

    /// A signature whose ladder is still missing stays condensed.
    pub fn resume(&mut self, pending: PendingAnswer, fetched: Option<Bytes>, now: Instant) -> Bytes {
        if let Some(Ok(soa)) = fetched.map(|bytes| Message::parse(&bytes)) {
            self.learn(&soa, now);
        }
        self.fitted(&pending.answer, &pending.listed, now).0
    }

    /// The name server is trusted: it is the resolver that checks a ladder.
    fn learn(&mut self, answer: &Message, now: Instant) {
        for rrsig in answer.records().filter_map(|record| ladder_rrsig(record, &self.catalogue)) {
            let Some(Signature { ladder: Some(ladder), .. }) = Signature::parse(&rrsig.signature) else {
                continue;
            };
            if self.bytes > MAX_BYTES {
                (self.series, self.bytes) = (HashMap::new(), 0);
            }
            let KnownSeries { ladders, at } =
                self.series.entry(*ladder.series()).or_insert(KnownSeries { ladders: Vec::new(), at: now });
            *at = now;
            if ladders.last().is_some_and(|(_, last)| *last == ladder) {
                continue;
            }
            self.bytes -= weight(ladders);
            // After a step back, the others are no longer of this zone's past.
            ladders.retain(|(_, other)| other.leaves() < ladder.leaves());
            ladders.drain(..ladders.len().saturating_sub(MAX_LADDERS - 1));
            ladders.push((ladder.tag(), ladder));
            self.bytes += weight(ladders);
        }
    }

    /// The answer, and a signature for which a ladder is needed and none is at hand.
    fn fitted(&self, answer: &Packet, listed: &[Tag], now: Instant) -> (Bytes, Option<Rrsig>) {
        let (mut message, mut held, mut lacking) = (answer.message.clone(), listed.to_vec(), None);
        let mut is_changed = false;
        for record in message.sections_mut().into_iter().flatten() {
            let Some(rrsig) = ladder_rrsig(record, &self.catalogue) else { continue };
            let Some(Signature { path, ladder: own }) = Signature::parse(&rrsig.signature) else { continue };
            let ladder = if self.is_judged_by(&held, &path) {
                None
            } else if let Some((tag, ladder)) = self.current(&path, now) {
                held.push(*tag);
                Some(ladder)
            } else {
                lacking = lacking.or(own.is_none().then_some(rrsig));
                continue;
            };
            if ladder != own.as_ref() {
                record.rdata = Rrsig { signature: path.signature(ladder).into(), ..rrsig.clone() }.rdata();
                is_changed = true;
            }
        }
        // An answer with no room for its ladder goes without: the resolver can still ask for the SOA.
        let encoded = is_changed.then(|| message.encode(answer.is_compressed()).ok()).flatten();
        (encoded.map_or_else(|| answer.bytes.clone(), Bytes::from), lacking)
    }

    fn is_judged_by(&self, held: &[Tag], path: &Path) -> bool {
        let mut ladders = self.series.get(path.series).into_iter().flat_map(|known| &known.ladders);
        ladders.any(|(tag, ladder)| held.contains(tag) && ladder.meets(path).is_some())
    }

    fn current(&self, path: &Path, now: Instant) -> Option<&(Tag, Ladder)> {
        let known = self.series.get(path.series).filter(|known| now < known.at + FRESH_FOR)?;
        known.ladders.last().filter(|(_, ladder)| ladder.meets(path) == Some(path.height()))
    }
}

fn weight(ladders: &[(Tag, Ladder)]) -> usize {
    ladders.iter().map(|(_, ladder)| ladder.wire_len() + 256).sum()
}
