//! What this process costs its machine. Nobody else can read that once it has ended.

use std::fs;

use nix::time::{ClockId, clock_gettime};
use serde::Serialize;

/// Each is null where the kernel does not tell.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Usage {
    pub cpu_ns: Option<i64>,
    /// Ready to run, but without a core.
    waited_ns: Option<i64>,
    pub memory_bytes: Option<i64>,
}

impl Usage {
    pub fn read() -> Self {
        let word = |file: &str, after: &str, place: usize| -> Option<i64> {
            let text = fs::read_to_string(file).ok()?;
            text.split_once(after)?.1.split_ascii_whitespace().nth(place)?.parse().ok()
        };
        let cpu = clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID).ok();
        Self {
            cpu_ns: cpu.map(|time| time.tv_sec() * crate::SECOND + time.tv_nsec()),
            waited_ns: word("/proc/thread-self/schedstat", "", 1),
            memory_bytes: word("/proc/self/status", "VmRSS:", 0).map(|kib| kib << 10),
        }
    }

    pub fn since(self, earlier: Self) -> Self {
        let less = |now: Option<i64>, then: Option<i64>| Some(now? - then?);
        Self {
            cpu_ns: less(self.cpu_ns, earlier.cpu_ns),
            waited_ns: less(self.waited_ns, earlier.waited_ns),
            ..self
        }
    }
}
