//! Unbound's and BIND's rules, with the figures that their sources give. All time here is simulated.

use std::time::Duration;

use bytes::Bytes;
use pqdns_delivery::{Action, DELIVERIES, Exchange, Peer, Settings, Timers, Turn};
use pqdns_wire::Message;

use crate::answers::{Case, Kind};
use crate::network::{Lab, settings};

const MS: Duration = Duration::from_millis(1);

fn lab(delivery: &str, timers: Timers) -> Lab {
    Lab::with(delivery, Settings { timers, ..settings(1232) })
}

fn small() -> Case {
    Case::of("ecdsa-p256", Kind::Positive)
}

/// Lets one wait run out. Gives its length in ms, and the last action that follows.
fn time_out(lab: &mut Lab, exchange: &mut Exchange) -> (u128, Action) {
    let wait = exchange.deadline().unwrap() - lab.now;
    lab.now += wait;
    exchange.on_timeout(&mut lab.peer, lab.now);
    (wait.as_millis(), std::iter::from_fn(|| exchange.next_action()).last().unwrap())
}

/// The EDNS size of each attempt that a silent server gets, and the wait after it.
fn attempts(lab: &mut Lab, case: &Case) -> Vec<(u16, u128)> {
    let mut exchange = lab.start(case);
    let (mut action, mut found, mut last_id) = (exchange.next_action().unwrap(), Vec::new(), None);
    while let Action::Datagram { bytes, .. } = &action {
        let query = Message::parse(bytes).unwrap();
        assert_ne!(last_id.replace(query.header.id()), Some(query.header.id()));
        let (wait, next) = time_out(lab, &mut exchange);
        found.push((query.edns().unwrap().unwrap().udp_size, wait));
        action = next;
    }
    found
}

fn first_wait(lab: &mut Lab, case: &Case) -> u128 {
    (lab.start(case).deadline().unwrap() - lab.now).as_millis()
}

#[test]
fn unbound_lowers_the_size_at_every_other_attempt_and_then_doubles_the_wait() {
    let mut lab = lab("udp", Timers::Unbound);
    let expected = [(65_507, 376), (1472, 376), (65_507, 752), (1472, 752), (65_507, 1504)];
    assert_eq!(attempts(&mut lab, &small()), expected);
    // It remembers the wait, and not the size.
    assert_eq!(attempts(&mut lab, &small())[..2], [(65_507, 1504), (1472, 1504)]);
    lab.peer = Peer::at("2001:db8::1".parse().unwrap());
    assert_eq!(attempts(&mut lab, &small())[1], (1232, 376));
}

#[test]
fn bind_waits_800_ms_three_times_and_once_offers_the_largest_size_that_it_has_seen() {
    let mut lab = lab("udp", Timers::Bind);
    let (sizes, waits): (Vec<_>, Vec<_>) = attempts(&mut lab, &small()).into_iter().unzip();
    assert_eq!((sizes, waits), (vec![65_507; 5], vec![800, 800, 800, 1600, 3200]));
    let case = Case::of("falcon-512", Kind::Positive);
    let largest = lab.ask(&case).replies[0].len() as u16;
    let sizes = Vec::from_iter(attempts(&mut lab, &case).into_iter().map(|(size, _)| size));
    assert!(largest > 512 && sizes[..3] == [65_507, largest, 65_507], "{sizes:?}");
}

#[test]
fn every_delivery_over_udp_waits_alike() {
    let skip_udp = ["tcp-first", "tcp-reuse", "tcp-by-ds", "tcp-fast-open", "tls", "quic"];
    for delivery in DELIVERIES.iter().filter(|row| !skip_udp.contains(&row.id)) {
        let found = attempts(&mut lab(delivery.id, Timers::Unbound), &Case::of("ml-dsa-44", Kind::Full));
        let waits = Vec::from_iter(found.into_iter().map(|(_, wait)| wait));
        assert_eq!(waits, [376, 376, 752, 752, 1504], "{}", delivery.id);
    }
}

#[test]
fn unbounds_timer_falls_to_50_ms_for_one_zone_and_is_forgotten_after_15_minutes() {
    let (mut lab, case) = (lab("tcp-fallback", Timers::Unbound), small());
    let started = lab.now;
    lab.ask(&case);
    // A round trip of 20 ms: 20 / 8 + 4 × (94 + (20 − 94) / 4), in whole numbers.
    assert_eq!(first_wait(&mut lab, &case), 306);
    (0..40).for_each(|_| drop(lab.ask(&case)));
    assert_eq!(first_wait(&mut lab, &case), 53);
    lab.path.delay = MS;
    (0..40).for_each(|_| drop(lab.ask(&case)));
    assert_eq!(first_wait(&mut lab, &case), 50);
    let sibling = Case { zone: crate::answers::name("sibling."), ..small() };
    assert_eq!(first_wait(&mut lab, &sibling), 376);
    lab.now = started + 899_000 * MS;
    assert_eq!(first_wait(&mut lab, &case), 50);
    lab.now += 1000 * MS;
    assert_eq!(first_wait(&mut lab, &case), 376);
}

