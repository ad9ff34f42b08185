//! The supervisor of one host: starts its processes, reads their accounts, and moves its files.
//!
//! Requests and replies are lines of JSON. Each request gets a thread, and each process two: for its output and its end.

mod accounts;
mod files;
mod process;
mod sockets;

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::num::NonZeroU8;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;
use serde::Deserialize;
use serde_json::{Value, json};

use self::accounts::Watch;
pub use self::process::Fault;
use self::process::{Launch, Process};
use self::sockets::Listener;

const OPEN_FILES: u64 = 65_536;

#[derive(Deserialize)]
struct Request {
    id: u64,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    /// A daemon, whose end is a fault. If it reports, the reply waits until it is ready.
    Start(Launch),
    /// Passes each line of the output on, and replies at the end.
    Run(Launch),
    /// A line for a daemon's input, or without one SIGUSR1. Replies with that event.
    Tell {
        name: String,
        line: Option<String>,
        until: String,
    },
    /// Replies with whether the daemon's log came to hold the text in time.
    Await {
        name: String,
        text: String,
        timeout_ms: u64,
    },
    /// Replies with the last lines of the daemon's log.
    Quote {
        name: String,
    },
    /// Ends the daemon and its children at once, and removes its folder.
    Discard {
        name: String,
        folder: PathBuf,
    },
    /// Replies with the daemon's closing statistics.
    Stop {
        name: String,
    },
    /// Replies with every fault so far, those of daemons that are just ending included.
    Check,
    Usage,
    /// Replies with the daemon's resident bytes, in which a page that its processes share counts once.
    Memory {
        name: String,
    },
    /// Confines the daemon to the last core, which `pqdns load` leaves free.
    Confine {
        name: String,
    },
    /// Until `Waits`, measures the daemons' waits for a core, and lets none of their workers end or pause.
    Watch {
        stall_us: u32,
        /// It looks this many times less often. Hundreds of agents would otherwise fill a core.
        slowdown: Option<NonZeroU8>,
    },
    Waits,
    Ask {
        socket: PathBuf,
        line: String,
    },
    /// Passes on each line that the socket gets, and answers it with the next `Answer`.
    Listen {
        socket: PathBuf,
    },
    Answer {
        line: String,
    },
    /// Adds each piece, in base64, to the end of its file.
    Put {
        pieces: Vec<(PathBuf, String)>,
    },
    /// Lets the file be run.
    Permit {
        path: PathBuf,
    },
    Get {
        path: PathBuf,
        offset: u64,
    },
    /// Small texts, null for each that cannot be read.
    Read {
        paths: Vec<PathBuf>,
    },
}

#[derive(Default)]
struct Agent {
    processes: Mutex<Vec<Arc<Process>>>,
    watch: Mutex<Option<Watch>>,
    listener: Listener,
}

/// Until the input ends. No process outlives that.
pub fn serve(input: impl BufRead) -> Result<(), Fault> {
    allow_more_files();
    let agent = Arc::new(Agent::default());
    let served = input.lines().try_for_each(|line| {
        let (Request { id, action }, agent) = (parse(&line?)?, agent.clone());
        thread::spawn(move || match agent.carry_out(id, action) {
            Ok(result) => say(&json!({"id": id, "result": result})),
            Err(fault) => say(&json!({"id": id, "fault": fault})),
        });
        Ok(())
    });
    for process in lock(&agent.processes).iter() {
        process.kill_family();
    }
    served
}

/// Carries the requests out in turn, and then stays until a daemon fails.
pub fn follow(script: impl BufRead) -> Result<(), Fault> {
    let agent = Arc::new(Agent::default());
    for line in script.lines() {
        let Request { id, action } = parse(&line?)?;
        agent.carry_out(id, action)?;
    }
    loop {
        if let Some(fault) = agent.faults().pop() {
            return Err(fault);
        }
        thread::sleep(accounts::SEARCH_EVERY);
    }
}

