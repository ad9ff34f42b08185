//! When a resolver asks again, with what EDNS size, and which of a zone's servers it asks: a module for each resolver.
//!
//! Where both resolvers would ask a few times more over UDP and then fail, an exchange falls back to TCP.
//! BIND answers SERVFAIL when TCP times out, or when TC follows two timeouts; an exchange goes on asking.
//! All attempts at one server leave from one port. A query that is alone on its connection keeps it while
//! its answer is still arriving, so that slow links work.

mod bind;
mod unbound;

use std::collections::HashMap;
use std::fmt::Debug;
use std::str::FromStr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use rand::seq::IteratorRandom;

use super::Peer;
use crate::{SettingError, Settings};

/// Unbound waits up to 120 s and BIND up to 9 s, but a client has given up by now.
const MAX_WAIT: Duration = Duration::from_secs(4);
/// Zones of one server. It is the size of Unbound's whole cache. Beyond it, learning starts afresh.
const MAX_REMEMBERED: usize = 10_000;

/// Whose rules to follow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Timers {
    #[default]
    Unbound,
    Bind,
}

impl FromStr for Timers {
    type Err = SettingError;

    fn from_str(id: &str) -> Result<Self, SettingError> {
        match id {
            "unbound" => Ok(Self::Unbound),
            "bind" => Ok(Self::Bind),
            _ => Err(SettingError(format!("'{id}' names no timers; use unbound or bind"))),
        }
    }
}

/// What a resolver remembers of a server. `timeouts` counts those of one request to it.
pub(crate) trait Timer: Debug {
    fn wait(&self, timeouts: u32) -> Duration;
    /// For an answer over TCP, the handshake included.
    fn stream_wait(&self) -> Duration;
    /// The most to offer, if that is limited.
    fn edns_size(&self, timeouts: u32, over_ipv6: bool) -> Option<u16>;
    /// What servers are compared by.
    fn cost(&self) -> Duration;
    fn measured(&mut self, round_trip: Duration);
    /// `timeouts` includes this one.
    fn timed_out(&mut self, timeouts: u32, waited: Duration);
    /// A connection failed or took too long.
    fn stream_failed(&mut self, after_datagrams: bool);
    fn received(&mut self, _datagram_bytes: usize) {}
    /// Another server was chosen.
    fn passed_over(&mut self, _now: Instant) {}
}

/// The timers of one server, each with the time at which it is forgotten.
#[derive(Debug, Default)]
pub(crate) struct Memory(HashMap<Bytes, (Instant, Box<dyn Timer>)>);

impl Memory {
    pub fn of(&mut self, timers: Timers, zone: &Bytes, now: Instant) -> &mut dyn Timer {
        let key = if timers == Timers::Unbound { zone.clone() } else { Bytes::new() };
        let fresh = || -> (Instant, Box<dyn Timer>) {
            match timers {
                Timers::Unbound => (now + unbound::LIFE, Box::new(unbound::Rtt::default())),
                Timers::Bind => (now + bind::LIFE, Box::new(bind::Srtt::default())),
            }
        };
        if self.0.len() >= MAX_REMEMBERED && !self.0.contains_key(&key) {
            self.0.clear();
        }
        let entry = self.0.entry(key).or_insert_with(fresh);
        if entry.0 <= now {
            *entry = fresh();
        }
        entry.1.as_mut()
    }
}

impl Settings {
    pub(crate) fn wait(&self, timer: &dyn Timer, timeouts: u32) -> Duration {
        self.retransmit_timer.unwrap_or_else(|| timer.wait(timeouts).min(MAX_WAIT))
    }

    /// Whether a server is chosen anew after so many timeouts.
    pub(crate) fn turn_ends(&self, timeouts: u32) -> bool {
        !self.is_like_unbound() || timeouts.is_multiple_of(unbound::SENDS_PER_TURN)
    }

    pub(crate) fn is_like_unbound(&self) -> bool {
        self.timers == Timers::Unbound && self.retransmit_timer.is_none()
    }

    /// Which of a zone's servers to ask. Each comes with how often this question has timed out at it.
    pub fn choose_server(
        &self,
        servers: &mut [(&mut Peer, u32)],
        zone: &Bytes,
        now: Instant,
    ) -> Option<usize> {
        let mut timers = Vec::from_iter(
            servers.iter_mut().map(|(peer, timeouts)| (peer.timers.of(self.timers, zone, now), *timeouts)),
        );
        let open = timers.iter().enumerate().filter(|(_, (_, timeouts))| *timeouts <= self.retries);
        let chosen = if self.is_like_unbound() {
            let least = open.clone().map(|(_, (timer, _))| timer.cost()).min()?;
            open.filter(|(_, (timer, _))| timer.cost() <= least + unbound::BAND).choose(&mut rand::rng())?.0
        } else {
            // BIND asks each in turn, the quickest first.
            open.min_by_key(|(_, (timer, timeouts))| (*timeouts, timer.cost()))?.0
        };
        for (_, (timer, _)) in timers.iter_mut().enumerate().filter(|(place, _)| *place != chosen) {
            timer.passed_over(now);
        }
        Some(chosen)
    }
}