#[test]
fn no_wait_exceeds_4_s() {
    let mut lab = lab("tcp-fallback", Timers::Unbound);
    let waits = (0..4).flat_map(|_| attempts(&mut lab, &small()));
    assert_eq!(waits.map(|(_, wait)| wait).max(), Some(4000));
}

#[test]
fn a_server_is_remembered_for_at_most_10000_zones() {
    let (mut lab, case) = (lab("tcp-fallback", Timers::Unbound), small());
    lab.ask(&case);
    let note = |lab: &mut Lab, zone: u32| {
        let zone = Bytes::copy_from_slice(&zone.to_be_bytes());
        lab.settings.choose_server(&mut [(&mut lab.peer, 0)], &zone, lab.now);
    };
    (1..10_000).for_each(|zone| note(&mut lab, zone));
    assert_eq!(first_wait(&mut lab, &case), 306);
    note(&mut lab, 0);
    assert_eq!(first_wait(&mut lab, &case), 376);
}

#[test]
fn silence_over_tcp_starts_the_exchange_again() {
    for (timers, wait_ms) in [(Timers::Unbound, 3000), (Timers::Bind, 1200)] {
        let mut lab = lab("tcp-reuse", timers);
        let mut exchange = lab.start(&small());
        for _ in 0..5 {
            let Some(Action::Stream { wait: Some(wait), .. }) = exchange.next_action() else {
                panic!("no query")
            };
            assert_eq!(wait.as_millis(), wait_ms);
            exchange.on_stream_timeout(&mut lab.peer, lab.now);
        }
        assert!(matches!(exchange.next_action(), Some(Action::Finish(Err(_)))));
    }
}

#[test]
fn a_silent_server_keeps_a_question_for_two_attempts_under_unbound_and_one_under_bind() {
    for (timers, attempts) in [(Timers::Unbound, 2), (Timers::Bind, 1)] {
        let mut lab = lab("qbf-1rtt", timers);
        let mut exchange = lab.start_turn(&small(), Turn { timeouts: 0, has_other_servers: true });
        let last = (0..attempts).map(|_| time_out(&mut lab, &mut exchange).1).last();
        assert!(matches!(last, Some(Action::FailOver { timeouts }) if timeouts == attempts), "{last:?}");
    }
}

#[test]
fn a_query_that_starts_with_tcp_never_returns_to_a_server_that_gave_no_answer() {
    for (timers, refused) in [(Timers::Unbound, false), (Timers::Unbound, true), (Timers::Bind, false)] {
        let mut lab = lab("tcp-reuse", timers);
        let mut exchange = lab.start_turn(&small(), Turn { timeouts: 0, has_other_servers: true });
        if refused {
            exchange.on_stream(Err("refused".into()), &mut lab.peer, lab.now);
        } else {
            exchange.on_stream_timeout(&mut lab.peer, lab.now);
        }
        let next = exchange.next_action();
        assert!(matches!(next, Some(Action::FailOver { timeouts }) if timeouts > lab.settings.retries));
    }
}

/// How often each of two servers is chosen, of 200 times, once their round trips are known.
fn choices(timers: Timers, delays_ms: [u32; 2], timeouts: [u32; 2]) -> [usize; 2] {
    let [mut first, mut second] = delays_ms.map(|delay_ms| {
        let mut lab = lab("tcp-fallback", timers);
        lab.path.delay = delay_ms * MS;
        (0..40).for_each(|_| drop(lab.ask(&small())));
        lab
    });
    let (zone, now, mut counts) = (small().zone.as_octets().clone(), first.now.max(second.now), [0; 2]);
    for _ in 0..200 {
        let servers = &mut [(&mut first.peer, timeouts[0]), (&mut second.peer, timeouts[1])];
        counts[first.settings.choose_server(servers, &zone, now).unwrap()] += 1;
    }
    counts
}

#[test]
fn unbound_chooses_at_random_within_400_ms_and_bind_takes_the_quickest() {
    assert!(choices(Timers::Unbound, [10, 100], [0, 0]).iter().all(|&count| count > 50));
    assert_eq!(choices(Timers::Unbound, [300, 10], [0, 0]), [0, 200]);
    assert_eq!(choices(Timers::Unbound, [10, 300], [5, 0]), [0, 200]);
    assert_eq!(choices(Timers::Bind, [12, 10], [0, 0]), [0, 200]);
    assert_eq!(choices(Timers::Bind, [12, 10], [0, 1]), [200, 0]);
}
