//! What is particular to ATR, message fragments and TCP by DS.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use pqdns_delivery::{Action, Effect, Outgoing, Settings};
use pqdns_wire::{Edns, Message, Record, Rtype};

use crate::answers::{Case, Kind, name};
use crate::network::{Lab, settings};

const ALLOW_FRAGMENTS: u16 = 65_101;
const FRAGMENT: u16 = 65_102;
const OVERFLOW: u16 = 65_103;
const CLIENT: &str = "192.0.2.9:1";

fn query(case: &Case, size: u16, options: &[(u16, &[u8])]) -> Message {
    let options = options.iter().map(|(code, data)| (*code, Bytes::copy_from_slice(data))).collect();
    let mut query = case.query.clone();
    query.set_edns(Some(&Edns { options, ..Edns::new(size, true) }));
    query
}

fn replies(lab: &mut Lab, client: &str, query: &[u8], case: &Case) -> Vec<Outgoing> {
    match lab.server.on_datagram(client.parse::<SocketAddr>().unwrap(), query, lab.now).unwrap() {
        Effect::Send(_, replies) => replies,
        Effect::Fetch(key, query) => {
            let replies = lab.server.on_answer(key, Some(case.serve(&query)), lab.now);
            replies.into_iter().map(|(_, reply)| reply).collect()
        }
    }
}

fn messages(lab: &mut Lab, query: &Message, case: &Case) -> Vec<Message> {
    let replies = replies(lab, CLIENT, &query.encode(false).unwrap(), case);
    replies.iter().map(|reply| Message::parse(&reply.bytes).unwrap()).collect()
}

fn option(message: &Message, code: u16) -> Option<Bytes> {
    message.edns().unwrap().unwrap().option(code).cloned()
}

fn answer_of(bytes: usize) -> Case {
    let mut case = Case::of("ecdsa-p256", Kind::Positive);
    case.answer.answer.push(Record::new(name("test0.example."), Rtype::NULL, 60, Vec::new()));
    case.answer.answer[2].rdata = vec![0; bytes - case.answer_bytes().unwrap()].into();
    case
}

#[test]
fn atr_trails_only_an_answer_over_the_drafts_size_with_a_late_bare_truncation() {
    let (mut lab, delay) = (Lab::of("atr"), Duration::from_millis(35));
    lab.restart_server(|server| server.parameters = [("atr_delay", delay.as_micros() as u64)].into());
    for (client, largest_alone) in [(CLIENT, 1472), ("[::ffff:192.0.2.9]:1", 1472), ("[2001:db8::9]:1", 1232)]
    {
        let mut ask = |bytes, edns_size| {
            let case = answer_of(bytes);
            replies(&mut lab, client, &query(&case, edns_size, &[]).encode(false).unwrap(), &case)
        };
        assert_eq!(ask(largest_alone, 4096).len(), 1);
        let [answer, trailer] = &ask(largest_alone + 1, 4096)[..] else { panic!("not two responses") };
        assert_eq!(
            (answer.bytes.len(), answer.delay, trailer.delay),
            (largest_alone + 1, Duration::ZERO, delay)
        );
        let trailer = Message::parse(&trailer.bytes).unwrap();
        assert!(trailer.header.tc() && trailer.header.aa() && trailer.records().count() == 1);
        // Ordinary truncation comes first, and then nothing follows.
        let [truncated] = &ask(4097, 4096)[..] else { panic!("not one response") };
        assert!(Message::parse(&truncated.bytes).unwrap().header.tc() && truncated.delay.is_zero());
    }
}

#[test]
fn atr_turns_a_lost_answer_into_tcp_without_waiting_for_a_timer() {
    let (mut lab, case) = (Lab::of("atr"), Case::of("ml-dsa-44", Kind::Positive));
    lab.path.loss = 0.2;
    let runs = Vec::from_iter((0..100).map(|_| lab.ask(&case)));
    let rescued = Vec::from_iter(runs.iter().filter(|run| !run.report.used && run.retransmissions == 0));
    assert!(rescued.len() > 5);
    for run in rescued {
        run.assert_answers(&case, false);
        assert_eq!(run.fallback(), "a truncated response came, and no large one before it");
        assert_eq!(run.elapsed.as_millis(), 20 + 10 + 20);
    }
}

#[test]
fn records_that_fit_a_fragment_travel_whole_as_in_the_draft() {
    let (mut lab, case) = (Lab::of("message-fragments"), Case::of("falcon-512", Kind::Full));
    let fragments =
        messages(&mut lab, &query(&case, 1232, &[(ALLOW_FRAGMENTS, &1232u16.to_be_bytes())]), &case);
    let labels =
        Vec::from_iter(fragments.iter().map(|fragment| option(fragment, FRAGMENT).unwrap().to_vec()));
    assert_eq!(labels, [[1, 3], [2, 3], [3, 3]]);
    for fragment in &fragments {
        assert!(fragment.header.tc() && fragment.header == fragments[0].header);
        assert_eq!((&fragment.question, option(fragment, OVERFLOW)), (&case.query.question, None));
    }
    let data = |record: &&Record| record.rtype != Rtype::OPT;
    assert!(fragments.iter().flat_map(Message::records).filter(data).eq(case.answer.records().filter(data)));
}

