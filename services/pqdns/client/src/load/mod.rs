//! Loads a name server with queries as resolvers ask them, and counts what becomes of them.
//!
//! It keeps no record of single queries and measures no latency, so that it costs about as little as a server does.

mod connections;
mod flight;
mod request;
mod tally;

use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use pqdns_timing::{Error, MICROSECOND, Nanos, Usage, now, request_prompt_wakeups};

use self::flight::Flight;
use self::request::Request;
pub use self::tally::Tally;
use crate::schedule::Schedule;
use crate::workload::Workload;

/// It looks for replies this often, and never sleeps on a socket: the server would pay for waking it.
const ROUND: Nanos = 100 * MICROSECOND;
/// Queries sent in a row before replies are read.
const BATCH: usize = 64;

#[derive(Clone, Copy)]
pub enum Offer {
    /// Evenly spaced, without waiting for answers.
    Rate { per_second: f64, queries: usize },
    /// As fast as they are answered, with so many outstanding, and so many of those over TCP.
    Window { queries: usize, over_tcp: usize, lasting: Nanos },
}

#[derive(Clone, Copy)]
pub struct Load {
    pub server: SocketAddr,
    pub offer: Offer,
    /// For UDP and TCP together. No query is sent again.
    pub timeout: Nanos,
    /// How long a connection stays open after its answer.
    pub hold: Nanos,
    /// The most that the server is set to send over UDP.
    pub max_udp_size: u16,
}

/// Goes round the workload's lines, each asked as its options say. Their counts are not used.
pub fn load(load: Load, workload: &Workload) -> Result<Tally, Error> {
    let requests: Vec<_> =
        workload.counted().map(|(question, (_, options))| Request::new(question, options)).collect();
    let mut flight = Flight::open(load, &requests)?;
    request_prompt_wakeups();
    let (usage, started) = (Usage::read(), now());
    match load.offer {
        Offer::Rate { per_second, queries } => {
            at_rate(&mut flight, Schedule::new(started, per_second), queries)?;
        }
        Offer::Window { queries, lasting, .. } => in_window(&mut flight, queries, started + lasting)?,
    }
    flight.tally.end_sending(now() - started, Usage::read().since(usage));
    while !flight.is_over() {
        sleep_until(now() + ROUND);
        flight.collect()?;
    }
    flight.finish()
}

fn at_rate(flight: &mut Flight, mut schedule: Schedule, queries: usize) -> Result<(), Error> {
    let mut collected = now();
    loop {
        let began = now();
        let left = queries - flight.tally.queries;
        flight.send(std::iter::from_fn(|| schedule.take(began)).take(BATCH.min(left)).count())?;
        if flight.tally.queries == queries {
            flight.tally.slipped_us = Some(schedule.slipped() / MICROSECOND);
            return Ok(());
        }
        if began >= collected + ROUND {
            flight.collect()?;
            collected = began;
        }
        sleep_until(if flight.is_over() { schedule.next() } else { schedule.next().min(now() + ROUND) });
    }
}

fn in_window(flight: &mut Flight, window: usize, end: Nanos) -> Result<(), Error> {
    while now() < end {
        let began = now();
        flight.collect()?;
        let room = window - flight.outstanding();
        flight.send(room.min(BATCH))?;
        if room <= BATCH {
            sleep_until(began + ROUND);
        }
    }
    Ok(())
}

fn sleep_until(time: Nanos) {
    if let Ok(nanos @ 1..) = u64::try_from(time - now()) {
        thread::sleep(Duration::from_nanos(nanos));
    }
}
