//! SL-DNSSEC's keys, second delivery and fallbacks.

use std::time::Duration;

use pqdns_delivery::{Action, DELIVERIES, Delivery, Settings};
use pqdns_wire::{Message, Rcode, Rrsig, Rtype};

use crate::answers::{Case, Kind, name};
use crate::network::{Lab, kem, kem_key, settings};
use crate::requesters::Played;

#[test]
fn every_query_has_a_fresh_ciphertext_and_key() {
    let (mut lab, case) = (Lab::of("sl-dnssec"), Case::of("ml-dsa-44", Kind::Full));
    let [first, second] = [(); 2].map(|()| lab.ask(&case));
    assert_ne!(first.requests[0][2..], second.requests[0][2..]);
    assert_ne!(first.answer().mac_key, second.answer().mac_key);

    let query = Message::parse(&first.requests[0]).unwrap();
    let [carrier, opt] = &query.additional[..] else { panic!("{query:?}") };
    assert_eq!((carrier.owner.is_root(), carrier.rtype, opt.rtype), (true, Rtype::DNSKEY, Rtype::OPT));
    assert_eq!(carrier.rdata[..2], lab.kem_key.dnskey.tag().to_be_bytes());
}

#[test]
fn a_ciphertext_replayed_with_another_question_gives_other_macs() {
    let (mut lab, case) = (Lab::of("sl-dnssec"), Case::of("ml-dsa-44", Kind::Positive));
    let query = Message::parse(&lab.ask(&case).requests[0]).unwrap();
    let mut mac_for = |asked: &str, rtype| {
        let (mut query, mut answer) = (query.clone(), case.answer.clone());
        query.question = Some(pqdns_wire::Question::new(name(asked), rtype));
        answer.question = query.question.clone();
        let query = lab
            .server
            .on_stream_query(([192, 0, 2, 9], 1).into(), &query.encode(false).unwrap())
            .ok()
            .unwrap();
        let answer = lab.server.on_stream_answer(query, Some(answer.encode(false).unwrap().into()));
        Rrsig::parse(&Message::parse(&answer).unwrap().answer[1].rdata).unwrap().signature
    };
    let mac = mac_for("test0.example.", Rtype::A);
    assert_eq!((mac.len(), &mac), (32, &mac_for("TEST0.example.", Rtype::A)));
    assert_ne!(mac, mac_for("test1.example.", Rtype::A));
    assert_ne!(mac, mac_for("test0.example.", Rtype::ANY));
}

#[test]
fn keys_keep_their_signatures_even_beside_macs() {
    let mut case = Case::of("ecdsa-p256", Kind::Positive);
    case.answer.additional.splice(0..0, Case::of("ecdsa-p256", Kind::Dnskey).answer.answer);
    let run = Lab::of("sl-dnssec").ask(&case);
    assert!(run.report.used);
    assert_eq!(Message::parse(&run.answer().message).unwrap().additional, case.answer.additional);
}

#[test]
fn any_second_delivery_carries_keys_and_what_is_too_large_with_macs() {
    let (keys, mut large) = (Case::of("ml-dsa-44", Kind::Dnskey), Case::of("ml-dsa-44", Kind::Positive));
    large.answer.additional.splice(0..0, keys.answer.answer.clone());
    for second in DELIVERIES.iter().filter(|row| !row.needs_kem) {
        for (kem_id, cookies) in [("ml-kem-512", false), ("ml-kem-1024", true)] {
            let chosen = Settings { second_delivery: second, cookies, tcp_fallback: false, ..settings(1232) };
            let mut lab =
                Lab::new(Delivery::find("sl-dnssec").unwrap(), chosen, kem_key(&keys.zone, kem(kem_id)));
            let run = lab.ask(&keys);
            run.assert_answers(&keys, false);
            assert_eq!((run.answer().mac_key.is_some(), run.report.used, run.fallback()), (false, false, ""));

            let run = lab.ask(&large);
            run.assert_answers(&large, true);
            assert!(run.answer().mac_key.is_some());
            let reason =
                if second.ignores_max_udp_size { "" } else { "the answer is too large even with MACs" };
            assert_eq!(run.fallback(), reason, "{}", second.id);
        }
    }
}

#[test]
fn a_server_with_another_key_sends_signatures() {
    let (mut lab, case) = (Lab::of("sl-dnssec"), Case::of("falcon-512", Kind::Positive));
    lab.restart_server(|server| server.kem_keys = vec![kem_key(&case.zone, kem("kyber-512"))]);
    let run = lab.ask(&case);
    run.assert_answers(&case, false);
    assert_eq!(
        (run.report.used, run.fallback()),
        (false, "the server sent signatures in spite of the ciphertext")
    );
}

#[test]
fn a_server_of_many_zones_takes_the_key_of_the_zone_that_is_asked_though_another_has_its_tag() {
    let (mut lab, case) = (Lab::of("sl-dnssec"), Case::of("falcon-512", Kind::Positive));
    let own = lab.kem_key.clone();
    let twin = |zone| {
        let mut key = std::rc::Rc::into_inner(kem_key(&name(zone), kem("ml-kem-512"))).unwrap();
        key.dnskey = own.dnskey.clone();
        std::rc::Rc::new(key)
    };
    lab.restart_server(|server| {
        server.kem_keys = vec![twin("one.other."), own.clone(), twin("."), twin("two.other.")];
    });
    let run = lab.ask(&case);
    run.assert_answers(&case, true);
    assert!(run.report.used);
}

#[test]
fn after_formerr_the_query_goes_again_with_no_ciphertext_and_no_key_is_handed_on() {
    let (mut lab, case) = (Lab::of("sl-dnssec"), Case::of("falcon-512", Kind::Positive));
    lab.restart_server(|server| server.delivery = Delivery::DEFAULT);
    let mut sizes = |wait| {
        lab.now += wait;
        let run = lab.ask(&case);
        run.assert_answers(&case, false);
        assert!(run.answer().mac_key.is_none() && run.fallback().contains("FORMERR"));
        run.requests.iter().map(|request| request.len()).collect::<Vec<_>>()
    };
    assert_eq!(sizes(Duration::ZERO), [825, 42]);
    assert_eq!(sizes(Duration::ZERO), [42]);
    assert_eq!(sizes(Duration::from_secs(900)), [825, 42]);
}

#[test]
fn a_second_formerr_is_not_taken_for_the_answer() {
    let case = Case::of("falcon-512", Kind::Positive);
    let lab = Lab::new(
        Delivery::find("sl-dnssec").unwrap(),
        settings(1232),
        kem_key(&case.zone, kem("ml-kem-1024")),
    );
    let (mut played, formerr) = (Played::new(lab, &case), case.query.reply(Rcode::FORMERR));
    assert_eq!(
        [played.reply(0, &formerr), played.reply(1, &formerr), played.reply(2, &case.answer)],
        [true, false, true]
    );
    assert!(matches!(played.last_action, Some(Action::Finish(Ok(_)))));
}
