//! What a shallow queue does to a train that is sent faster than the link's rate.
//!
//! It gives only a lower bound for a queue of over 1,400 packets or one second's worth, or on a link that is
//! as fast as the probe can send.

use pqdns_timing::{Context, Error, MICROSECOND, MILLISECOND, Nanos, SECOND, now};
use serde::Serialize;

use super::rate::{MAX_TRAIN_BYTES, MAX_TRAIN_PACKETS, MIN_PACKET_BYTES};
use super::session::{ETHERNET_HEADER_BYTES, Session, send_train};
use crate::PROBE_QUEUE_MARK;

const TRAINS: u8 = 3;
/// Packets shrink until a train takes this long on the wire, and then the train does until it takes `SECOND`.
const TRAIN_TIME: Nanos = 100 * MILLISECOND;

/// Of one train towards the peer.
#[derive(Debug, Serialize)]
pub struct Overflow {
    sent: usize,
    received: usize,
    /// How many came before the first that did not.
    before_drop: usize,
    frame_bytes: usize,
    /// The link made room for more meanwhile.
    sending_us: i64,
}

/// The train that left fastest, since it tells most.
pub fn measure(session: &mut Session, queue: usize, mtu: usize) -> Result<Overflow, Error> {
    let (asked, peer) = (session.asked, session.peer);
    let affordable = (SECOND / asked.time_to_send(MIN_PACKET_BYTES).max(1)) as usize;
    let sent = (2 * queue + 8).min(MAX_TRAIN_PACKETS).min(affordable).max(2);
    let in_time = (TRAIN_TIME / asked.time_to_send(mtu).max(1)) as usize * mtu;
    let bytes = (in_time.min(MAX_TRAIN_BYTES) / sent).max(MIN_PACKET_BYTES).min(mtu);
    let mut trains = Vec::new();
    for number in 0..TRAINS {
        let (train, began) = (u16::from_be_bytes([PROBE_QUEUE_MARK[1], number]), now());
        send_train(&session.socket, peer, train, sent as u16, asked.as_ipv4(bytes))
            .context(format_args!("sending to {peer}"))?;
        let sending_us = (now() - began) / MICROSECOND + 1;
        session.settle(sent as Nanos * asked.time_to_send(bytes))?;
        let seen = session.seen_out.iter().filter(|seen| seen.train == train);
        let mut came: Vec<_> = seen.map(|seen| usize::from(seen.index)).collect();
        came.sort_unstable();
        trains.push(Overflow {
            sent,
            received: came.len(),
            before_drop: came.iter().enumerate().take_while(|&(place, &index)| place == index).count(),
            frame_bytes: bytes + ETHERNET_HEADER_BYTES,
            sending_us,
        });
    }
    Ok(trains.into_iter().min_by_key(|train| train.sending_us).expect("a train was sent"))
}
