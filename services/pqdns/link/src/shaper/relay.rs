//! Moves frames from ports into lanes and out again, and accounts for each.
//!
//! Lane `n` is fed by port `n` and empties into port `n ^ 1`, the other end of the same link.

use std::collections::BTreeMap;
use std::thread;

use nix::net::if_::if_nametoindex;
use pqdns_timing::{Context, Error, Lateness, LatenessSummary, MICROSECOND, Nanos, UnixOffset, now};
use serde::Serialize;

use super::config::Config;
use super::impairment::Fate;
use super::lane::{Admission, Counters, Lane, Phase, Transit};
use super::middlebox::Middlebox;
use super::packet::Direction;
use super::pod::RawSockets;
use super::port::{Port, SLOTS};
use super::recorder::Recorder;

/// Frames read from one port, or sent in all, before the other kind of work gets a turn. Reading is cheaper, and
/// a frame that waits in a lane is only late, where one that overflows a ring is lost.
const READ_BATCH: usize = 256;
const SEND_BATCH: usize = 32;

#[derive(Debug, Serialize)]
pub struct Stats {
    #[serde(flatten)]
    lateness: LatenessSummary,
    kernel_drops: u64,
    strays: u64,
    links: BTreeMap<String, LinkCounters>,
}

#[derive(Debug, Serialize)]
struct LinkCounters {
    request: Counters,
    reply: Counters,
}

/// Where a frame goes when its time has come.
enum Exit {
    OtherPort,
    Pod(RawSockets),
    Nowhere,
}

pub struct Relay {
    ports: Vec<Port>,
    exit: Exit,
    lanes: Vec<Lane>,
    /// One for each pair of lanes.
    middleboxes: Vec<Middlebox>,
    recorder: Recorder,
    phase: Phase,
    offset: UnixOffset,
    lateness: Lateness,
    refused_sends: u64,
    strays: u64,
    last_activity: Nanos,
    /// When a frame last left that its receiver may yet reply to.
    last_prompt: Nanos,
}

/// Opening or closing a ring waits out an RCU grace period, so each port gets a thread and all wait together.
fn open_ports(config: &Config) -> Result<Vec<Port>, Error> {
    let open = |link: &str, interface: &str| {
        let place = format!("link {link:?}: interface {interface}");
        let index =
            if_nametoindex(interface).map_err(|_| Error::BadInput(format!("{place} does not exist")))?;
        Port::open(interface, index).context(format_args!("{place}: opening a packet socket"))
    };
    thread::scope(|scope| {
        let ends = config.links.iter().flat_map(|link| [(link, &link.asker), (link, &link.server)]);
        let opening: Vec<_> =
            ends.map(|(link, end)| scope.spawn(|| open(&link.name, &end.interface))).collect();
        opening.into_iter().map(|thread| thread.join().expect("opening a port does not panic")).collect()
    })
}

impl Drop for Relay {
    fn drop(&mut self) {
        thread::scope(|scope| {
            for port in self.ports.drain(..) {
                scope.spawn(|| drop(port));
            }
        });
    }
}

impl Relay {
    pub fn open(config: &Config) -> Result<Self, Error> {
        let both_ways = |link| [Lane::new(link, Direction::Request), Lane::new(link, Direction::Reply)];
        Ok(Self {
            ports: open_ports(config)?,
            exit: match &config.pod {
                Some(pod) => Exit::Pod(RawSockets::open(pod)?),
                None if config.observe => Exit::Nowhere,
                None => Exit::OtherPort,
            },
            lanes: config.links.iter().flat_map(both_ways).collect(),
            middleboxes: config.links.iter().map(|link| Middlebox::new(&link.block)).collect(),
            recorder: Recorder::create(config)?,
            phase: Phase { number: 0, loss: true, record: false },
            offset: UnixOffset::measure(),
            lateness: Lateness::default(),
            refused_sends: 0,
            strays: 0,
            last_activity: now(),
            last_prompt: now(),
        })
    }

    /// The ports to watch, and when to take the next step even if they stay silent.
    pub fn awaits(&self) -> (Vec<&Port>, Option<Nanos>) {
        let (now, mut watched, mut deadline) = (now(), Vec::new(), self.next_due());
        for (port, lane) in self.ports.iter().zip(&self.lanes) {
            match lane.unwatched_until(now) {
                Some(until) => deadline = deadline.map(|deadline| deadline.min(until)),
                None => watched.push(port),
            }
        }
        (watched, deadline)
    }

    fn next_due(&self) -> Option<Nanos> {
        self.lanes.iter().filter_map(Lane::next_due).min()
    }

    /// When a frame last came or went, if none is in flight.
    pub fn idle_since(&self) -> Option<Nanos> {
        self.next_due().is_none().then_some(self.last_activity)
    }

    /// When a request was last passed on, if no frame is in flight. An observer sees none in flight, and so
    /// takes any frame as a sign that more may follow.
    pub fn unprompted_since(&self) -> Option<Nanos> {
        self.next_due().is_none().then_some(self.last_prompt)
    }

    /// Does a bounded share of the work that is waiting.
    pub fn step(&mut self) -> Result<(), Error> {
        self.take_in(READ_BATCH)?;
        self.release()
    }

