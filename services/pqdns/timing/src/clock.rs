//! The monotonic clock, and its relation to the Unix clock that the kernel stamps packets with.

use nix::time::{ClockId, clock_gettime};

/// A duration, or a reading of the monotonic clock, in nanoseconds.
pub type Nanos = i64;

pub const MICROSECOND: Nanos = 1_000;
pub const MILLISECOND: Nanos = 1_000_000;
pub const SECOND: Nanos = 1_000_000_000;

fn read(clock: ClockId) -> i64 {
    let time = clock_gettime(clock).expect("Linux always has the monotonic and the Unix clock");
    time.tv_sec() * SECOND + time.tv_nsec()
}

pub fn now() -> Nanos {
    read(ClockId::CLOCK_MONOTONIC)
}

/// How far the Unix clock is ahead of the monotonic one. It changes only when the Unix clock is set.
#[derive(Clone, Copy, Debug)]
pub struct UnixOffset(i64);

impl UnixOffset {
    pub fn measure() -> Self {
        // Being preempted between the readings would shift every converted time by the length of the pause.
        let mut best = (Nanos::MAX, 0);
        for _ in 0..8 {
            let (before, unix, after) = (now(), read(ClockId::CLOCK_REALTIME), now());
            best = best.min((after - before, unix - before.midpoint(after)));
            if best.0 < MICROSECOND {
                break;
            }
        }
        Self(best.1)
    }

    pub fn to_unix(self, time: Nanos) -> i64 {
        time + self.0
    }

    pub fn to_monotonic(self, unix_ns: i64) -> Nanos {
        unix_ns - self.0
    }
}
