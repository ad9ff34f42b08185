//! One process: its output, its log, and how it fails.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use pqdns_timing::family;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{accounts, lock, say};

const QUOTED_LINES: usize = 3;
const QUOTED_BYTES: u64 = 500;
const LOG_LOOK_EVERY: Duration = Duration::from_millis(5);

#[derive(Deserialize)]
pub(crate) struct Launch {
    name: String,
    command: Vec<String>,
    folder: PathBuf,
    log: PathBuf,
    environment: BTreeMap<String, String>,
    /// Its output is for the agent. Otherwise that goes to its log.
    pub reports: bool,
    /// Its accounts are read, and its workers watched.
    is_measured: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Fault {
    pub text: String,
    kind: FaultKind,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum FaultKind {
    Signal,
    /// It runs on, but what it measures is spoilt.
    Interruption,
    Error,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self { text: error.to_string(), kind: FaultKind::Error }
    }
}

pub(crate) struct Process {
    pub name: String,
    pub pid: u32,
    pub reports: bool,
    pub is_measured: bool,
    log: PathBuf,
    /// Before it stand the lines of earlier processes of this name.
    log_start: u64,
    is_daemon: AtomicBool,
    input: Mutex<ChildStdin>,
    lines: Mutex<Receiver<String>>,
    interruption: OnceLock<Fault>,
    status: OnceLock<WaitStatus>,
}

impl Process {
    pub fn launch(launch: &Launch, is_daemon: bool) -> io::Result<Arc<Self>> {
        let Launch { name, command, folder, log, environment, reports, is_measured } = launch;
        fs::create_dir_all(log.parent().unwrap_or(log))?;
        fs::create_dir_all(folder)?;
        let file = File::options().create(true).append(true).open(log)?;
        let log_start = file.metadata()?.len();
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut child = Command::new(program)
            .args(arguments)
            .envs(environment)
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(if *reports { Stdio::piped() } else { file.try_clone()?.into() })
            .stderr(file)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start {program}: {error}")))?;
        let (sender, lines) = channel();
        if let Some(output) = child.stdout.take() {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            thread::spawn(move || {
                lines.map(|line| String::from_utf8_lossy(&line).into()).try_for_each(|line| sender.send(line))
            });
        }
        let process = Arc::new(Self {
            name: name.clone(),
            pid: child.id(),
            reports: *reports,
            is_measured: *is_measured,
            log: log.clone(),
            log_start,
            is_daemon: is_daemon.into(),
            input: Mutex::new(child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?),
            lines: Mutex::new(lines),
            interruption: OnceLock::new(),
            status: OnceLock::new(),
        });
        let waited = process.clone();
        thread::spawn(move || waited.wait());
        Ok(process)
    }

    fn wait(&self) {
        let (pid, pauses) =
            (Pid::from_raw(self.pid as i32), WaitPidFlag::WUNTRACED | WaitPidFlag::WCONTINUED);
        loop {
            match waitpid(pid, Some(pauses)) {
                Ok(status @ (WaitStatus::Exited(..) | WaitStatus::Signaled(..))) => {
                    self.status.get_or_init(|| status);
                    break;
                }
                Ok(_) => self.note_pause(),
                Err(_) => {}
            }
        }
        if self.is_daemon() {
            say(&json!({"event": "fault"}));
        }
    }

    pub fn note_pause(&self) {
        self.note_interruption(format!("{} was paused by a signal", self.name));
    }

    pub fn note_interruption(&self, text: String) {
        if self.interruption.set(Fault { text, kind: FaultKind::Interruption }).is_ok() {
            say(&json!({"event": "fault"}));
        }
    }

    pub fn is_daemon(&self) -> bool {
        self.is_daemon.load(Ordering::SeqCst)
    }

    /// A daemon's sockets close before its status is known, so its peers may fail first.
    pub fn fault(&self) -> Option<Fault> {
        let has_ended = self.is_daemon() && (self.status.get().is_some() || accounts::is_exiting(self.pid));
        if has_ended { Some(self.end()) } else { self.interruption.get().cloned() }
    }

    /// Waits for it.
    pub fn ending(&self) -> Result<(), Fault> {
        if matches!(self.status.wait(), WaitStatus::Exited(_, 0)) { Ok(()) } else { Err(self.end()) }
    }

    fn end(&self) -> Fault {
        let (how, kind) = match self.status.wait() {
            WaitStatus::Signaled(_, signal, _) => (format!("was ended by {signal}"), FaultKind::Signal),
            WaitStatus::Exited(_, status) => (format!("ended with status {status}"), FaultKind::Error),
            _ => ("ended".into(), FaultKind::Error),
        };
        let words = self.last_words();
        let colon = if words.is_empty() { "" } else { ": " };
        Fault { text: format!("{} {how}{colon}{words}", self.name), kind }
    }

    pub fn last_words(&self) -> String {
        last_words(&self.log, self.log_start).unwrap_or_default()
    }

    /// Whether it writes the text to its log in time.
    pub fn logs(&self, text: &str, patience: Duration) -> Result<bool, Fault> {
        let (mut file, mut unread, began) = (File::open(&self.log)?, Vec::new(), Instant::now());
        file.seek(SeekFrom::Start(self.log_start))?;
        while began.elapsed() < patience {
            file.read_to_end(&mut unread)?;
            if memchr::memmem::find(&unread, text.as_bytes()).is_some() {
                return Ok(true);
            }
            if self.status.get().is_some() {
                return Err(self.end());
            }
            unread.drain(..unread.len().saturating_sub(text.len()));
            thread::sleep(LOG_LOOK_EVERY);
        }
        Ok(false)
    }

    pub fn next_line(&self) -> Option<String> {
        lock(&self.lines).recv().ok()
    }

    pub fn until(&self, event: &str) -> Result<Value, Fault> {
        let mut events =
            std::iter::from_fn(|| self.next_line()).flat_map(|line| serde_json::from_str::<Value>(&line));
        events.find(|found| found["event"] == event).ok_or_else(|| self.end())
    }

    pub fn tell(&self, line: &str) -> Result<(), Fault> {
        writeln!(lock(&self.input), "{line}").map_err(|_| self.end())
    }

    pub fn signal(&self, signal: Signal) -> Result<(), Fault> {
        // Once it has been waited for, its number may be another program's.
        if self.status.get().is_some() {
            return Err(self.end());
        }
        kill(Pid::from_raw(self.pid as i32), signal).map_err(|_| self.end())
    }

    /// From now on, its end is no fault.
    pub fn dismiss(&self) {
        self.is_daemon.store(false, Ordering::SeqCst);
    }

    pub fn retire(&self) -> Result<(), Fault> {
        self.dismiss();
        self.signal(Signal::SIGTERM)
    }

    pub fn kill_family(&self) -> Vec<u32> {
        let members = if self.status.get().is_none() { family(self.pid) } else { Vec::new() };
        for &pid in &members {
            kill(Pid::from_raw(pid as i32), Signal::SIGKILL).ok();
        }
        members
    }
}

fn last_words(log: &Path, start: u64) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(QUOTED_BYTES).max(start)))?;
    file.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.trim().lines().collect();
    Ok(lines[lines.len().saturating_sub(QUOTED_LINES)..].join(" "))
}
