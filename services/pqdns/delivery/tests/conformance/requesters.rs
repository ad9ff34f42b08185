//! What a requester does with replies that our responder would not send.

use pqdns_delivery::{Action, Exchange, Settings};
use pqdns_wire::{Class, Edns, Message, Name, Rcode, Record, Rtype};

use crate::answers::{Case, Kind, name};
use crate::network::{Lab, settings};

/// An exchange whose server the test plays.
pub struct Played {
    pub lab: Lab,
    exchange: Exchange,
    pub requests: Vec<Message>,
    pub last_action: Option<Action>,
}

impl Played {
    pub fn new(mut lab: Lab, case: &Case) -> Self {
        let mut played = Self { exchange: lab.start(case), lab, requests: Vec::new(), last_action: None };
        played.collect();
        played
    }

    fn collect(&mut self) {
        while let Some(action) = self.exchange.next_action() {
            match action {
                Action::Datagram { bytes, .. } => self.requests.push(Message::parse(&bytes).unwrap()),
                other => self.last_action = Some(other),
            }
        }
    }

    /// Sends `reply` with that request's ID and, if it has one, question. Returns whether it was taken.
    pub fn reply(&mut self, request: usize, reply: &Message) -> bool {
        let mut reply = reply.clone();
        reply.question = reply.question.and(self.requests[request].question.clone());
        reply.header.set_id(self.requests[request].header.id());
        let taken = self.exchange.on_datagram(&reply.encode(true).unwrap(), &mut self.lab.peer, self.lab.now);
        self.collect();
        taken.is_some()
    }

    pub fn assert_falls_back(&self, reason: &str) {
        assert!(matches!(self.last_action, Some(Action::Stream { .. })), "{:?}", self.last_action);
        let found = self.exchange.report().fallback.clone().unwrap();
        assert!(found.contains(reason), "{found}");
    }
}

fn truncated(mut message: Message) -> Message {
    message.header.set_tc(true);
    message
}

#[test]
fn arrf_allocates_for_no_more_than_a_dns_message() {
    let case = Case::of("ml-dsa-44", Kind::Full);
    for (size, is_accepted) in [(32_767u16, true), (32_768, false)] {
        let mut played = Played::new(Lab::of("arrf-parallel"), &case);
        let rrfrag = Record::new(Name::root(), Rtype::from_int(65280), 0, size.to_be_bytes().to_vec());
        let answer = [1, 2].map(|rrid| Record { class: Class::from_int(rrid), ..rrfrag.clone() }).into();
        played.reply(0, &truncated(Message { answer, ..case.query.reply(Rcode::NOERROR) }));
        assert_eq!(played.requests.len() > 1, is_accepted);
        if !is_accepted {
            played.assert_falls_back("more than 65,535 bytes");
        }
    }
}

#[test]
fn arrf_takes_only_the_span_that_it_asked_for() {
    let case = Case { compress: true, ..Case::of("ml-dsa-44", Kind::Full) };
    let genuine = Lab::of("arrf-sequential").ask(&case).replies;
    let [map, second, third] = [0, 1, 2].map(|index| Message::parse(&genuine[index]).unwrap());
    let mut shorter = second.clone();
    shorter.answer[0].rdata.truncate(100);
    let mut played = Played::new(Lab::of("arrf-sequential"), &case);
    assert!(played.reply(0, &map));
    assert_eq!(
        [&third, &shorter, &second, &second].map(|reply| played.reply(1, reply)),
        [false, false, true, false]
    );
}

#[test]
fn qbf_takes_only_a_fragment_that_repeats_the_fixed_fields() {
    let case = Case::of("falcon-512", Kind::Full);
    let genuine = Lab::of("qbf-2rtt").ask(&case).replies;
    let [first, second] = [0, 1].map(|index| Message::parse(&genuine[index]).unwrap());
    let (mut wildcard, mut resigned, mut moved) = (second.clone(), second.clone(), second.clone());
    wildcard.answer[0].owner = name("?2?test0.example.");
    resigned.answer[0].rdata = [&[0, 2], &second.answer[0].rdata[2..]].concat().into();
    moved.answer.append(&mut moved.authority);
    let errors = [Rcode::NXDOMAIN, Rcode::REFUSED, Rcode::FORMERR].map(|rcode| case.query.reply(rcode));

    let mut played = Played::new(Lab::of("qbf-2rtt"), &case);
    assert!(played.reply(0, &first));
    for foreign in [wildcard, resigned, moved, first].iter().chain(&errors) {
        assert!(!played.reply(1, foreign));
    }
    assert!(played.reply(1, &second));
    played.reply(2, &truncated(case.query.reply(Rcode::FORMERR)));
    played.assert_falls_back("end before the signatures");
}

