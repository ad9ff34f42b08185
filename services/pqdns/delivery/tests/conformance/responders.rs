//! What a responder does with requests that our requester would not send.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use pqdns_delivery::{DELIVERIES, Effect, STATE_LIFE, Settings};
use pqdns_wire::{Class, Edns, Message, Name, Opcode, Question, Rcode, Record, Rtype};

use crate::answers::{Case, Kind, name};
use crate::network::{Lab, settings};

const RRFRAG: Rtype = Rtype::from_int(65280);

/// The reply to a request from this port, if `case` is what the name server would say now.
fn send(lab: &mut Lab, port: u16, request: &Message, case: &Case) -> Message {
    let client = SocketAddr::from(([192, 0, 2, 9], port));
    let reply = match lab.server.on_datagram(client, &request.encode(false).unwrap(), lab.now).unwrap() {
        Effect::Send(_, mut replies) => replies.remove(0),
        Effect::Fetch(key, query) => lab.server.on_answer(key, Some(case.serve(&query)), lab.now).remove(0).1,
    };
    Message::parse(&reply.bytes).unwrap()
}

/// Asks for part of the first RRSIG of an uncompressed ML-DSA-44 answer, which has 2,472 bytes.
fn arrf_request(rrid: u16, start: u32, length: u16) -> Message {
    let mut request = Message::query(0, Question::new(Name::root(), RRFRAG));
    let rdata = [2472u16.to_be_bytes(), length.to_be_bytes()].concat();
    request
        .additional
        .push(Record { class: Class::from_int(rrid), ..Record::new(Name::root(), RRFRAG, start, rdata) });
    request
}

fn qbf_request(case: &Case, asked: &str) -> Message {
    Message { question: Some(Question::new(name(asked), Rtype::A)), ..case.query.clone() }
}

fn with_cookie(request: &Message, option: &[u8]) -> Message {
    let mut request = request.clone();
    request.set_edns(Some(&Edns {
        options: vec![(10, Bytes::copy_from_slice(option))],
        ..Edns::new(1232, true)
    }));
    request
}

fn reason(reply: &Message) -> String {
    reply.edns().unwrap().unwrap().extended_error().unwrap().1
}

#[test]
fn arrf_serves_the_asked_bytes_and_refuses_what_does_not_exist() {
    let (mut lab, case) = (Lab::of("arrf-parallel"), Case::of("ml-dsa-44", Kind::Full));
    assert_eq!(send(&mut lab, 1, &arrf_request(1, 0, 10), &case).header.rcode(), Rcode::FORMERR);
    let map = send(&mut lab, 1, &case.query, &case);
    let types: Vec<_> = map.records().map(|record| record.rtype).collect();
    assert_eq!(types, [Rtype::A, RRFRAG, Rtype::NS, RRFRAG, Rtype::A, RRFRAG, Rtype::OPT]);

    let reply = send(&mut lab, 1, &arrf_request(1, 2400, 72), &case);
    assert!(map.header.tc() && reply.header.tc() && reply.question.is_none() && reply.additional.is_empty());
    assert_eq!(reply.answer[0].rdata[2..], case.answer.answer[1].to_wire().unwrap()[2400..]);
    for (port, rrid, start, length) in
        [(1, 0, 0, 1), (1, 9, 0, 1), (1, 1, 2400, 73), (1, 1, 0, 1208), (2, 1, 0, 1)]
    {
        assert_eq!(
            send(&mut lab, port, &arrf_request(rrid, start, length), &case).header.rcode(),
            Rcode::FORMERR
        );
    }
}

#[test]
fn qbf_serves_a_request_that_overtakes_the_first_and_marks_the_end() {
    let (mut lab, case) = (Lab::of("qbf-1rtt"), Case::of("falcon-512", Kind::Full));
    let last = send(&mut lab, 1, &qbf_request(&case, "?3?test0.example."), &case);
    assert!(
        last.header.tc()
            && last
                .records()
                .map(|record| record.rtype)
                .eq([Rtype::RRSIG; 3].into_iter().chain([Rtype::OPT]))
    );
    for asked in ["?4?test0.example.", "?99999999?test0.example."] {
        let past = send(&mut lab, 1, &qbf_request(&case, asked), &case);
        assert!(past.header.tc() && past.header.rcode() == Rcode::FORMERR);
    }
    // These are names like any other, which the name server refuses.
    for asked in ["?1?test0.example.", "?02?test0.example.", "?2?.example.", "??test0.example."] {
        assert_eq!(send(&mut lab, 1, &qbf_request(&case, asked), &case).header.rcode(), Rcode::REFUSED);
    }
}

#[test]
fn a_repeated_query_gets_the_snapshot_until_its_life_ends() {
    let (old, new) = (Case::of("ml-dsa-44", Kind::Full), Case::of("falcon-512", Kind::Full));
    for delivery in ["arrf-parallel", "qbf-2rtt"] {
        let mut lab = Lab::of(delivery);
        let first = send(&mut lab, 1, &old.query, &old);
        lab.now += STATE_LIFE - Duration::from_millis(1);
        assert_eq!(send(&mut lab, 1, &old.query, &new), first);
        assert_ne!(send(&mut lab, 2, &old.query, &new), first);
        lab.now += Duration::from_millis(1);
        assert_ne!(send(&mut lab, 1, &old.query, &new), first);
    }
}

