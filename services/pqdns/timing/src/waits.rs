//! How long other processes were ready to run but had no core, from the kernel's `schedstat`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::Nanos;

/// Of one process, with its threads and children.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize)]
pub struct Waits {
    pub cpu_ns: Nanos,
    pub waited_ns: Nanos,
    /// How often it was given a core.
    pub turns: i64,
    /// The looks that found a long wait or a backlog, and the sum of those waits.
    pub stalls: i64,
    pub stalled_ns: Nanos,
}

/// The three numbers of a `schedstat`: time on a core, time waiting for one, and turns.
type Account = [i64; 3];

/// A backlog is looked for over spans this long, as the kernel counts a wait only once it has ended.
const SPAN: Duration = Duration::from_millis(400);

struct Span {
    length_ns: Nanos,
    /// What its looks have counted already.
    stalled_ns: Nanos,
}

impl Waits {
    /// `growths` are those of each thread's account since the last look.
    fn add(&mut self, growths: impl Iterator<Item = Account>, stall_ns: Nanos) {
        let mut longest = 0;
        for [cpu_ns, waited_ns, turns] in growths {
            self.cpu_ns += cpu_ns;
            self.waited_ns += waited_ns;
            self.turns += turns;
            // The kernel keeps only the sum, but the longest wait was at least the mean.
            longest = longest.max(waited_ns / turns.max(1));
        }
        self.note_wait(longest, stall_ns);
    }

    /// A thread that is hardly ever idle, and waits for a good part of that time, falls behind. Each wait may be
    /// short, but the work that queues up sits through all of them.
    fn add_backlog(&mut self, growths: impl Iterator<Item = Account>, span: &Span, stall_ns: Nanos) {
        let behind = growths.filter(|&[cpu_ns, waited_ns, _]| {
            waited_ns > span.length_ns / 4 && cpu_ns + waited_ns > span.length_ns / 10 * 9
        });
        let waited_ns = behind.map(|[_, waited_ns, _]| waited_ns).max().unwrap_or(0);
        self.note_wait(waited_ns - span.stalled_ns, stall_ns);
    }

    fn note_wait(&mut self, waited_ns: Nanos, stall_ns: Nanos) {
        if waited_ns > stall_ns {
            self.stalls += 1;
            self.stalled_ns += waited_ns;
        }
    }
}

struct Thread {
    /// Kept open, which makes a look cheap, and can never come to mean another thread.
    schedstat: File,
    account: Account,
    /// `None` until a span begins, as a new thread may be older than the one that it is found in.
    span_began_at: Option<Account>,
}

impl Thread {
    fn end_span(&mut self) -> Option<Account> {
        let earlier = self.span_began_at.replace(self.account)?;
        Some(std::array::from_fn(|index| self.account[index] - earlier[index]))
    }

    /// `None` once it has ended.
    fn growth(&mut self) -> Option<Account> {
        let mut text = [0; 80];
        let length = self.schedstat.read_at(&mut text, 0).ok()?;
        let mut numbers = str::from_utf8(&text[..length]).ok()?.split_ascii_whitespace();
        let mut next = || numbers.next()?.parse().ok();
        let earlier = std::mem::replace(&mut self.account, [next()?, next()?, next()?]);
        Some(std::array::from_fn(|index| self.account[index] - earlier[index]))
    }
}

pub(crate) fn tasks(pid: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The process, and then its descendants.
pub fn family(pid: u32) -> Vec<u32> {
    let lists: Vec<String> = tasks(pid).flat_map(|task| fs::read_to_string(task.join("children"))).collect();
    let children = lists.iter().flat_map(|list| list.split_ascii_whitespace()).flat_map(str::parse);
    std::iter::once(pid).chain(children.flat_map(family)).collect()
}

pub struct WaitWatch {
    pid: u32,
    stall_ns: Nanos,
    threads: HashMap<PathBuf, Thread>,
    waits: Waits,
    span_began: Instant,
    stalled_before_span_ns: Nanos,
}

impl WaitWatch {
    /// Counts from now. `None` if there is no such process, or the kernel keeps no such accounts.
    pub fn start(pid: u32, stall_ns: Nanos) -> Option<Self> {
        let mut watch = Self {
            pid,
            stall_ns,
            threads: HashMap::new(),
            waits: Waits::default(),
            span_began: Instant::now(),
            stalled_before_span_ns: 0,
        };
        watch.find_threads();
        watch.look();
        let is_counted = std::mem::take(&mut watch.waits).turns > 0;
        watch.end_span();
        is_counted.then_some(watch)
    }

    /// A new thread's whole account is added at the next look.
    pub fn find_threads(&mut self) {
        for task in family(self.pid).into_iter().flat_map(tasks) {
            if !self.threads.contains_key(&task)
                && let Ok(schedstat) = File::open(task.join("schedstat"))
            {
                self.threads.insert(task, Thread { schedstat, account: [0; 3], span_began_at: None });
            }
        }
    }

    pub fn look(&mut self) {
        self.waits.add(self.threads.values_mut().filter_map(Thread::growth), self.stall_ns);
        if self.span_began.elapsed() >= SPAN {
            self.end_span();
        }
    }

    fn end_span(&mut self) {
        let span = Span {
            length_ns: std::mem::replace(&mut self.span_began, Instant::now()).elapsed().as_nanos() as Nanos,
            stalled_ns: self.waits.stalled_ns - self.stalled_before_span_ns,
        };
        self.waits.add_backlog(self.threads.values_mut().filter_map(Thread::end_span), &span, self.stall_ns);
        self.stalled_before_span_ns = self.waits.stalled_ns;
    }

    pub fn waits(&self) -> Waits {
        self.waits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_long_wait_is_a_stall_and_many_short_ones_are_not() {
        let mut waits = Waits::default();
        waits.add([[5, 1000, 100]].into_iter(), 50);
        assert_eq!(waits, Waits { cpu_ns: 5, waited_ns: 1000, turns: 100, stalls: 0, stalled_ns: 0 });
        waits.add([[1, 300, 2], [1, 60, 1]].into_iter(), 50);
        assert_eq!(waits, Waits { cpu_ns: 7, waited_ns: 1360, turns: 103, stalls: 1, stalled_ns: 150 });
    }

    #[test]
    fn short_waits_with_no_rest_between_them_are_a_stall() {
        let stalled_ns = |growth, stalled_ns| {
            let mut waits = Waits::default();
            waits.add_backlog([growth].into_iter(), &Span { length_ns: 1000, stalled_ns }, 50);
            waits.stalled_ns
        };
        assert_eq!(stalled_ns([550, 430, 100], 0), 430);
        // Often idle; busy, with a core of its own; in one long wait, which a look has counted.
        assert_eq!(stalled_ns([100, 500, 100], 0), 0);
        assert_eq!(stalled_ns([900, 100, 100], 0), 0);
        assert_eq!(stalled_ns([10, 980, 2], 960), 0);
    }
}
