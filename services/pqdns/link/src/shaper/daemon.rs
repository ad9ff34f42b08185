//! The shaper's event loop: one thread, asleep in `ppoll` whenever nothing is due.

use std::io;
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags};
use nix::sys::signalfd::SignalFd;
use pqdns_timing::{
    Context, Error, MICROSECOND, MILLISECOND, Nanos, SECOND, now, request_prompt_wakeups, wait_until,
};
use serde::Serialize;

use super::config::Config;
use super::control::{Command, Control};
use super::relay::{Relay, Stats};
use super::settling::Settling;
use crate::stop;

const DRAIN_QUIET: Nanos = 5 * MILLISECOND;
const DRAIN_LIMIT: Nanos = 5 * SECOND;

#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Ready,
    Phase,
    Drained,
    Stats(Stats),
}

struct Readable {
    stop: bool,
    control: bool,
    settling: bool,
}

/// Relays until SIGTERM or SIGINT, obeying the commands on standard input.
pub fn run(config: &Config, mut report: impl FnMut(&Event) -> io::Result<()>) -> Result<(), Error> {
    let mut report = |event: &Event| report(event).context("standard output");
    let stop = stop::signals()?;
    let mut relay = Relay::open(config)?;
    let mut control = Control::new();
    let mut drain_began = None;
    let mut settling = config.settle.as_ref().map(|settle| Settling::bind(&settle.socket)).transpose()?;
    let quiet = config.settle.as_ref().map_or(0, |settle| Nanos::from(settle.quiet_us) * MICROSECOND);
    request_prompt_wakeups();
    report(&Event::Ready)?;
    loop {
        // Read before the rings are, so that a pause of this process is not taken for quiet on the links.
        let looked = now();
        relay.step()?;
        if drain_began.is_some_and(|began| drain_ends(began, &relay) <= looked) {
            drain_began = None;
            relay.flush()?;
            report(&Event::Drained)?;
        }
        // Commands take effect in order, so those behind a drain wait for it.
        while drain_began.is_none() {
            match control.next_command()? {
                Some(Command::Phase { loss, record }) => {
                    relay.begin_phase(loss, record)?;
                    report(&Event::Phase)?;
                }
                Some(Command::Drain) => drain_began = Some(now()),
                None => break,
            }
        }
        let drain_end = drain_began.map(|began| drain_ends(began, &relay));
        let mut settle_end = None;
        if let Some(settling) = settling.as_mut().filter(|settling| settling.is_awaited()) {
            match relay.unprompted_since().map(|since| since + quiet) {
                Some(end) if end <= looked => settling.answer(),
                end => settle_end = end,
            }
        }
        let deadline = drain_end.into_iter().chain(settle_end).min();
        let readable =
            wait(&relay, &stop, drain_began.is_none().then_some(&control), settling.as_ref(), deadline)?;
        if readable.stop {
            report(&Event::Stats(relay.finish()?))?;
            return Ok(());
        }
        if readable.control {
            control.fill()?;
        }
        if let Some(settling) = settling.as_mut().filter(|_| readable.settling) {
            settling.read();
        }
    }
}

fn drain_ends(began: Nanos, relay: &Relay) -> Nanos {
    let quiet = relay.idle_since().map_or(Nanos::MAX, |since| since.max(began) + DRAIN_QUIET);
    quiet.min(began + DRAIN_LIMIT)
}

fn wait(
    relay: &Relay,
    stop: &SignalFd,
    control: Option<&Control>,
    settling: Option<&Settling>,
    deadline: Option<Nanos>,
) -> Result<Readable, Error> {
    let (ports, next_step) = relay.awaits();
    let watched = ports.iter().map(AsFd::as_fd).chain([stop.as_fd()]).chain(control.and_then(Control::fd));
    let mut fds: Vec<_> = watched.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    let first_settling = fds.len();
    fds.extend(settling.into_iter().flat_map(Settling::fds).map(|fd| PollFd::new(fd, PollFlags::POLLIN)));
    wait_until(&mut fds, next_step.into_iter().chain(deadline).min()).context("waiting for frames")?;
    for (port, fd) in ports.iter().zip(&fds) {
        if fd.revents().is_some_and(|events| events.contains(PollFlags::POLLERR))
            && let Some(error) = port.take_error()
        {
            eprintln!("interface {}: {error}", port.interface);
        }
    }
    let ready = |index: usize| fds.get(index).and_then(PollFd::any).unwrap_or(false);
    Ok(Readable {
        stop: ready(ports.len()),
        control: (ports.len() + 1..first_settling).any(ready),
        settling: (first_settling..fds.len()).any(ready),
    })
}
