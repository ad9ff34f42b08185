//! What the kernel says of the daemons, each with its threads and children.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use nix::time::ClockId;
use nix::unistd::Pid;
use pqdns_timing::{MICROSECOND, Nanos, WaitWatch, family};
use serde_json::{Value, json};

use crate::process::Process;

/// Short enough that a stall shares a look with few other turns on a core.
const LOOK_EVERY: Duration = Duration::from_millis(25);
/// Finding new threads costs far more than a look.
const LOOKS_PER_SEARCH: u32 = 20;
pub(crate) const SEARCH_EVERY: Duration = LOOK_EVERY.saturating_mul(LOOKS_PER_SEARCH);
/// Of the flags in /proc/PID/stat.
const PF_EXITING: u64 = 0x4;

type Daemons = BTreeMap<String, Arc<Process>>;

pub(crate) fn usage(daemons: &Daemons) -> io::Result<Value> {
    let mut processes = BTreeMap::new();
    for (name, process) in daemons {
        let (mut cpu, mut memory_kib) = (Duration::ZERO, 0);
        // A member may end meanwhile. During the workload, that is a fault of its own.
        for (own_cpu, resident_kib) in family(process.pid).into_iter().filter_map(account_of) {
            (cpu, memory_kib) = (cpu + own_cpu, memory_kib + resident_kib);
        }
        processes.insert(name, json!({"cpu_s": cpu.as_secs_f64(), "memory_bytes": memory_kib << 10}));
    }
    let time_ns = SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?.as_nanos() as u64;
    Ok(json!({"time_ns": time_ns, "processes": processes}))
}

fn account_of(pid: u32) -> Option<(Duration, u64)> {
    // /proc's own figure counts in ticks of 10 ms.
    let cpu = ClockId::pid_cpu_clock_id(Pid::from_raw(pid as i32)).ok()?.now().ok()?;
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some((cpu.into(), status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?))
}

/// The sum of its family's proportional set sizes. `None` if the kernel does not tell one of them.
pub(crate) fn proportional_bytes(pid: u32) -> Option<u64> {
    let of_one = |pid| -> Option<u64> {
        let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
        Some(rollup.split_once("\nPss:")?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    };
    family(pid).into_iter().map(of_one).sum()
}

/// A field of /proc/PID/stat, counted from the state.
fn stat(pid: u32, field: usize) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(text.rsplit_once(')')?.1.split_whitespace().nth(field)?.into())
}

pub(crate) fn is_exiting(pid: u32) -> bool {
    stat(pid, 6).and_then(|flags| flags.parse::<u64>().ok()).is_none_or(|flags| flags & PF_EXITING != 0)
}

/// A process closes its files before it becomes a zombie, and its threads may outlast its first.
pub(crate) fn holds_files(pid: u32) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).map_or(0, Iterator::count);
    threads > 1 || stat(pid, 0).is_some_and(|state| state != "Z")
}

pub(crate) struct Watch {
    stop: Sender<()>,
    thread: JoinHandle<Value>,
}

impl Watch {
    pub fn start(daemons: Daemons, stall_us: u32, slowdown: u8) -> Self {
        let stall_ns = Nanos::from(stall_us) * MICROSECOND;
        let mut watched: Vec<_> = daemons
            .into_values()
            .map(|process| (WaitWatch::start(process.pid, stall_ns), family(process.pid), process))
            .collect();
        let (stop, stopped) = channel();
        let thread = thread::spawn(move || {
            for look in 1.. {
                let is_last =
                    stopped.recv_timeout(LOOK_EVERY * slowdown.into()) != Err(RecvTimeoutError::Timeout);
                for (waits, members, process) in &mut watched {
                    if is_last || look % LOOKS_PER_SEARCH == 0 {
                        waits.iter_mut().for_each(WaitWatch::find_threads);
                        check_workers(process, &members[1..]);
                    }
                    waits.iter_mut().for_each(WaitWatch::look);
                }
                if is_last {
                    break;
                }
            }
            let waits = watched
                .iter()
                .map(|(waits, _, process)| (&process.name, waits.as_ref().map(WaitWatch::waits)));
            json!(BTreeMap::from_iter(waits))
        });
        Self { stop, thread }
    }

    pub fn finish(self) -> Value {
        drop(self.stop);
        self.thread.join().unwrap_or_default()
    }
}

/// NSD replaces a worker that dies, and goes on.
fn check_workers(process: &Process, workers: &[u32]) {
    if workers.iter().any(|&pid| is_exiting(pid)) {
        process.note_interruption(format!("a worker process of {} ended", process.name));
    } else if workers.iter().any(|&pid| stat(pid, 0).is_some_and(|state| state == "T")) {
        process.note_pause();
    }
}
