//! Waits for a name server to have loaded its zone.

use std::net::SocketAddr;
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags};
use pqdns_timing::{Context, Error, MILLISECOND, Nanos, now, receive, wait_until};
use pqdns_wire::{MAX_MESSAGE_BYTES, Message, Name, Question, Rcode, Rtype, show_name};

use crate::outcome::rcode_name;
use crate::query;
use crate::stub::open_udp;

/// The pause between queries is an eighth of the time waited so far, within these bounds.
const SHORTEST_PAUSE: Nanos = 5 * MILLISECOND;
const LONGEST_PAUSE: Nanos = 250 * MILLISECOND;

/// Why the reply does not show that the zone is served, if it does not.
fn objection(reply: &Message, zone: &Name) -> Option<String> {
    let has_soa = reply.answer.iter().any(|record| record.rtype == Rtype::SOA && record.owner == *zone);
    match reply.header.rcode() {
        Rcode::NOERROR if !reply.header.aa() => Some("the last reply was not authoritative".into()),
        Rcode::NOERROR if has_soa || reply.header.tc() => None,
        Rcode::NOERROR => Some("the last reply had no SOA record for the zone".into()),
        rcode => Some(format!("the last reply was {}", rcode_name(rcode.to_int().into()))),
    }
}

/// Returns once the server answers for the zone's SOA with authority. Before each query, `obstacle` may say why it
/// never will.
pub fn wait_for_zone(
    server: SocketAddr,
    zone: &Name,
    timeout_ms: u32,
    mut obstacle: impl FnMut() -> Option<String>,
) -> Result<(), Error> {
    let (socket, port) = open_udp(server).context("opening a socket")?;
    // Every attempt is the same query, so the reply to any of them will do, however long the path.
    let (id, question) = (port, Question::new(zone.clone(), Rtype::SOA));
    let bytes = Message::query(id, question.clone()).encode(false).expect("one question fits a message");
    let mut buffer = vec![0; MAX_MESSAGE_BYTES];
    let mut problem = String::from("no reply came");
    let began = now();
    let (deadline, mut next_query) = (began + Nanos::from(timeout_ms) * MILLISECOND, began);
    loop {
        let looked = now();
        while let Some(received) = receive(&socket, &mut buffer).context("receiving")? {
            let reply =
                query::parse_reply(&buffer[..received.length]).filter(|_| received.from == Some(server));
            if let Some(reply) = reply.filter(|reply| query::answers(reply, id, &question)) {
                let Some(objection) = objection(&reply, zone) else { return Ok(()) };
                problem = objection;
            }
        }
        if looked >= deadline {
            let zone = show_name(zone);
            return Err(Error::Failed(format!(
                "{server} did not serve {zone} within {timeout_ms} ms: {problem}"
            )));
        }
        if looked >= next_query {
            if let Some(cause) = obstacle() {
                return Err(Error::Failed(cause));
            }
            if let Err(error) = socket.send_to(&bytes, server) {
                problem = error.to_string();
            }
            next_query = looked + ((looked - began) / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        }
        let mut fds = [PollFd::new(socket.as_fd(), PollFlags::POLLIN)];
        wait_until(&mut fds, Some(next_query.min(deadline))).context("waiting for a reply")?;
    }
}