    fn take_in(&mut self, most_per_port: usize) -> Result<(), Error> {
        // One offset serves until the Unix clock is set, so that logged times are the kernel's to the digit.
        let measured = UnixOffset::measure();
        if (measured.to_unix(0) - self.offset.to_unix(0)).abs() > 10 * MICROSECOND {
            self.offset = measured;
        }
        for lane in 0..self.lanes.len() {
            for _ in 0..most_per_port {
                let Some(arrival) = self.ports[lane].receive() else { break };
                self.last_activity = now();
                let entered = self.offset.to_monotonic(arrival.unix_ns).min(self.last_activity);
                self.admit(lane, arrival.frame, entered)?;
            }
        }
        Ok(())
    }

    fn admit(&mut self, lane: usize, frame: Vec<u8>, entered: Nanos) -> Result<(), Error> {
        let is_request = self.lanes[lane].direction == Direction::Request;
        let admission = self.lanes[lane].admit(frame, entered, self.phase, &mut self.middleboxes[lane / 2]);
        let transit = match &admission {
            Admission::Housekeeping(frame) => {
                // A host repeats neighbour discovery that goes unanswered. A pod's does not come this way.
                if matches!(self.exit, Exit::OtherPort) {
                    let _ = self.ports[lane ^ 1].send(frame);
                }
                return Ok(());
            }
            Admission::Held(transit) => transit,
            Admission::Dropped(transit, _) => transit,
        };
        // The pcap is the asker's view: requests as they enter, replies as they leave.
        if is_request && transit.is_recorded() {
            self.recorder.capture(&transit.frame, self.offset.to_unix(entered))?;
        }
        match admission {
            Admission::Dropped(transit, fate) => self.account(lane, &transit, fate, None),
            _ => Ok(()),
        }
    }

    /// Sends the frames that are due, earliest first.
    fn release(&mut self) -> Result<(), Error> {
        for _ in 0..SEND_BATCH {
            let waiting = self.lanes.iter().enumerate().filter_map(|(n, lane)| Some((lane.next_due()?, n)));
            // Read before sending: the far host's kernel may answer within the call.
            let left = now();
            let Some((_, lane)) = waiting.min().filter(|&(due, _)| due <= left) else { break };
            let (due, transit) = self.lanes[lane].pop().expect("the lane has a frame due");
            self.last_activity = left;
            let (direction, middlebox) = (self.lanes[lane].direction, &mut self.middleboxes[lane / 2]);
            if direction == Direction::Request || matches!(self.exit, Exit::Nowhere) {
                self.last_prompt = left;
            }
            if direction == Direction::Reply
                && let Some(block) = middlebox.inspect(direction, &transit.packet, &transit.frame, due)
            {
                self.account(lane, &transit, Fate::Blocked(block), None)?;
                continue;
            }
            let (sent, left) = match &self.exit {
                Exit::OtherPort => (self.ports[lane ^ 1].send(&transit.frame), left),
                Exit::Pod(sockets) => (sockets.send(&transit.frame), left),
                Exit::Nowhere => (Ok(()), due),
            };
            if sent.is_err() {
                self.refused_sends += u64::from(transit.counts_in(self.phase));
                self.account(lane, &transit, Fate::Lost, None)?;
                continue;
            }
            if transit.counts_in(self.phase) {
                self.lateness.record(left - due);
            }
            if direction == Direction::Reply && transit.is_recorded() {
                self.recorder.capture(&transit.frame, self.offset.to_unix(left))?;
            }
            self.account(lane, &transit, Fate::Delivered, Some(left))?;
        }
        Ok(())
    }

    fn account(
        &mut self,
        lane: usize,
        transit: &Transit,
        fate: Fate,
        left: Option<Nanos>,
    ) -> Result<(), Error> {
        let lane = &mut self.lanes[lane];
        self.strays += u64::from(fate == Fate::Stray);
        if transit.counts_in(self.phase) {
            lane.counters.add(transit, fate);
        }
        if !transit.is_recorded() {
            return Ok(());
        }
        let unix = |time| self.offset.to_unix(time);
        self.recorder.log(lane, transit, fate, unix(transit.entered), left.map(unix))
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.recorder.flush()
    }

    fn take_kernel_drops(&mut self) -> Result<u64, Error> {
        let mut drops = std::mem::take(&mut self.refused_sends);
        for port in &mut self.ports {
            drops += port.take_drops().context(&port.interface)?;
        }
        Ok(drops)
    }

    pub fn begin_phase(&mut self, loss: bool, record: bool) -> Result<(), Error> {
        // Whatever waits in a ring was sent in the phase that is ending.
        self.take_in(SLOTS)?;
        self.take_kernel_drops()?;
        self.phase = Phase { number: self.phase.number + 1, loss, record };
        self.lanes.iter_mut().for_each(|lane| lane.begin(self.phase));
        self.lateness = Lateness::default();
        self.flush()
    }

    pub fn finish(&mut self) -> Result<Stats, Error> {
        self.take_in(SLOTS)?;
        for lane in 0..self.lanes.len() {
            while let Some((_, transit)) = self.lanes[lane].pop() {
                self.account(lane, &transit, Fate::InFlight, None)?;
            }
        }
        self.flush()?;
        let links = self.lanes.chunks(2).map(|pair| {
            let (request, reply) = (pair[0].counters.clone(), pair[1].counters.clone());
            (pair[0].link.clone(), LinkCounters { request, reply })
        });
        Ok(Stats {
            links: links.collect(),
            lateness: self.lateness.summary(),
            kernel_drops: self.take_kernel_drops()?,
            strays: self.strays,
        })
    }
}
