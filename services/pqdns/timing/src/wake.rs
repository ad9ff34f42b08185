//! Sleeping until a deadline, and waking on time.

use std::io;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, ppoll};

use crate::{MICROSECOND, MILLISECOND, Nanos, now};

/// The shortest time slice that Linux grants.
const SLICE_NS: u64 = 100_000;

/// Asks that this thread's timers fire on time, and that it run soon after they do. Needs no privilege.
///
/// Since Linux 6.12 a thread with a short slice preempts others when it wakes, without getting a larger share
/// of the CPU. A refusal is not an error: its only effect is lateness, which every instrument reports.
pub fn request_prompt_wakeups() {
    let _ = nix::sys::prctl::set_timerslack(1);
    // SAFETY: all zeroes is a valid `sched_attr`, and both calls stay within the size that they are given.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        let size = size_of::<libc::sched_attr>();
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) == 0
            && attributes.sched_policy == libc::SCHED_OTHER as u32
        {
            attributes.sched_runtime = SLICE_NS;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}

/// A core that has idled this long takes about `WAKING` to come back.
const DEEP_SLEEP: Nanos = 2 * MILLISECOND;
const WAKING: Nanos = 150 * MICROSECOND;

/// Sleeps until a descriptor is ready or the deadline comes. It may return early, so call it in a loop.
pub fn wait_until(fds: &mut [PollFd], deadline: Option<Nanos>) -> io::Result<()> {
    let Some(deadline) = deadline else { return poll(fds, None).map(drop) };
    match (deadline - now()).max(0) {
        // Whatever the timer slack, ppoll may overrun by 0.1% (0.5% if niced), so a long sleep stops short.
        left if left > 20 * MILLISECOND => poll(fds, Some(left - left / 128 - DEEP_SLEEP * 2)).map(drop),
        // Wakes ahead of time and polls for the rest. Only after a deep sleep, so at most 7.5% of a core.
        left if left > DEEP_SLEEP => {
            let mut woken = poll(fds, Some(left - WAKING))?;
            while !woken && now() < deadline {
                woken = poll(fds, Some(0))?;
            }
            Ok(())
        }
        left => poll(fds, Some(left)).map(drop),
    }
}

/// Whether a descriptor or a signal ended the wait.
fn poll(fds: &mut [PollFd], timeout: Option<Nanos>) -> io::Result<bool> {
    match ppoll(fds, timeout.map(|nanos| Duration::from_nanos(nanos as u64).into()), None) {
        Ok(ready) => Ok(ready > 0),
        Err(Errno::EINTR) => Ok(true),
        Err(error) => Err(error.into()),
    }
}
