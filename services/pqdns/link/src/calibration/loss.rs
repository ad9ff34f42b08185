//! The share of small packets that a path loses.

use std::net::Ipv4Addr;

use pqdns_timing::{MICROSECOND, MILLISECOND, Nanos, now};
use serde::Serialize;

use super::message::SMALL_BYTES;
use super::session::{Asked, Session};
use crate::Error;

/// Per direction. With twice 20 expected, a path that loses nothing is six standard deviations away.
const EXPECTED_LOSSES: f64 = 20.0;
const MIN_PINGS: i64 = 300;
const MIN_SPACING: Nanos = 200 * MICROSECOND;
const SENDING_TIME: Nanos = 1500 * MILLISECOND;
/// How long past a round trip the last answers may take.
const GRACE: Nanos = 500 * MILLISECOND;

/// Packets, in both directions together.
#[derive(Debug, Serialize)]
pub struct Loss {
    sent: u32,
    lost: u32,
}

pub fn measure_loss(peer: Ipv4Addr, asked: &Asked) -> Result<Loss, Error> {
    let mut session = Session::open(peer, asked)?;
    let spacing = MIN_SPACING.max(asked.time_to_send(SMALL_BYTES) * 9 / 8);
    let wanted = if asked.loss > 0.0 { (EXPECTED_LOSSES / asked.loss) as i64 } else { 0 };
    let pings = wanted.max(MIN_PINGS).min(SENDING_TIME / spacing).max(1) as u32;

    let mut next = now();
    for _ in 0..pings {
        session.listen_until(next)?;
        session.ping(SMALL_BYTES, true)?;
        // Making up for a long pause would overflow a queue, and that would be counted as loss.
        next = (next + spacing).max(now() - 4 * MILLISECOND);
    }
    // An unanswered ping was lost exactly once, whether or not a fence gets through. The fence only brings the
    // echo's final count of answers sent; without it, the count in the last answer heard stands in.
    session.fence(spacing.max(2 * MILLISECOND), asked.longest_round_trip() * 5 / 4 + GRACE)?;
    let answered = (0..pings).filter(|id| session.round_trips.contains_key(id)).count() as u32;
    Ok(Loss { sent: pings + session.counted_by_echo.clamp(answered, pings), lost: pings - answered })
}
