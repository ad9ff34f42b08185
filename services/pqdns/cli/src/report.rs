//! How commands speak to the program that started them.
//!
//! A daemon prints JSON lines on standard output: `ready` once it listens, and `stats` when SIGTERM or SIGINT
//! ends it, after flushing its logs. Messages for people go to standard error. Fields named `*_ns` that hold
//! a moment are Unix time, and durations come from the monotonic clock. Missing is null.
//!
//! Users rely on the zone commands and on the sidecars standing alone (docs/formats). The rest may change.

use std::fmt;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

/// An error of the user's making: exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BadInput(String);

pub fn bad_input(cause: impl fmt::Display) -> anyhow::Error {
    BadInput(format!("{cause:#}")).into()
}

pub fn is_bad_input(error: &anyhow::Error) -> bool {
    error.is::<BadInput>()
        || matches!(error.downcast_ref(), Some(pqdns_zone::ZoneError::Input(_)))
        || matches!(error.downcast_ref(), Some(pqdns_timing::Error::BadInput(_)))
}

pub fn print_warning(line: &str) {
    eprintln!("pqdns: warning: {line}");
}

pub fn print_ready() -> io::Result<()> {
    print_json(&json!({"event": "ready"}))
}

/// A daemon's last line. `stats` is an object.
pub fn print_stats(stats: impl Serialize) -> anyhow::Result<()> {
    let mut line = json!(stats);
    line["event"] = "stats".into();
    Ok(print_json(&line)?)
}

/// One line of JSON on standard output.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::stdout().lock();
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}
