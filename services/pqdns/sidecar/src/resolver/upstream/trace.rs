//! One exchange's sockets, and its line in the log.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_channel::ZoneFacts;
use pqdns_delivery::Exchange;
use pqdns_timing::{UnixOffset, now};
use pqdns_wire::{Message, Name, show_name};
use tokio::net::UdpSocket;
use tokio::sync::mpsc;

use super::Upstream;
use crate::resolver::Route;
use crate::resolver::exchange_log::{Direction, Entry, Event, Flow};
use crate::resolver::ports::Outstanding;
use crate::transport::{Note, Pipeline, Protocol};

/// Dropped datagrams that one exchange lists. All are counted.
const MAX_LISTED_DROPS: u64 = 256;

/// An exchange's socket and log entry. It logs itself when dropped, so also when the sidecar stops.
pub(super) struct Trace<'a> {
    upstream: &'a Upstream,
    pub entry: Entry,
    /// Its times are compared with the kernel's stamps on packets, a few microseconds apart.
    offset: UnixOffset,
    socket: Option<(UdpSocket, u16)>,
    /// Whether its socket stays open for late replies.
    pub lingers: bool,
    dropped: u64,
}

impl<'a> Trace<'a> {
    pub fn begin(
        upstream: &'a Upstream,
        cause: String,
        route: Option<Route>,
        query: Option<&Message>,
        zone: &ZoneFacts,
    ) -> Self {
        upstream.running.update(|count| count + 1);
        let question = query.and_then(|query| query.question.as_ref());
        let offset = UnixOffset::measure();
        let entry = Entry {
            cause,
            host: route.map(|route| route.host),
            zone: Name::from_octets(zone.name.clone()).ok().map(|name| show_name(&name)),
            name: question.map(|question| show_name(&question.name)),
            rtype: question.map(|question| question.rtype.to_string()),
            delivery: route.map(|route| route.delivery.id),
            started_ns: offset.to_unix(now()) as u64,
            failure: Some("the sidecar stopped first".into()),
            ..Entry::default()
        };
        let second = upstream.settings.second_delivery;
        let lingers = route.is_none_or(|route| !route.delivery.carrier(second).sends_extra_responses);
        Self { upstream, entry, offset, socket: None, lingers, dropped: 0 }
    }

    pub fn now_ns(&self) -> u64 {
        self.offset.to_unix(now()) as u64
    }

    pub fn socket(&mut self, host: SocketAddr) -> Result<&UdpSocket, String> {
        let (socket, _) = match &mut self.socket {
            Some(open) => open,
            none => {
                let opened = self.upstream.ports.borrow_mut().open(host, Instant::now());
                let (socket, port) = opened.map_err(|cause| format!("no UDP socket to {host}: {cause}"))?;
                self.entry.flows.push(Flow { protocol: Protocol::Udp, port });
                none.insert((socket, port))
            }
        };
        Ok(socket)
    }

    pub fn release_socket(&mut self) {
        if let Some((socket, port)) = self.socket.take() {
            let outstanding =
                if self.lingers { Outstanding::of(&self.entry) } else { Outstanding::ExtraResponses };
            self.upstream.ports.borrow_mut().release(socket, port, outstanding, Instant::now());
        }
    }

    /// Lets an exchange that has ended see its spare replies. They are in no log.
    pub fn pass_on_spares(&mut self, mut exchange: Exchange, wait: Duration) {
        let ports = self.upstream.ports.clone();
        let Some((socket, port)) = self.socket.take_if(|_| ports.borrow_mut().lend()) else { return };
        tokio::task::spawn_local(async move {
            let mut buffer = vec![0; exchange.largest_reply()];
            let reading = async {
                while socket.recv(&mut buffer).await.is_ok_and(|length| exchange.on_spare(&buffer[..length]))
                {
                }
            };
            // Whatever has not come by then is lost.
            let _ = tokio::time::timeout(wait, reading).await;
            ports.borrow_mut().take_back(socket, port, Instant::now());
        });
    }

    pub fn event(
        &mut self,
        at_ns: u64,
        direction: Direction,
        protocol: Protocol,
        bytes: usize,
        label: String,
    ) {
        self.entry.events.push(Event { at_ns, direction, protocol, bytes, label });
    }

    pub fn received(&mut self, at_ns: u64, bytes: usize, label: Option<String>) {
        self.dropped += u64::from(label.is_none());
        if let Some(label) = label.or_else(|| (self.dropped <= MAX_LISTED_DROPS).then(|| "dropped".into())) {
            self.event(at_ns, Direction::Received, Protocol::Udp, bytes, label);
        }
    }

    /// None if the connection was abandoned: by this query, after `wait` without any of its answer, or by another.
    pub async fn stream(
        &mut self,
        pipeline: &Pipeline,
        protocol: Protocol,
        query: Bytes,
        wait: Option<Duration>,
    ) -> Option<Result<Bytes, String>> {
        let (sender, mut notes) = mpsc::unbounded_channel();
        let query_bytes = query.len();
        pipeline.ask(query, move |note| drop(sender.send((now(), note))));
        let mut progress_at = Instant::now();
        loop {
            let next = match wait {
                Some(wait) => tokio::time::timeout_at((progress_at + wait).into(), notes.recv()).await,
                None => Ok(notes.recv().await),
            };
            let Ok(next) = next else {
                pipeline.abandon();
                return None;
            };
            let Some((at, note)) = next else { return Some(Err("the sidecar is stopping".into())) };
            let at_ns = self.offset.to_unix(at) as u64;
            match note {
                Note::Socket { port, reopened } => {
                    self.entry.flows.push(Flow { protocol, port });
                    self.entry.reconnects += u64::from(reopened);
                }
                Note::Proof(proof) => drop(self.entry.proof.get_or_insert(proof)),
                Note::FellBack(reason) => self.entry.fallback = Some(reason.into()),
                Note::Sent => self.event(at_ns, Direction::Sent, protocol, query_bytes, "query".into()),
                Note::Progress => progress_at = Instant::now(),
                Note::Abandoned => return None,
                Note::Done(answer) => {
                    if let Ok(bytes) = answer.as_ref().map(Bytes::len) {
                        self.event(at_ns, Direction::Received, protocol, bytes, "reply to query".into());
                    }
                    return Some(answer);
                }
            }
        }
    }
}

impl Drop for Trace<'_> {
    fn drop(&mut self) {
        self.entry.finished_ns = self.now_ns();
        self.release_socket();
        let (upstream, entry) = (self.upstream, std::mem::take(&mut self.entry));
        upstream.running.update(|count| count - 1);
        if upstream.running.get() == 0 {
            upstream.idle.notify_one();
        }
        let mut stats = upstream.stats.borrow_mut();
        stats.exchanges += 1;
        stats.failures += u64::from(entry.failure.is_some());
        stats.fallbacks += u64::from(entry.fallback.is_some());
        stats.retransmissions += entry.retransmissions;
        stats.reconnects += entry.reconnects;
        stats.dropped += self.dropped;
        if let Some(meter) = upstream.meter.borrow_mut().as_mut() {
            meter.count(&entry);
        }
        upstream.log.add(entry);
    }
}
