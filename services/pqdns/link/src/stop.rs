//! SIGTERM and SIGINT, as something to poll.

use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use pqdns_timing::{Context, Error};

/// Becomes readable when the process is told to end. Call it before starting any thread.
pub fn signals() -> Result<SignalFd, Error> {
    let set = SigSet::from_iter([Signal::SIGTERM, Signal::SIGINT]);
    set.thread_block().context("blocking signals")?;
    SignalFd::with_flags(&set, SfdFlags::SFD_CLOEXEC).context("watching for signals")
}
