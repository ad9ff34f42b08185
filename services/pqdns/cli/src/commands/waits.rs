use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pqdns_timing::{MICROSECOND, Nanos, WaitWatch};
use serde_json::json;

use crate::report::{print_ready, print_stats};

/// Short enough that a stall shares a look with few other turns on a core.
const LOOK_EVERY: Duration = Duration::from_millis(25);
/// Finding new threads costs far more than a look.
const LOOKS_PER_SEARCH: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A single wait longer than this is a stall
    #[arg(long, value_name = "N")]
    stall_us: u32,
    /// A process to watch, with its threads and children
    #[arg(value_name = "NAME=PID", value_parser = parse_process, required = true)]
    processes: Vec<(String, u32)>,
}

fn parse_process(text: &str) -> Result<(String, u32), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, pid)| Some((name.into(), pid.parse().ok()?)));
    parsed.ok_or("write a name, = and a process's number")
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let stall_ns = Nanos::from(args.stall_us) * MICROSECOND;
    let mut watches: BTreeMap<_, _> =
        args.processes.into_iter().map(|(name, pid)| (name, WaitWatch::start(pid, stall_ns))).collect();
    let (stop, stopped) = channel();
    std::thread::spawn(move || stop.send(io::stdin().read(&mut [0])));
    print_ready()?;
    for look in 1.. {
        let is_last = !matches!(stopped.recv_timeout(LOOK_EVERY), Err(RecvTimeoutError::Timeout));
        for watch in watches.values_mut().flatten() {
            if is_last || look % LOOKS_PER_SEARCH == 0 {
                watch.find_threads();
            }
            watch.look();
        }
        if is_last {
            break;
        }
    }
    let processes: BTreeMap<_, _> =
        watches.iter().map(|(name, watch)| (name, watch.as_ref().map(WaitWatch::waits))).collect();
    print_stats(json!({"processes": processes}))
}
