//! The name server's sidecar: UDP and TCP in front, one kept TCP connection to the name server behind.
//!
//! The UDP task and the TCP tasks share the `Server`, and borrow it only between awaits.

mod ladders;
mod signer;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use pqdns_datagrams::{BATCH, Inbox, send_all};
use pqdns_delivery::{
    Effect, Ladders, MAX_QUERY_BYTES, OnlineKeys, Operation, Outgoing, Server, ServerCounters,
};
use pqdns_metrics::{Exporter, Latency, Page};
use serde::Serialize;
use tokio::net::UdpSocket;
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;

use self::signer::{Signer, SignerCounters};
use crate::daemon;
use crate::transport::{self, FrontCounters, Mode, Note, Pipeline, tcp};

#[derive(Debug, Serialize)]
pub struct ServerStats {
    #[serde(flatten)]
    counters: ServerCounters,
    tcp_connections: u64,
    backend_reconnects: u64,
    send_errors: u64,
    operations: BTreeMap<&'static str, u64>,
    #[serde(flatten)]
    signer: Option<SignerCounters>,
}

struct Sidecar {
    server: RefCell<Server>,
    socket: UdpSocket,
    backend: Pipeline,
    signer: Option<Rc<Signer>>,
    ladders: Option<Rc<RefCell<Ladders>>>,
    backend_reconnects: Rc<Cell<u64>>,
    send_errors: Cell<u64>,
    fetch_latency: Rc<Latency>,
}

/// Serves until SIGTERM or SIGINT.
pub fn run_server_sidecar(
    server: Server,
    online_keys: Option<OnlineKeys>,
    ladders: Option<Ladders>,
    listen: SocketAddr,
    backend: SocketAddr,
    metrics: Option<Exporter>,
    ready: impl FnOnce() -> io::Result<()>,
) -> io::Result<ServerStats> {
    daemon::raise_file_limit()?;
    let (transport, certificate) = (server.transport, server.certificate);
    let start = || {
        let sidecar = Rc::new(Sidecar {
            server: RefCell::new(server),
            socket: daemon::listen_udp(listen)?,
            backend: Pipeline::new(tcp::client::plain(backend), Mode::Backend),
            signer: online_keys.map(Signer::start).transpose()?,
            ladders: ladders.map(|ladders| Rc::new(ladders.into())),
            backend_reconnects: Rc::default(),
            send_errors: Cell::default(),
            fetch_latency: Rc::default(),
        });
        let shared = sidecar.clone();
        let front = transport::listen(transport, listen, certificate, move |client, query| {
            Box::pin(shared.clone().answer_stream(client, query))
        })?;
        spawn_local(sidecar.clone().serve_datagrams());
        if let Some(exporter) = metrics {
            let (sidecar, front) = (sidecar.clone(), front.clone());
            exporter.keep_publishing(move || sidecar.metrics(&front));
        }
        Ok((sidecar, front))
    };
    let (sidecar, front) = daemon::serve(start, ready)?;
    let mut counters = sidecar.server.borrow().counters();
    counters.dropped += front.dropped.get();
    Ok(ServerStats {
        counters,
        tcp_connections: front.connections.get(),
        backend_reconnects: sidecar.backend_reconnects.get(),
        send_errors: sidecar.send_errors.get(),
        operations: Operation::totals(),
        signer: sidecar.signer.as_ref().map(|signer| signer.counters()),
    })
}

impl Sidecar {
    fn metrics(&self, front: &FrontCounters) -> Page {
        let counters = self.server.borrow().counters();
        let (reconnects, operations) = (self.backend_reconnects.get(), Vec::from_iter(Operation::totals()));
        let messages = [("udp", counters.datagrams), ("tcp", counters.tcp_queries)];
        Page::new("pqdns_server_sidecar")
            .counters("requests", "Datagrams, and queries over TCP", "protocol", &messages)
            .counter("tcp_connections", "Connections accepted", front.connections.get())
            .counter("dropped", "Messages given no reply", counters.dropped + front.dropped.get())
            .counter("refused", "Requests that the sidecar refused or sent to TCP", counters.refused)
            .counter("snapshots", "Answers kept for further requests", counters.snapshots)
            .gauge("peak_state_bytes", "The most held for unfinished exchanges", counters.peak_state_bytes)
            .counter("backend_failures", "Fetches that brought no answer", counters.backend_failures)
            .counter("backend_reconnects", "Connections to the server reopened", reconnects)
            .counter("send_errors", "Datagrams that the kernel refused", self.send_errors.get())
            .counters("operations", "Cryptographic operations for answers", "operation", &operations)
            .latency("fetch", "Time to fetch an answer from the name server", &self.fetch_latency)
    }

