//! When an open loop sends. No clock: times are arguments.

use pqdns_timing::{MILLISECOND, Nanos, SECOND};

/// Lateness up to this, or to half an interval, is ordinary scheduling and is made up for. Were it not, the rate
/// would sag below the one asked.
const MADE_UP: Nanos = 5 * MILLISECOND;

enum Times<'a> {
    Even {
        interval_ns: f64,
    },
    /// Each query's time from the start.
    Listed(&'a [Nanos]),
}

pub struct Schedule<'a> {
    times: Times<'a>,
    start: Nanos,
    taken: usize,
    slipped: Nanos,
}

impl<'a> Schedule<'a> {
    pub fn new(start: Nanos, per_second: f64) -> Self {
        Self { times: Times::Even { interval_ns: SECOND as f64 / per_second }, start, taken: 0, slipped: 0 }
    }

    /// Ask it for no more queries than it has times.
    pub fn listed(start: Nanos, times: &'a [Nanos]) -> Self {
        Self { times: Times::Listed(times), start, taken: 0, slipped: 0 }
    }

    pub fn next(&self) -> Nanos {
        let offset = match self.times {
            Times::Even { interval_ns } => (self.taken as f64 * interval_ns) as Nanos,
            Times::Listed(times) => times[self.taken],
        };
        self.start + self.slipped + offset
    }

    /// The scheduled time of a query that is due. After a stall, that query bears the whole delay and the rest of
    /// the schedule moves back by as much, so that no burst follows.
    pub fn take(&mut self, now: Nanos) -> Option<Nanos> {
        let scheduled = Some(self.next()).filter(|&next| next <= now)?;
        let made_up = match self.times {
            Times::Even { interval_ns } => MADE_UP.max(interval_ns as Nanos / 2),
            Times::Listed(_) => MADE_UP,
        };
        if now - scheduled > made_up {
            self.slipped += now - scheduled;
        }
        self.taken += 1;
        Some(scheduled)
    }

    pub fn slipped(&self) -> Nanos {
        self.slipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_lateness_does_not_lower_the_rate() {
        let mut schedule = Schedule::new(0, 30_000.0);
        let mut sent = 0;
        for now in (0..=1000).map(|ms| ms * MILLISECOND) {
            sent += std::iter::from_fn(|| schedule.take(now)).count();
        }
        assert_eq!((sent, schedule.slipped()), (30_001, 0));
    }

    #[test]
    fn a_stall_is_charged_to_the_query_it_held_up_and_causes_no_burst() {
        let mut schedule = Schedule::new(0, 100.0);
        assert_eq!(schedule.take(0), Some(0));
        assert_eq!(schedule.take(9 * MILLISECOND), None);
        assert_eq!(schedule.take(3 * SECOND), Some(10 * MILLISECOND));
        assert_eq!(schedule.take(3 * SECOND), None);
        assert_eq!(schedule.next(), 3 * SECOND + 10 * MILLISECOND);
        assert_eq!(schedule.slipped(), 2990 * MILLISECOND);
    }
}
