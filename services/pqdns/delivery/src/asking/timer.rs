//! The retransmission timer, after RFC 6298.

use std::time::Duration;

/// Above a geostationary round trip, yet four losses in a row still end within a client's 5 s.
const INITIAL: Duration = Duration::from_millis(700);
/// The least that the timer exceeds the round trip by. Linux's TCP uses 200 ms; a sidecar also waits for the
/// scheduler, which a kernel does not.
const MARGIN: Duration = Duration::from_millis(250);
const MAX: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub(crate) struct Timer {
    /// The smoothed round trip and its mean deviation.
    estimate: Option<(Duration, Duration)>,
    /// Karn's rule: a raised timer stays until a request is answered at the first attempt.
    raised: Duration,
}

impl Timer {
    fn base(&self) -> Duration {
        let estimated = self.estimate.map_or(INITIAL, |(mean, deviation)| mean + MARGIN.max(4 * deviation));
        estimated.max(self.raised).min(MAX)
    }

    /// How long to wait for a request that has been sent again this often. It doubles at every second loss: one
    /// loss says little about congestion, and the client is waiting.
    pub fn wait(&self, retransmissions: u32) -> Duration {
        (self.base() * (1 << (retransmissions / 2).min(4))).min(MAX)
    }

    pub fn measured(&mut self, round_trip: Duration) {
        self.raised = Duration::ZERO;
        self.estimate = Some(match self.estimate {
            None => (round_trip, round_trip / 2),
            Some((mean, deviation)) => {
                ((7 * mean + round_trip) / 8, (3 * deviation + mean.abs_diff(round_trip)) / 4)
            }
        });
    }

    /// A reply to a request that was sent more than once: the round trip is at most `since_first`.
    pub fn bounded(&mut self, since_first: Duration) {
        let enough = since_first * 5 / 4;
        self.raised = if self.estimate.is_some() { enough.min(2 * self.base()) } else { enough };
    }
}