#[test]
fn another_question_under_the_same_port_and_id_leaves_the_snapshot_alone() {
    let (mut lab, case) = (Lab::of("arrf-parallel"), Case::of("ml-dsa-44", Kind::Full));
    send(&mut lab, 1, &case.query, &case);
    let before = send(&mut lab, 1, &arrf_request(1, 1500, 100), &case);
    let other = Case::of("ml-dsa-44", Kind::Nxdomain);
    let refusal = send(&mut lab, 1, &other.query, &other);
    assert!(refusal.header.tc() && reason(&refusal).contains("another exchange"));
    assert_eq!(send(&mut lab, 1, &arrf_request(1, 1500, 100), &case), before);
}

#[test]
fn at_the_cap_new_state_is_refused_and_old_state_and_small_answers_live() {
    let (large, small) = (Case::of("ml-dsa-44", Kind::Full), Case::of("ecdsa-p256", Kind::Full));
    let mut lab = Lab::of("arrf-parallel");
    lab.restart_server(|server| server.state_bytes = 100_000);
    let replies = Vec::from_iter((1..=100).map(|port| send(&mut lab, port, &large.query, &large)));
    assert!(!replies[0].answer.is_empty() && reason(&replies[99]).contains("state is full"));
    assert!((80_000..=100_000).contains(&lab.server.counters().peak_state_bytes));
    assert_eq!(send(&mut lab, 1, &arrf_request(1, 0, 10), &large).header.rcode(), Rcode::NOERROR);
    assert!(!send(&mut lab, 101, &small.query, &small).header.tc());
    assert!(lab.ask(&large).fallback().contains("state is full"));
    lab.now += STATE_LIFE;
    assert!(lab.ask(&large).report.used);
}

#[test]
fn with_cookies_a_follow_up_needs_a_valid_one() {
    let case = Case::of("ml-dsa-44", Kind::Full);
    for (delivery, follow_up) in
        [("arrf-parallel", arrf_request(1, 0, 10)), ("qbf-2rtt", qbf_request(&case, "?2?test0.example."))]
    {
        let mut lab = Lab::with(delivery, Settings { cookies: true, ..settings(1232) });
        let first = send(&mut lab, 1, &with_cookie(&case.query, b"client00"), &case);
        let valid = first.edns().unwrap().unwrap().option(10).unwrap().to_vec();
        assert!(!send(&mut lab, 1, &with_cookie(&follow_up, &valid), &case).answer.is_empty());

        let (mut forged, mut foreign) = (valid.clone(), valid.clone());
        forged[23] ^= 1;
        foreign[0] ^= 1;
        for option in [&forged[..], &foreign, &valid[..8], &valid[..16]] {
            let reply = send(&mut lab, 1, &with_cookie(&follow_up, option), &case);
            let rcode = reply.edns().unwrap().unwrap().extended_rcode << 4 | reply.header.rcode().to_int();
            assert_eq!((rcode, reply.answer.len()), (23, 0));
        }
        assert_eq!(send(&mut lab, 1, &follow_up, &case).header.rcode(), Rcode::REFUSED);
        assert_eq!(
            send(&mut lab, 1, &with_cookie(&follow_up, b"short"), &case).header.rcode(),
            Rcode::FORMERR
        );
    }
}

#[test]
fn transfers_and_updates_never_reach_the_name_server() {
    let case = Case::of("ecdsa-p256", Kind::Full);
    let (transfer, mut update) =
        (Message::query(0, Question::new(name("example."), Rtype::AXFR)), case.query.clone());
    update.header.set_opcode(Opcode::UPDATE);
    for delivery in DELIVERIES {
        let mut lab = Lab::of(delivery.id);
        for request in [&transfer, &update] {
            assert_eq!(send(&mut lab, 1, request, &case).header.rcode(), Rcode::NOTIMP);
        }
        assert_eq!(lab.server.counters().refused, 2);
    }
}

#[test]
fn a_name_server_that_fails_or_answers_another_question_gives_servfail() {
    let (mut lab, case) = (Lab::of("qbf-2rtt"), Case::of("ecdsa-p256", Kind::Full));
    let wrong = Case::of("ecdsa-p256", Kind::Nxdomain).answer.encode(false).unwrap();
    for answer in [None, Some(Bytes::from_static(b"not a DNS message")), Some(wrong.into())] {
        let effect =
            lab.server.on_datagram(([192, 0, 2, 9], 1).into(), &case.query.encode(false).unwrap(), lab.now);
        let Some(Effect::Fetch(key, _)) = effect else { panic!("no fetch") };
        let replies = lab.server.on_answer(key, answer, lab.now);
        assert_eq!(Message::parse(&replies[0].1.bytes).unwrap().header.rcode(), Rcode::SERVFAIL);
    }
    assert_eq!(lab.server.counters().backend_failures, 3);
}
