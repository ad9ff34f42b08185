//! Work on many threads, with results in order and a bound on how many wait.

use std::ops::Range;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::{fmt, thread};

use crate::error::{Result, ZoneError};

const MAX_THREADS: usize = 1024;
/// Enough that one slow chunk does not idle the other threads.
const CHUNKS_AHEAD_PER_THREAD: usize = 4;

/// By default, one per core.
#[derive(Debug, Clone, Copy)]
pub struct Threads(usize);

impl Default for Threads {
    fn default() -> Self {
        Self(thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS))
    }
}

impl fmt::Display for Threads {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl FromStr for Threads {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let count = text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count));
        count.map(Self).ok_or_else(|| format!("use 1 to {MAX_THREADS}"))
    }
}

fn cannot_start(cause: impl fmt::Display) -> ZoneError {
    ZoneError::Failed(format!("cannot start threads: {cause}; use fewer with --threads"))
}

impl Threads {
    pub fn count(self) -> usize {
        self.0
    }

    /// Runs `work` with rayon held to this many threads.
    pub(crate) fn install<T: Send>(self, work: impl FnOnce() -> T + Send) -> Result<T> {
        Ok(rayon::ThreadPoolBuilder::new().num_threads(self.0).build().map_err(cannot_start)?.install(work))
    }

    /// Cuts `0..count` into chunks of at most `max_chunk`. The threads run `work` on them, and the caller's
    /// runs `sink` on the results, in order. The first error ends it all.
    pub(crate) fn in_order<T: Send>(
        self,
        count: usize,
        max_chunk: usize,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let ahead = CHUNKS_AHEAD_PER_THREAD * self.0;
        // Small chunks let a small zone with a slow algorithm use every thread too.
        let chunk = (count / (4 * ahead)).min(max_chunk).max(1);
        thread::scope(|scope| {
            let (queue, results) = mpsc::sync_channel(ahead);
            // Whoever takes a chunk queues the receiver of its result under the same lock: that keeps the order.
            let jobs = Arc::new(Mutex::new(((0..count).step_by(chunk), queue)));
            for jobs in std::iter::repeat_n(jobs, self.0) {
                let work = &work;
                let take = move || {
                    let (starts, queue) = &mut *jobs.lock().unwrap_or_else(PoisonError::into_inner);
                    let (start, (done, result)) = (starts.next()?, mpsc::sync_channel(1));
                    queue.send(result).ok().map(|()| (start, done))
                };
                let worker = move || {
                    while take()
                        .is_some_and(|(start, done)| done.send(work(start..count.min(start + chunk))).is_ok())
                    {
                    }
                };
                thread::Builder::new().spawn_scoped(scope, worker).map_err(cannot_start)?;
            }
            // A worker that panics drops its sender, and the scope passes the panic on.
            results.into_iter().map_while(|result| result.recv().ok()).try_for_each(|result| sink(result?))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_come_in_order() {
        for (threads, count) in [(1, 0), (1, 10), (3, 1), (7, 5_000)] {
            let mut seen = Vec::new();
            let sink = |range| {
                seen.extend(range);
                Ok(())
            };
            Threads(threads).in_order(count, 3, Ok, sink).unwrap();
            assert_eq!(seen, Vec::from_iter(0..count));
        }
    }

    #[test]
    fn a_failing_sink_stops_the_work() {
        let (started, failure) = (AtomicUsize::new(0), ZoneError::Failed("full".into()));
        let work = |_| Ok(started.fetch_add(1, Ordering::Relaxed));
        assert_eq!(Threads(2).in_order(100_000, 1, work, |_| Err(failure.clone())), Err(failure.clone()));
        assert!(started.into_inner() <= 2 * CHUNKS_AHEAD_PER_THREAD + 1);
    }
}
