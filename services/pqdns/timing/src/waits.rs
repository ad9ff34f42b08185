//! How long other processes were ready to run but had no core, from the kernel's `schedstat`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde::Serialize;

use crate::Nanos;

/// Of one process, with its threads and children.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize)]
pub struct Waits {
    pub cpu_ns: Nanos,
    pub waited_ns: Nanos,
    /// How often it was given a core.
    pub turns: i64,
    /// The looks that found a long wait, and the sum of those waits.
    pub stalls: i64,
    pub stalled_ns: Nanos,
}

/// The three numbers of a `schedstat`: time on a core, time waiting for one, and turns.
type Account = [i64; 3];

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
        if longest > stall_ns {
            self.stalls += 1;
            self.stalled_ns += longest;
        }
    }
}

struct Thread {
    /// Kept open, which makes a look cheap, and can never come to mean another thread.
    schedstat: File,
    account: Account,
}

impl Thread {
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
}

impl WaitWatch {
    /// Counts from now. `None` if there is no such process, or the kernel keeps no such accounts.
    pub fn start(pid: u32, stall_ns: Nanos) -> Option<Self> {
        let mut watch = Self { pid, stall_ns, threads: HashMap::new(), waits: Waits::default() };
        watch.find_threads();
        watch.look();
        let is_counted = std::mem::take(&mut watch.waits).turns > 0;
        is_counted.then_some(watch)
    }

    /// A new thread's whole account is added at the next look.
    pub fn find_threads(&mut self) {
        for task in family(self.pid).into_iter().flat_map(tasks) {
            if !self.threads.contains_key(&task)
                && let Ok(schedstat) = File::open(task.join("schedstat"))
            {
                self.threads.insert(task, Thread { schedstat, account: Account::default() });
            }
        }
    }

    pub fn look(&mut self) {
        self.waits.add(self.threads.values_mut().filter_map(Thread::growth), self.stall_ns);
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
}
