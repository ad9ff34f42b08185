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

    /// A thread that is hardly ever idle, and mostly waits, falls behind. Each wait may be short, but the work
    /// that queues up sits through all of them.
    fn add_backlog(&mut self, growths: impl Iterator<Item = Account>, span_ns: Nanos, stall_ns: Nanos) {
        let behind = growths
            .filter(|[cpu_ns, waited_ns, _]| waited_ns > cpu_ns && cpu_ns + waited_ns > span_ns / 10 * 9);
        self.note_wait(behind.map(|[_, waited_ns, _]| waited_ns).max().unwrap_or(0), stall_ns);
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
    span_began_at: Account,
}

impl Thread {
    fn end_span(&mut self) -> Account {
        let earlier = std::mem::replace(&mut self.span_began_at, self.account);
        std::array::from_fn(|index| self.account[index] - earlier[index])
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

fn tasks(pid: u32) -> impl Iterator<Item = PathBuf> {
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
        };
        watch.find_threads();
        watch.look();
        watch.end_span();
        let is_counted = std::mem::take(&mut watch.waits).turns > 0;
        is_counted.then_some(watch)
    }

    /// A new thread's whole account is added at the next look.
    pub fn find_threads(&mut self) {
        for task in family(self.pid).into_iter().flat_map(tasks) {
            if !self.threads.contains_key(&task)
                && let Ok(schedstat) = File::open(task.join("schedstat"))
            {
                self.threads.insert(task, Thread { schedstat, account: [0; 3], span_began_at: [0; 3] });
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
        let span = std::mem::replace(&mut self.span_began, Instant::now()).elapsed();
        let growths = self.threads.values_mut().map(Thread::end_span);
        self.waits.add_backlog(growths, span.as_nanos() as Nanos, self.stall_ns);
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
        let stalled_ns = |growth| {
            let mut waits = Waits::default();
            waits.add_backlog([growth].into_iter(), 1000, 50);
            waits.stalled_ns
        };
        // Behind; often idle; busy, with a core of its own.
        assert_eq!([[200, 780, 100], [100, 500, 100], [900, 100, 100]].map(stalled_ns), [780, 0, 0]);
    }
}
