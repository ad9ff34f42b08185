//! Waits for a name server to have loaded its zone, or for any program to reply.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags};
use pqdns_timing::{Context, Error, MILLISECOND, Nanos, now, receive, wait_until};
use pqdns_wire::{Class, MAX_MESSAGE_BYTES, Message, Name, Question, Rcode, Rtype, parse_name, show_name};

use crate::outcome::rcode_name;
use crate::query;
use crate::udp::open_udp;

/// The pause between queries is an eighth of the time waited so far, within these bounds.
const SHORTEST_PAUSE: Nanos = 5 * MILLISECOND;
const LONGEST_PAUSE: Nanos = 250 * MILLISECOND;

pub enum Awaited {
    /// An answer for this zone's SOA, with authority.
    Zone(Name),
    /// Any reply to a query for `version.bind`, which a resolver need not look up.
    Reply,
    /// Any reply to a recursive query for the root's SOA.
    Resolution,
}

impl Awaited {
    fn query(&self, id: u16) -> (Question, Vec<u8>) {
        let question = match self {
            Self::Zone(zone) => Question::new(zone.clone(), Rtype::SOA),
            Self::Resolution => Question::new(Name::root(), Rtype::SOA),
            Self::Reply => {
                let name = parse_name("version.bind.").expect("it is a name");
                Question { name, rtype: Rtype::TXT, class: Class::CH }
            }
        };
        let mut query = Message::query(id, question.clone());
        query.header.set_rd(matches!(self, Self::Resolution));
        (question, query.encode(false).expect("one question fits a message"))
    }
}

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

/// Before each query, `obstacle` may say why the awaited reply will never come.
pub fn wait_for(
    server: SocketAddr,
    awaited: &Awaited,
    timeout_ms: u32,
    mut obstacle: impl FnMut() -> Option<String>,
) -> Result<(), Error> {
    let (socket, port) = open_udp(server).context("opening a socket")?;
    // Every attempt is the same query, so the reply to any of them will do, however long the path.
    let (id, (question, bytes)) = (port, awaited.query(port));
    let mut buffer = vec![0; MAX_MESSAGE_BYTES];
    let mut problem = String::from("no reply came");
    let began = now();
    let (deadline, mut next_query) = (began + Nanos::from(timeout_ms) * MILLISECOND, began);
    loop {
        let looked = now();
        while let Some(received) = receive(&socket, &mut buffer).context("receiving")? {
            let reply =
                query::parse_reply(&buffer[..received.length]).filter(|_| received.from == Some(server));
            let Some(reply) = reply.filter(|reply| reply.header.id() == id) else { continue };
            // A refusal may leave the question out.
            let Awaited::Zone(zone) = awaited else { return Ok(()) };
            if query::answers(&reply, id, &question) {
                let Some(objection) = objection(&reply, zone) else { return Ok(()) };
                problem = objection;
            }
        }
        if looked >= deadline {
            return Err(Error::Failed(match awaited {
                Awaited::Zone(zone) => {
                    format!("{server} did not serve {} within {timeout_ms} ms: {problem}", show_name(zone))
                }
                _ => format!("{server} sent no reply within {timeout_ms} ms"),
            }));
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

/// One query for the zone's SOA, to a program that is known to listen.
pub fn ask_over_tcp(server: SocketAddr, zone: &Name, timeout_ms: u32) -> Result<(), Error> {
    let exchange = || -> io::Result<Vec<u8>> {
        let (mut stream, (_, query)) = (TcpStream::connect(server)?, Awaited::Zone(zone.clone()).query(1));
        stream.set_read_timeout(Some(Duration::from_millis(timeout_ms.into())))?;
        stream.write_all(&[&(query.len() as u16).to_be_bytes()[..], &query].concat())?;
        let mut length = [0; 2];
        stream.read_exact(&mut length)?;
        let mut reply = vec![0; u16::from_be_bytes(length).into()];
        stream.read_exact(&mut reply).map(|()| reply)
    };
    let problem = match exchange() {
        Ok(reply) => query::parse_reply(&reply)
            .map_or_else(|| Some("the reply was no DNS message".into()), |reply| objection(&reply, zone)),
        Err(error) if error.kind() == ErrorKind::WouldBlock => {
            Some(format!("no reply within {timeout_ms} ms"))
        }
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Some("it closed the connection".into()),
        Err(error) => Some(error.to_string()),
    };
    problem.map_or(Ok(()), |problem| {
        Err(Error::Failed(format!("asking {server} over TCP for the SOA of {}: {problem}", show_name(zone))))
    })
}
