//! The largest IP packet that passes both ways with DF set.

use pqdns_timing::Error;

use super::message::MAX_PACKET_BYTES;
use super::session::Session;

/// Each round of the search cuts the range into this many parts.
const PARTS: usize = 8;

/// Needs a session whose small pings are answered.
pub fn measure(session: &mut Session) -> Result<usize, Error> {
    let asked = usize::from(session.asked.mtu);
    let (mut passes, mut fails) = (session.asked.small_bytes(), MAX_PACKET_BYTES + 1);
    let mut sizes = vec![asked, asked + 1];
    loop {
        sizes.retain(|&size| passes < size && size <= MAX_PACKET_BYTES);
        let ids = sizes.iter().map(|&size| session.ping(size, false)).collect::<Result<Vec<_>, _>>()?;
        session.settle(sizes.iter().map(|&size| 2 * session.asked.time_to_send(size)).sum())?;

        let answered = |&(_, id): &(usize, u32)| session.round_trips.contains_key(&id);
        let (passed, failed): (Vec<_>, Vec<_>) = sizes.iter().copied().zip(ids).partition(answered);
        passes = passed.iter().map(|&(size, _)| size).fold(passes, usize::max);
        let known_to_fail = failed.iter().map(|&(size, _)| size).chain([fails]);
        fails = known_to_fail.filter(|&size| size > passes).min().unwrap_or(MAX_PACKET_BYTES + 1);
        if fails == passes + 1 {
            return Ok(passes);
        }
        // The upper bound is tried again, in case its ping was dropped for another reason than size.
        sizes = (1..=PARTS).map(|part| passes + ((fails - passes) * part).div_ceil(PARTS)).collect();
        sizes.dedup();
    }
}
