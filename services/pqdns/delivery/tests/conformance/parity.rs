//! What is particular to `parity`.

use std::time::Duration;

use pqdns_delivery::{Effect, Peer};
use pqdns_wire::Message;

use crate::answers::{Case, Kind};
use crate::network::{Lab, Run};

fn minimal() -> Case {
    Case::of("ml-dsa-44", Kind::Positive)
}

/// After 300 more, which let it learn the path.
fn runs(lab: &mut Lab, case: &Case, loss: f64, count: usize) -> Vec<Run> {
    lab.path.loss = loss;
    Vec::from_iter((0..300 + count).map(|_| lab.ask(case)).skip(300))
}

fn bytes(runs: &[Run]) -> f64 {
    runs.iter().map(|run| run.frame_bytes().0 + run.frame_bytes().1).sum::<usize>() as f64
}

#[test]
fn at_5_percent_loss_99_percent_take_one_round_trip_for_under_twice_qbfs_bytes() {
    let [ours, qbf] = ["parity", "qbf-1rtt"].map(|id| runs(&mut Lab::of(id), &minimal(), 0.05, 3000));
    ours.iter().for_each(|run| run.assert_answers(&minimal(), false));
    let late = |runs: &[Run]| runs.iter().filter(|run| run.round_trips > 1).count();
    assert!(late(&ours) < 15 && late(&qbf) > 600, "{} and {}", late(&ours), late(&qbf));
    assert!(bytes(&ours) < 2.0 * bytes(&qbf), "{}", bytes(&ours) / bytes(&qbf));
}

#[test]
fn without_loss_it_costs_under_one_and_a_half_times_qbfs_bytes_from_the_second_query_on() {
    let [ours, qbf] = ["parity", "qbf-1rtt"].map(|id| {
        let mut lab = Lab::of(id);
        lab.ask(&minimal());
        bytes(&[lab.ask(&minimal())])
    });
    assert!(ours < 1.5 * qbf, "{}", ours / qbf);
}

#[test]
fn the_spares_follow_the_paths_loss_up_and_down() {
    let mut lab = Lab::of("parity");
    let requests = [0.0, 0.01, 0.05, 0.3, 0.0].map(|loss| {
        let mut counts = Vec::from_iter(
            runs(&mut lab, &minimal(), loss, 2500)[2000..].iter().map(|run| run.requests.len()),
        );
        counts.sort();
        counts[250]
    });
    assert_eq!(requests, [3, 4, 6, 8, 3]);
}

#[test]
fn reordering_is_not_taken_for_loss() {
    let mut lab = Lab::of("parity");
    lab.path.jitter = Duration::from_millis(5);
    assert_eq!(runs(&mut lab, &minimal(), 0.0, 1)[0].requests.len(), 3);
}

#[test]
fn a_small_answer_is_asked_for_more_than_once_and_leaves_no_state() {
    let (mut lab, case) = (Lab::of("parity"), Case::of("ecdsa-p256", Kind::Positive));
    let late = runs(&mut lab, &case, 0.05, 2000).iter().filter(|run| run.round_trips > 1).count();
    assert!(late < 10, "{late}");
    assert_eq!(lab.server.counters().snapshots, 0);
}

#[test]
fn an_answer_smaller_than_the_guess_brings_only_its_own_shards_and_a_larger_one_takes_a_second_round_trip() {
    let (mut lab, large) = (Lab::of("parity"), Case::of("ml-dsa-44", Kind::Nxdomain));
    lab.ask(&minimal());
    let [first, small, again] = [&large, &minimal(), &large].map(|case| lab.ask(case));
    assert_eq!([&first, &small, &again].map(|run| run.round_trips), [2, 1, 1]);
    assert_eq!((small.requests.len(), small.replies.len()), (again.requests.len(), 4));
}

#[test]
fn an_address_that_has_not_proved_itself_gets_less_than_twice_what_it_sent_and_costs_no_fetch() {
    for case in [minimal(), Case::of("ecdsa-p256", Kind::Positive), Case::of("rsa-4096", Kind::RootName)] {
        let mut lab = Lab::of("parity");
        let run = lab.ask(&case);
        assert_eq!(run.round_trips, 2);
        // Those with a server's cookie too, which was for another address.
        for request in &run.requests {
            let effect = lab.server.on_datagram(([192, 0, 2, 66], 1).into(), request, lab.now);
            let Some(Effect::Send(_, replies)) = effect else { panic!("{effect:?}") };
            assert!(replies.len() == 1 && replies[0].bytes.len() < 2 * request.len());
        }
    }
}

#[test]
fn a_server_that_does_not_speak_it_is_asked_once_until_it_does() {
    let mut lab = Lab::of("parity");
    lab.restart_server(|server| server.delivery = pqdns_delivery::Delivery::DEFAULT);
    let [first, second] = [(); 2].map(|()| lab.ask(&minimal()));
    assert_eq!((first.requests.len(), second.requests.len()), (4, 1));
    assert_eq!(second.fallback(), "the server sent TC and no shards");
    lab.restart_server(|_| {});
    let [third, fourth] = [(); 2].map(|()| lab.ask(&minimal()));
    assert!(third.report.used && fourth.report.used && fourth.round_trips == 1);
}

#[test]
fn a_changed_shard_is_noticed() {
    let (mut lab, mut changed) = (Lab::of("parity"), 0);
    lab.path.corruption = 0.1;
    for _ in 0..300 {
        lab.peer = Peer::default();
        let run = lab.ask(&minimal());
        changed += usize::from(run.fallback() == "the shards do not make the answer that they describe");
        if run.report.used {
            assert_eq!(Message::parse(&run.answer().message).unwrap().answer, minimal().answer.answer);
        }
    }
    assert!(changed > 5, "{changed}");
}

#[test]
fn with_its_state_full_the_server_sends_the_requester_to_tcp() {
    let mut lab = Lab::of("parity");
    lab.restart_server(|server| server.state_bytes = 100_000);
    let last = (0..30).map(|_| lab.ask(&minimal())).last().unwrap();
    assert_eq!(last.fallback(), "the server sidecar's state is full");
}

#[test]
fn a_snapshot_takes_little_more_room_than_qbfs() {
    let [ours, qbf] = ["parity", "qbf-1rtt"].map(|id| {
        let mut lab = Lab::of(id);
        runs(&mut lab, &minimal(), 0.0, 0);
        lab.server.counters().peak_state_bytes as f64 / lab.server.counters().snapshots as f64
    });
    assert!(ours < 1.2 * qbf, "{ours} and {qbf}");
}

#[test]
fn a_spare_is_the_same_after_those_of_another_answer() {
    let mut lab = Lab::of("parity");
    lab.ask(&minimal());
    let (run, client) = (lab.ask(&minimal()), lab.client);
    assert!(lab.ask(&Case::of("ml-dsa-44", Kind::Nxdomain)).report.used);
    let effect = lab.server.on_datagram(client, &run.requests[3], lab.now);
    let Some(Effect::Send(_, replies)) = effect else { panic!("{effect:?}") };
    assert_eq!(replies[0].bytes, run.replies[3]);
}
