//! How far apart a bottleneck spaces the packets of a train.
//!
//! Packet `i` cannot arrive sooner after its train's departure than a constant plus `i` gaps. A sender that is
//! preempted, or a shaper that wakes late and releases a bunch, only ever makes packets later than that. So the
//! gap is the slope of the lower edge of all arrivals, over all trains, and late packets do not pull on it.

use pqdns_timing::Nanos;

use super::message::Arrival;

/// The gap in nanoseconds, from the packets numbered `skip` and up. `None` if fewer than two came.
pub fn gap(arrivals: impl Iterator<Item = Arrival>, skip: usize) -> Option<f64> {
    let earliest = earliest_by_index(arrivals.collect());
    slope_of_lower_edge(earliest.get(skip..)?)
}

fn earliest_by_index(mut arrivals: Vec<Arrival>) -> Vec<Nanos> {
    arrivals.sort_unstable_by_key(|arrival| (arrival.train, arrival.index));
    let mut earliest: Vec<Nanos> = Vec::new();
    for train in arrivals.chunk_by(|a, b| a.train == b.train) {
        // A packet dropped from a queue lets those behind it arrive early, so a train ends at its first hole.
        let whole = train.iter().enumerate().take_while(|(index, seen)| usize::from(seen.index) == *index);
        for (index, seen) in whole {
            match earliest.get_mut(index) {
                Some(time) => *time = seen.elapsed.min(*time),
                None => earliest.push(seen.elapsed),
            }
        }
    }
    earliest
}

/// Of all lines below every point, the one nearest to them in sum is the edge of their convex hull that spans
/// the middle.
fn slope_of_lower_edge(times: &[Nanos]) -> Option<f64> {
    let slope = |from: usize, to: usize| (times[to] - times[from]) as f64 / (to - from) as f64;
    let mut hull: Vec<usize> = Vec::new();
    for next in 0..times.len() {
        while let [.., a, b] = hull[..]
            && slope(a, b) >= slope(b, next)
        {
            hull.pop();
        }
        hull.push(next);
    }
    let edge = hull.windows(2).find(|edge| edge[1] >= times.len() / 2)?;
    Some(slope(edge[0], edge[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: Nanos = 120_000;

    /// `leaves` maps a packet's due time to when it really leaves.
    fn train(train: u16, leaves: impl Fn(Nanos) -> Nanos) -> impl Iterator<Item = Arrival> {
        (0..50).map(move |index| Arrival { train, index, elapsed: leaves(Nanos::from(index) * GAP) - 777 })
    }

    #[test]
    fn a_shaper_that_releases_bunches_does_not_change_the_gap() {
        let every_millisecond = |due| (due / 1_000_000 + 1) * 1_000_000;
        let measured = gap(train(0, every_millisecond), 0).unwrap();
        assert!((measured / GAP as f64 - 1.0).abs() < 0.02, "{measured}");
    }

    #[test]
    fn trains_that_are_each_spoilt_give_the_gap_together() {
        let late_start = || train(0, |due| due.max(40 * GAP));
        let late_end = || train(1, |due| if due > 10 * GAP { due + 9_000_000 } else { due });
        assert_eq!(gap(late_start().chain(late_end()), 0), Some(GAP as f64));
        assert_ne!(gap(late_start(), 0), Some(GAP as f64));
    }

    #[test]
    fn packets_behind_a_drop_are_not_used() {
        let closed_up = train(0, |due| if due > 20 * GAP { due - 20 * GAP } else { due });
        assert_eq!(gap(closed_up.filter(|seen| !(20..40).contains(&seen.index)), 0), Some(GAP as f64));
    }

    #[test]
    fn two_packets_give_a_gap_and_one_does_not() {
        assert_eq!(gap(train(0, |due| due).take(2), 0), Some(GAP as f64));
        assert_eq!(gap(train(0, |due| due).take(1), 0), None);
        assert_eq!(gap(train(0, |due| due), 60), None);
    }
}