impl Agent {
    fn carry_out(self: &Arc<Self>, id: u64, action: Action) -> Result<Value, Fault> {
        Ok(match action {
            Action::Start(launch) => {
                let process = self.launch(&launch, true)?;
                if launch.reports { process.until("ready")? } else { Value::Null }
            }
            Action::Run(launch) => {
                let process = self.launch(&launch, false)?;
                while let Some(line) = process.next_line() {
                    say(&json!({"id": id, "line": line}));
                }
                self.forget(&process).map(|()| Value::Null)?
            }
            Action::Tell { name, line, until } => {
                let process = self.daemon(&name)?;
                line.map_or_else(|| process.signal(Signal::SIGUSR1), |line| process.tell(&line))?;
                process.until(&until)?
            }
            Action::Await { name, text, timeout_ms } => {
                self.daemon(&name)?.logs(&text, Duration::from_millis(timeout_ms))?.into()
            }
            Action::Quote { name } => self.daemon(&name)?.last_words().into(),
            Action::Discard { name, folder } => {
                self.kill(&self.daemon(&name)?);
                fs::remove_dir_all(&folder).map_err(|error| files::about(&folder, &error))?;
                Value::Null
            }
            Action::Stop { name } => {
                let process = self.daemon(&name)?;
                if !process.reports {
                    self.kill(&process);
                    return Ok(Value::Null);
                }
                process.retire()?;
                let stats = process.until("stats")?;
                self.forget(&process).ok();
                stats
            }
            Action::Check => json!(self.faults()),
            Action::Usage => accounts::usage(&self.daemons())?,
            Action::Memory { name } => accounts::proportional_bytes(self.daemon(&name)?.pid).into(),
            Action::Confine { name } => {
                pqdns_timing::confine_to_last_core(self.daemon(&name)?.pid).map(|()| Value::Null)?
            }
            Action::Watch { stall_us, slowdown } => {
                *lock(&self.watch) =
                    Some(Watch::start(self.daemons(), stall_us, slowdown.map_or(1, NonZeroU8::get)));
                Value::Null
            }
            Action::Waits => lock(&self.watch).take().map(Watch::finish).into(),
            Action::Ask { socket, line } => sockets::ask(&socket, &line)?.into(),
            Action::Listen { socket } => self.listener.listen(&socket).map(|()| Value::Null)?,
            Action::Answer { line } => self.listener.answer(line).into(),
            Action::Put { pieces } => files::put(&pieces).map(|()| Value::Null)?,
            Action::Permit { path } => files::permit(&path).map(|()| Value::Null)?,
            Action::Get { path, offset } => files::get(&path, offset)?.into(),
            Action::Read { paths } => paths.iter().map(|path| fs::read_to_string(path).ok()).collect(),
        })
    }

    fn launch(&self, launch: &Launch, is_daemon: bool) -> Result<Arc<Process>, Fault> {
        let process = Process::launch(launch, is_daemon)?;
        lock(&self.processes).push(process.clone());
        Ok(process)
    }

    /// Another's program may ignore a request to stop. Once this returns, its ports are free.
    fn kill(&self, process: &Arc<Process>) {
        process.dismiss();
        let members = process.kill_family();
        self.forget(process).ok();
        while members.iter().any(|&pid| accounts::holds_files(pid)) {
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Waits for its end.
    fn forget(&self, process: &Arc<Process>) -> Result<(), Fault> {
        let ending = process.ending();
        lock(&self.processes).retain(|other| !Arc::ptr_eq(other, process));
        ending
    }

    /// Those that are measured.
    fn daemons(&self) -> BTreeMap<String, Arc<Process>> {
        let processes = lock(&self.processes);
        processes
            .iter()
            .filter(|each| each.is_daemon() && each.is_measured)
            .map(|each| (each.name.clone(), each.clone()))
            .collect()
    }

    fn daemon(&self, name: &str) -> Result<Arc<Process>, Fault> {
        self.daemons().remove(name).ok_or_else(|| io::Error::other(format!("{name} is not running")).into())
    }

    fn faults(&self) -> Vec<Fault> {
        let processes = lock(&self.processes).clone();
        processes.iter().filter_map(|process| process.fault()).collect()
    }
}

/// For the processes that it starts, as the usual 1,024 would limit a server's connections. One that still runs out
/// says so itself.
fn allow_more_files() {
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        setrlimit(Resource::RLIMIT_NOFILE, soft.max(OPEN_FILES.min(hard)), hard).ok();
    }
}

fn parse(line: &str) -> io::Result<Request> {
    Ok(serde_json::from_str(line)?)
}

/// If nobody listens, the input has ended too.
fn say(message: &Value) {
    writeln!(io::stdout().lock(), "{message}").ok();
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