#[test]
fn qbf_does_not_take_a_stock_servers_truncated_referral_for_fragments() {
    // An RSA signature does not show whether it is whole, so only the second reply gives the server away.
    for (algorithm, replies, reason) in
        [("falcon-512", 1, "no QBF fragment"), ("rsa-2048", 2, "ordinary query")]
    {
        let case = Case::of(algorithm, Kind::Referral);
        let mut played = Played::new(Lab::of("qbf-2rtt"), &case);
        for request in 0..replies {
            played.reply(request, &truncated(case.answer.clone()));
        }
        played.assert_falls_back(reason);
    }
}

#[test]
fn qbf_1rtt_keeps_the_whole_answer_whatever_its_guesses_got() {
    let (large, small) = (Case::of("ml-dsa-44", Kind::Full), Case::of("ecdsa-p256", Kind::Full));
    let mut played = Played::new(Lab::of("qbf-1rtt"), &large);
    played.reply(1, &large.query.reply(Rcode::NXDOMAIN));
    played.reply(0, &small.answer);
    let Some(Action::Finish(Ok(answer))) = played.last_action else { panic!("no answer") };
    assert_eq!(Message::parse(&answer.message).unwrap().answer, small.answer.answer);
}

#[test]
fn qbf_1rtt_guesses_from_the_algorithm_and_then_from_the_last_answers() {
    let (minimal, full) = (Case::of("ml-dsa-44", Kind::Positive), Case::of("ml-dsa-44", Kind::Full));
    let mut lab = Lab::of("qbf-1rtt");
    let runs = [&minimal, &full, &full, &minimal, &minimal].map(|case| lab.ask(case));
    assert_eq!(
        runs.map(|run| (run.requests.len(), run.round_trips)),
        [(3, 1), (8, 2), (8, 1), (8, 1), (8, 1)]
    );
}

#[test]
fn qbf_says_why_it_cannot_work() {
    let mut prefixed = Case::of("ml-dsa-44", Kind::Positive);
    for message in [&mut prefixed.query, &mut prefixed.answer] {
        message.question.as_mut().unwrap().name = name("?2?test0.example.");
    }
    let cases = [
        (Case::of("ml-dsa-44", Kind::LongestName), "too long for QBF's prefix"),
        (Case::of("ml-dsa-44", Kind::ManyRecords), "cannot split"),
        (prefixed, "starts with QBF's prefix"),
    ];
    for (case, reason) in cases {
        let run = Lab::of("qbf-2rtt").ask(&case);
        run.assert_answers(&case, false);
        assert!(run.fallback().contains(reason), "{}", run.fallback());
    }
}

#[test]
fn qbf_asks_until_formerr_when_it_does_not_know_the_algorithm() {
    let mut algorithm = Case::of("sphincs-sha2-128s", Kind::Full).algorithm;
    algorithm.number = 200;
    let case = Case::new(algorithm, Kind::Full, true);
    for delivery in ["qbf-sequential", "qbf-2rtt", "qbf-1rtt"] {
        let run = Lab::of(delivery).ask(&case);
        run.assert_answers(&case, false);
        assert!(run.report.used);
    }
}

#[test]
fn an_oversized_reply_is_dropped() {
    let case = Case::of("falcon-512", Kind::Full);
    for (size, is_taken) in [(2207, true), (2206, false)] {
        assert_eq!(
            Played::new(Lab::with("tcp-fallback", settings(size)), &case).reply(0, &case.answer),
            is_taken
        );
    }
}

#[test]
fn with_cookies_a_reply_must_echo_ours() {
    let case = Case::of("ecdsa-p256", Kind::Full);
    let mut lab = Lab::with("tcp-fallback", Settings { cookies: true, ..settings(1232) });
    lab.ask(&case);
    let mut played = Played::new(lab, &case);
    let ours = played.requests[0].edns().unwrap().unwrap();
    let with = |edns: &Edns| {
        let mut answer = case.answer.clone();
        answer.set_edns(Some(edns));
        answer
    };
    let wrong = Edns { options: vec![(10, vec![7; 24].into())], ..ours.clone() };
    assert_eq!(
        [with(&wrong), case.answer.clone(), with(&ours)].map(|reply| played.reply(0, &reply)),
        [false, false, true]
    );
}
