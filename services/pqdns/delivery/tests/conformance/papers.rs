//! The SL-DNSSEC paper's Tables 11 and 16: packets and frame bytes for a full, uncompressed answer.

use pqdns_delivery::Delivery;

use crate::answers::{Case, Kind};
use crate::network::{Lab, kem, kem_key, settings};

#[test]
fn an_answer_that_fits_costs_what_plain_dns_does() {
    for delivery in ["tcp-fallback", "udp", "arrf-parallel", "qbf-2rtt", "qbf-1rtt"] {
        for (algorithm, bytes) in [("ecdsa-p256", (84, 512)), ("rsa-2048", (84, 1088))] {
            assert_eq!(
                Lab::of(delivery).ask(&Case::of(algorithm, Kind::Full)).frame_bytes(),
                bytes,
                "{delivery}"
            );
        }
    }
}

#[test]
fn qbf_costs_the_papers_bytes() {
    let rows = [
        ("falcon-512", 3, (258, 2788)),
        ("dilithium2", 8, (693, 9225)),
        ("falcon-1024", 4, (345, 4865)),
        ("dilithium5", 14, (1220, 17_165)),
    ];
    for delivery in ["qbf-sequential", "qbf-2rtt", "qbf-1rtt"] {
        for (algorithm, packets, bytes) in rows {
            let (mut lab, case) = (Lab::of(delivery), Case::of(algorithm, Kind::Full));
            lab.ask(&case);
            let run = lab.ask(&case);
            assert_eq!((run.requests.len(), run.replies.len()), (packets, packets), "{delivery} {algorithm}");
            assert_eq!(run.frame_bytes(), bytes, "{delivery} {algorithm}");
        }
    }
}

#[test]
fn valid_compression_costs_qbf_10_bytes_a_later_fragment_more_than_the_paper() {
    let run = Lab::of("qbf-2rtt").ask(&Case { compress: true, ..Case::of("sphincs-sha2-128s", Kind::Full) });
    assert_eq!((run.replies.len(), run.frame_bytes()), (23, (2012, 28_321 + 22 * 10)));
}

#[test]
fn sl_dnssec_costs_the_papers_bytes() {
    let case = Case::of("dilithium2", Kind::Full);
    for (id, queries, bytes) in
        [("kyber-512", 1, (867, 416)), ("ml-kem-512", 1, (867, 416)), ("kyber-1024", 2, (1766, 512))]
    {
        let delivery = Delivery::find("sl-dnssec").unwrap();
        let run = Lab::new(delivery, settings(1232), kem_key(&case.zone, kem(id))).ask(&case);
        assert_eq!((run.requests.len(), run.replies.len(), run.frame_bytes()), (queries, 1, bytes), "{id}");
    }
}

#[test]
fn arrf_fills_every_reply_but_the_last_and_asks_in_15_bytes_a_span() {
    for size in [256, 512, 1232] {
        let run = Lab::with("arrf-parallel", settings(size)).ask(&Case::of("dilithium2", Kind::Full));
        let (_, filled) = run.replies.split_last().unwrap();
        assert_eq!(filled[0].len(), size.into());
        // Up to 13 bytes stay free where one more RRFRAG would carry no data.
        assert!(filled.iter().all(|reply| reply.len() + 13 >= size.into()));
        assert!(run.requests[1..].iter().all(|request| [32, 47].contains(&request.len())));
    }
}
