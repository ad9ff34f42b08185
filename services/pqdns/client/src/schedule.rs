//! When an open loop sends. No clock: times are arguments.

use pqdns_timing::{MILLISECOND, Nanos, SECOND};

/// Lateness up to this, or to half an interval, is ordinary scheduling and is made up for. Were it not, the rate
/// would sag below the one asked.
const MADE_UP: Nanos = 5 * MILLISECOND;

pub struct Schedule {
    interval_ns: f64,
    start: Nanos,
    taken: u64,
    slipped: Nanos,
}

impl Schedule {
    pub fn new(start: Nanos, per_second: f64) -> Self {
        Self { interval_ns: SECOND as f64 / per_second, start, taken: 0, slipped: 0 }
    }

    pub fn next(&self) -> Nanos {
        self.start + self.slipped + (self.taken as f64 * self.interval_ns) as Nanos
    }

    /// The scheduled time of a query that is due. After a stall, that query bears the whole delay and the rest of
    /// the schedule moves back by as much, so that no burst follows.
    pub fn take(&mut self, now: Nanos) -> Option<Nanos> {
        let scheduled = Some(self.next()).filter(|&next| next <= now)?;
        if now - scheduled > MADE_UP.max(self.interval_ns as Nanos / 2) {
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
