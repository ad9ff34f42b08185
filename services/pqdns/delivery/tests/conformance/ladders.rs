//! Merkle Tree Ladder mode: which signature is made full, and that every delivery carries the result.

use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_crypto::mtl::{Ladder, Series, Signature, sig_tag};
use pqdns_crypto::{Catalogue, SigningKey};
use pqdns_delivery::{DELIVERIES, Ladders};
use pqdns_wire::{Message, Rrsig, Rtype};

use crate::answers::{Case, Kind};
use crate::expectations::{expected, observed};
use crate::network::{Lab, settings};

const MTL: &str = "ml-dsa-44-mtl";

/// One version of a zone, as its name server has it.
struct Version {
    series: Series,
    ladder: Ladder,
}

impl Version {
    fn new(mut series: Series, added: usize) -> Self {
        let key = SigningKey::generate(Catalogue::default().algorithm(MTL).unwrap()).unwrap();
        (0..added).for_each(|_| _ = series.append(&[0; 16], b""));
        Self { ladder: series.sign(&key).unwrap(), series }
    }

    fn first(leaves: usize) -> Self {
        Self::new(Series::generate().unwrap(), leaves)
    }

    /// The answer with this version's signatures, all for one leaf. Only the SOA's is full.
    fn serve(&self, case: &Case, leaf: u64) -> Bytes {
        let mut answer = case.answer.clone();
        for record in answer.sections_mut().into_iter().flatten().filter(|it| it.rtype == Rtype::RRSIG) {
            let rrsig = Rrsig::parse(&record.rdata).unwrap();
            let ladder = (rrsig.type_covered == Rtype::SOA).then_some(&self.ladder);
            record.rdata =
                Rrsig { signature: self.series.signature(leaf, &[0; 16], ladder).into(), ..rrsig }.rdata();
        }
        answer.encode(case.compress).unwrap().into()
    }

    /// The case as the sidecar delivers it to a resolver that holds `held`, and whether that took the SOA.
    fn fitted(
        &self,
        ladders: &mut Ladders,
        kind: Kind,
        leaf: u64,
        held: &[&Ladder],
        now: Instant,
    ) -> (Case, bool) {
        let mut case = Case::of(MTL, kind);
        let mut edns = case.query.edns().unwrap().unwrap();
        sig_tag::add(&mut edns, &held.iter().map(|ladder| ladder.tag()).collect::<Vec<_>>());
        case.query.set_edns(Some(&edns));
        let first_try = ladders.fit(&case.query.encode(false).unwrap(), self.serve(&case, leaf), now);
        let fetched = first_try.is_err();
        let answer = first_try.unwrap_or_else(|pending| {
            let asked = Message::parse(&pending.fetch).unwrap().question.unwrap();
            assert_eq!((&asked.name, asked.rtype), (&case.zone, Rtype::SOA));
            ladders.resume(*pending, Some(self.serve(&Case::of(MTL, Kind::Nxdomain), leaf)), now)
        });
        (Case { answer: Message::parse(&answer).unwrap(), ..case }, fetched)
    }
}

/// For each signature, the length of the series whose ladder it carries, or 0.
fn carried(case: &Case) -> Vec<u64> {
    let rrsigs = case.answer.records().filter(|record| record.rtype == Rtype::RRSIG);
    let ladder = |rrsig: Rrsig| Signature::parse(&rrsig.signature).unwrap().ladder;
    rrsigs.map(|record| ladder(Rrsig::parse(&record.rdata).unwrap()).map_or(0, |it| it.leaves())).collect()
}

#[test]
fn one_signature_is_full_unless_the_query_lists_a_ladder_that_has_the_leaf() {
    let (mut ladders, now) = (Ladders::new(Catalogue::default()), Instant::now());
    let mut fit = |version: &Version, kind, leaf, held: &[&Ladder], seconds| {
        let (case, fetched) =
            version.fitted(&mut ladders, kind, leaf, held, now + Duration::from_secs(seconds));
        (carried(&case), fetched)
    };
    let (old, stranger) = (Version::first(5), Version::first(5));
    assert_eq!(fit(&old, Kind::Full, 1, &[], 0), (vec![5, 0, 0], true));
    assert_eq!(fit(&old, Kind::Full, 1, &[&stranger.ladder], 0), (vec![5, 0, 0], false));
    assert_eq!(fit(&old, Kind::Nxdomain, 1, &[], 0), (vec![5, 0, 0], false));
    assert_eq!(fit(&old, Kind::Nxdomain, 1, &[&stranger.ladder, &old.ladder], 0), (vec![0, 0, 0], false));
    // Before it sends a ladder, it makes sure that the zone has no newer one.
    assert_eq!(fit(&old, Kind::Positive, 1, &[&old.ladder], 5), (vec![0], false));
    assert_eq!(fit(&old, Kind::Positive, 1, &[], 5), (vec![5], true));

    let new = Version::new(Series::after(old.ladder.clone()), 4);
    assert_eq!(fit(&new, Kind::Full, 6, &[&old.ladder], 5), (vec![9, 0, 0], true));
    assert_eq!(fit(&new, Kind::Full, 6, &[&new.ladder], 5), (vec![0, 0, 0], false));
    assert_eq!(fit(&old, Kind::Positive, 1, &[&old.ladder], 5), (vec![0], false));
}

#[test]
fn without_the_soa_or_a_readable_signature_the_answer_passes_unchanged() {
    let (mut ladders, now) = (Ladders::new(Catalogue::default()), Instant::now());
    let case = Case::of(MTL, Kind::Full);
    let (query, served) = (case.query.encode(false).unwrap(), Version::first(5).serve(&case, 1));
    let pending = ladders.fit(&query, served.clone(), now).err().unwrap();
    assert_eq!(ladders.resume(*pending, None, now), served);
    for other in [case.serve(&query), Case::of("ml-dsa-44", Kind::Full).serve(&query), "junk".into()] {
        assert_eq!(ladders.fit(&query, other.clone(), now).ok(), Some(other));
    }
}

#[test]
fn every_delivery_carries_full_and_condensed_answers_in_its_round_trips() {
    let (version, mut ladders) = (Version::first(2005), Ladders::new(Catalogue::default()));
    for kind in [Kind::Positive, Kind::Full, Kind::Referral, Kind::Nxdomain, Kind::Wildcard] {
        for held in [&[][..], &[&version.ladder]] {
            let (case, _) = version.fitted(&mut ladders, kind, 3, held, Instant::now());
            for (delivery, size) in DELIVERIES.iter().flat_map(|row| [(row, 512), (row, 1232)]) {
                let mut lab = Lab::with(delivery.id, settings(size));
                lab.ask(&case).assert_answers(&case, true);
                let warm = lab.ask(&case);
                let expected = expected(&lab, &case, &warm);
                assert_eq!(observed(&warm, &expected), expected, "{} at {size}: {kind:?}", delivery.id);
            }
        }
    }
}
