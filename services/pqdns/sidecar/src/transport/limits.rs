//! The limits that every transport keeps to.

use std::io;
use std::time::Duration;

/// A connection that owes an answer and is silent this long is dead.
pub(crate) const SILENCE: Duration = Duration::from_secs(10);
/// For one query that the server skips while it answers others.
pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// Connections in a row that may end without an answer before the calls on them fail.
pub(super) const MAX_FRUITLESS: u32 = 3;

/// Of one listener.
pub(super) const MAX_CONNECTIONS: usize = 4096;
/// Queries being answered, on all of a listener's connections. Further ones wait unread.
pub(super) const MAX_UNANSWERED: usize = 2048;
/// BIND's `tcp-idle-timeout`, and Unbound's.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) fn timed_out(what: &str, after: Duration) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("{what} within {} s", after.as_secs()))
}
