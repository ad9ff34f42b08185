//! What carries whole messages between the sidecars: a module and a row of [`find`] each.

mod fast_open;
mod handshake;
pub(crate) mod limits;
mod quic;
pub(crate) mod tcp;
mod tls;

use std::cell::Cell;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::rc::Rc;

use bytes::Bytes;
use pqdns_delivery::{Cryptography, TransportId};
use serde::Serialize;
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;

pub(crate) fn find(id: TransportId) -> &'static dyn Transport {
    match id {
        TransportId::Tcp => &tcp::Tcp,
        TransportId::TcpFastOpen => &fast_open::FastOpen,
        TransportId::Tls => &tls::Tls,
        TransportId::Quic => &quic::Quic,
    }
}

pub(crate) trait Transport {
    /// What its packets are, for the exchange log.
    fn protocol(&self) -> Protocol;
    /// `server` is where it takes plain DNS.
    fn connector(&self, server: SocketAddr, key_exchange: Cryptography) -> io::Result<Rc<dyn Connector>>;
    /// Binds, and spawns the tasks that serve. They serve plain TCP too, to which any delivery may fall back.
    fn listen(&self, address: SocketAddr, certificate: Cryptography, handler: Rc<Handler>) -> io::Result<()>;
}

/// Opens connections to one server, and keeps what each leaves for the next: cookies, tickets and tokens.
pub(crate) trait Connector {
    /// Spawns the task that owns a connection. It ends once `calls` is closed and each has had its last note.
    fn connect(self: Rc<Self>, mode: Mode, calls: Calls);
}

/// How the server knows that an address is not forged, where TCP's handshake does not tell it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Proof {
    /// By the first packet that follows one of its own.
    Handshake,
    Earlier,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    Udp,
    Tcp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// The connection is not opened again.
    Once,
    /// With `nagle`, a query waits until those before it are acknowledged.
    Kept { nagle: bool },
    /// As `Kept`, and acknowledges at once: a server that leaves Nagle's algorithm on would otherwise hold a
    /// pipelined answer back for 40 ms.
    Backend,
}

pub(crate) enum Note {
    /// The call is on the connection from this local port. `reopened` if the call is why it was opened again.
    Socket {
        port: u16,
        reopened: bool,
    },
    Proof(Proof),
    /// The transport did not do what it is for, for this reason.
    FellBack(&'static str),
    Sent,
    /// Some of its answer has come.
    Progress,
    /// The last note. The answer has the query's ID.
    Done(Result<Bytes, String>),
    /// The last note, in place of that: the connection was abandoned.
    Abandoned,
}

pub(crate) struct Call {
    query: Bytes,
    notify: Box<dyn FnMut(Note)>,
    since: Instant,
}

pub(crate) struct Calls {
    queue: mpsc::UnboundedReceiver<Call>,
    abandoned: Rc<Notify>,
}

/// Queries to one server, on one connection.
#[derive(Clone)]
pub(crate) struct Pipeline {
    calls: mpsc::UnboundedSender<Call>,
    abandoned: Rc<Notify>,
    is_abandoned: Rc<Cell<bool>>,
}

impl Pipeline {
    /// Connects when the first query comes.
    pub fn new(connector: Rc<dyn Connector>, mode: Mode) -> Self {
        let ((calls, queue), abandoned) = (mpsc::unbounded_channel(), Rc::new(Notify::new()));
        connector.connect(mode, Calls { queue, abandoned: abandoned.clone() });
        Self { calls, abandoned, is_abandoned: Rc::default() }
    }

    /// Closes the connection for good, whatever still waits on it.
    pub fn abandon(&self) {
        self.is_abandoned.set(true);
        self.abandoned.notify_one();
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.get()
    }

    /// `query` is a DNS message: at least a header, at most 65,535 bytes.
    pub fn ask(&self, query: Bytes, notify: impl FnMut(Note) + 'static) {
        if let Err(mut unsent) =
            self.calls.send(Call { query, notify: Box::new(notify), since: Instant::now() })
        {
            (unsent.0.notify)(Note::Done(Err("the sidecar is stopping".into())));
        }
    }
}

#[derive(Default)]
pub(crate) struct FrontCounters {
    pub connections: Cell<u64>,
    /// Connections over the limit, and queries over the size limit.
    pub dropped: Cell<u64>,
}

/// With `None`, the client's connection is closed.
type Answer = Pin<Box<dyn Future<Output = Option<Bytes>>>>;

/// What a transport's listener hands each query to.
pub(crate) struct Handler {
    answer: Box<dyn Fn(SocketAddr, Bytes) -> Answer>,
    counters: Rc<FrontCounters>,
}

pub(crate) fn listen(
    id: TransportId,
    address: SocketAddr,
    certificate: Cryptography,
    answer: impl Fn(SocketAddr, Bytes) -> Answer + 'static,
) -> io::Result<Rc<FrontCounters>> {
    let handler = Rc::new(Handler { answer: Box::new(answer), counters: Rc::default() });
    find(id).listen(address, certificate, handler.clone()).map(|()| handler.counters.clone())
}