#[test]
fn fragments_do_not_mend_an_answer_whose_opt_is_in_the_wrong_section() {
    for bytes in [10, 2000] {
        let mut case = Case::of("ml-dsa-44", Kind::Full);
        case.answer.authority.insert(0, Record::new(name("example."), Rtype::OPT, 60, vec![0; bytes]));
        let mut lab = Lab::of("message-fragments");
        lab.serves_malformed = true;
        let run = lab.ask(&case);
        assert!(run.report.used);
        assert_eq!(Message::parse(&run.answer().message).unwrap().authority, case.answer.authority);
    }
}

#[test]
fn fragments_go_only_to_a_query_that_allows_them_and_within_its_size() {
    let case = Case::of("ml-dsa-44", Kind::Positive);
    let ask = |options: &[(u16, &[u8])]| {
        messages(&mut Lab::of("message-fragments"), &query(&case, 1232, options), &case)
    };
    let refused: [&[(u16, &[u8])]; 4] =
        [&[], &[(FRAGMENT, &[1, 1])], &[(ALLOW_FRAGMENTS, &[4])], &[(ALLOW_FRAGMENTS, &[0, 55])]];
    for options in refused {
        let [reply] = &ask(options)[..] else { panic!("not one response") };
        assert!(reply.header.tc() && reply.answer.is_empty() && option(reply, FRAGMENT).is_none());
    }
    let sizes = ask(&[(ALLOW_FRAGMENTS, &600u16.to_be_bytes())])
        .into_iter()
        .map(|it| it.encode(false).unwrap().len());
    assert_eq!(sizes.max(), Some(600));
}

#[test]
fn a_repeated_query_brings_the_same_fragments_and_fills_the_gaps() {
    let (old, new) = (Case::of("ml-dsa-44", Kind::Full), Case::of("falcon-512", Kind::Full));
    let (mut lab, asked) = (Lab::of("message-fragments"), query(&old, 1232, &[(ALLOW_FRAGMENTS, &[4, 0])]));
    assert_eq!(messages(&mut lab, &asked, &old), messages(&mut lab, &asked, &new));

    // One burst of these 21 fragments in nine is whole.
    let case = Case::of("sphincs-sha2-128s", Kind::Full);
    lab.path.loss = 0.1;
    let runs = Vec::from_iter((0..100).map(|_| lab.ask(&case)));
    assert!(runs.iter().filter(|run| run.report.used).count() > 90);
    assert!(runs.iter().all(|run| run.replies.iter().collect::<HashSet<_>>().len() <= 21));
}

#[test]
fn with_cookies_only_a_valid_one_gets_more_than_one_response() {
    let case = Case::of("ml-dsa-44", Kind::Full);
    let mut lab = Lab::with("message-fragments", Settings { cookies: true, ..settings(1232) });
    assert_eq!([(); 2].map(|()| lab.ask(&case).round_trips), [2, 1]);
    let mut ask = |cookie: &[u8]| {
        messages(&mut lab, &query(&case, 1232, &[(ALLOW_FRAGMENTS, &[4, 0]), (10, cookie)]), &case)
    };
    let [refusal] = &ask(b"client00")[..] else { panic!("not one response") };
    assert!(ask(&option(refusal, 10).unwrap()).len() > 1);
    assert_eq!(ask(b"client00"), std::slice::from_ref(refusal));
}

#[test]
fn a_fragment_that_breaks_the_drafts_rules_spoils_them_all() {
    fn relabel(fragment: &mut Message, labels: &[[u8; 2]]) {
        let options = labels.iter().map(|label| (FRAGMENT, Bytes::copy_from_slice(label))).collect();
        fragment.set_edns(Some(&Edns { options, ..Edns::new(1232, true) }));
    }
    type Spoil = fn(&mut Message);
    let faults: [(Spoil, &str); 5] = [
        (|fragment| fragment.header.set_tc(false), "lacks TC"),
        (|fragment| relabel(fragment, &[[2, 3], [2, 3]]), "repeats an option"),
        (|fragment| relabel(fragment, &[[0, 3]]), "malformed"),
        (|fragment| relabel(fragment, &[[4, 3]]), "malformed"),
        (|fragment| relabel(fragment, &[[2, 4]]), "different messages"),
    ];
    let (mut lab, case) = (Lab::of("message-fragments"), Case::of("falcon-512", Kind::Full));
    for (spoil, reason) in faults {
        lab.restart_server(|_| {});
        let mut exchange = lab.start(&case);
        let Some(Action::Datagram { bytes, .. }) = exchange.next_action() else { panic!("no query") };
        let mut fragments = messages(&mut lab, &Message::parse(&bytes).unwrap(), &case);
        spoil(&mut fragments[1]);
        for fragment in fragments {
            exchange.on_datagram(&fragment.encode(false).unwrap(), &mut lab.peer, lab.now);
        }
        assert!(matches!(exchange.next_action(), Some(Action::Stream { .. })));
        assert!(exchange.report().fallback.as_ref().unwrap().contains(reason), "{reason}");
    }
}

#[test]
fn tcp_by_ds_skips_udp_only_where_the_algorithm_cannot_fit() {
    let cases = [
        ("ecdsa-p256", Kind::Positive, 1),
        ("ecdsa-p256", Kind::Dnskey, 1),
        ("falcon-512", Kind::Positive, 1),
        ("falcon-512", Kind::Dnskey, 2),
        // Its algorithm does not tell that this one is large.
        ("falcon-512", Kind::Nxdomain, 3),
        ("ml-dsa-44", Kind::Positive, 2),
    ];
    for (algorithm, kind, round_trips) in cases {
        assert_eq!(
            Lab::of("tcp-by-ds").ask(&Case::of(algorithm, kind)).round_trips,
            round_trips,
            "{algorithm} {kind:?}"
        );
    }
}