    fn fetch(&self, query: Bytes, done: impl FnOnce(Option<Bytes>) + 'static) {
        let (reconnects, mut done) = (self.backend_reconnects.clone(), Some(done));
        let (latency, started) = (self.fetch_latency.clone(), self.fetch_latency.start());
        self.backend.ask(query, move |note| match note {
            Note::Socket { reopened, .. } => reconnects.update(|count| count + u64::from(reopened)),
            Note::Proof(_) | Note::FellBack(_) | Note::Sent | Note::Progress | Note::Abandoned => {}
            Note::Done(answer) => {
                if let Some(done) = done.take() {
                    latency.stop(started.filter(|_| answer.is_ok()));
                    done(answer.ok());
                }
            }
        });
    }

    /// The name server's answer, with the ladders that the query needs, and signed afresh if this sidecar signs.
    fn answer(self: &Rc<Self>, query: Bytes, done: impl FnOnce(Option<Bytes>) + 'static) {
        let signer = self.signer.clone();
        let done = move |answer| match signer {
            Some(signer) => signer.sign(answer, done),
            None => done(answer),
        };
        let Some(ladders) = self.ladders.clone() else { return self.fetch(query, done) };
        let sidecar = self.clone();
        spawn_local(async move { done(sidecar.fetch_with_ladders(&ladders, query).await) });
    }

    async fn answer_stream(self: Rc<Self>, client: SocketAddr, bytes: Bytes) -> Option<Bytes> {
        let admitted = self.server.borrow_mut().on_stream_query(client, &bytes);
        let query = match admitted {
            Ok(query) => query,
            Err(refusal) => return refusal,
        };
        let (sender, answer) = oneshot::channel();
        self.answer(query.fetch.clone(), move |answer| drop(sender.send(answer)));
        let answer = answer.await.ok()?;
        Some(self.server.borrow_mut().on_stream_answer(query, answer))
    }

    async fn serve_datagrams(self: Rc<Self>) {
        // The state cap bounds the fetches, and so this queue.
        let (fetched, mut answers) = mpsc::unbounded_channel();
        // One byte more than is allowed shows that a datagram was too large.
        let mut inbox = Inbox::new(MAX_QUERY_BYTES + 1);
        let (mut arrived, mut replies) = (Vec::new(), Vec::new());
        let mut sweeps = tokio::time::interval(Duration::from_secs(1));
        loop {
            tokio::select! {
                biased;
                _ = answers.recv_many(&mut arrived, BATCH) => {
                    let (mut server, now) = (self.server.borrow_mut(), Instant::now());
                    replies.extend(arrived.drain(..).flat_map(|(key, answer)| server.on_answer(key, answer, now)));
                }
                received = inbox.receive(&self.socket) => {
                    let now = Instant::now();
                    for (bytes, client) in received.into_iter().flatten() {
                        let effect = self.server.borrow_mut().on_datagram(client, bytes, now);
                        match effect {
                            Some(Effect::Send(client, own)) => replies.extend(own.into_iter().map(|reply| (client, reply))),
                            Some(Effect::Fetch(key, query)) => {
                                let fetched = fetched.clone();
                                self.answer(query, move |answer| drop(fetched.send((key, answer))));
                            }
                            None => {}
                        }
                    }
                }
                _ = sweeps.tick() => self.server.borrow_mut().expire(Instant::now()),
            }
            self.send(replies.drain(..)).await;
        }
    }

    async fn send(self: &Rc<Self>, replies: impl Iterator<Item = (SocketAddr, Outgoing)>) {
        let mut due = Vec::new();
        for (client, Outgoing { bytes, delay }) in replies {
            if delay.is_zero() {
                due.push((client, bytes));
                continue;
            }
            let sidecar = self.clone();
            spawn_local(async move {
                tokio::time::sleep(delay).await;
                sidecar.send_now(&[(client, bytes)]).await;
            });
        }
        self.send_now(&due).await;
    }

    async fn send_now(&self, datagrams: &[(SocketAddr, Bytes)]) {
        let refused = send_all(&self.socket, datagrams).await;
        self.send_errors.update(|count| count + refused);
    }
}
