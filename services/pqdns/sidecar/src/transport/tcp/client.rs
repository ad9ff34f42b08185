//! Queries over one TCP connection, pipelined (RFC 7766, 6.2.1.1).
//!
//! A task owns the connection. It closes it, normally, once the last handle is gone and every call has ended.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use bytes::{Buf, BufMut, BytesMut};
use pqdns_wire::HEADER_BYTES;
use socket2::{Domain, SockRef, Socket, Type};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};

use crate::transport::limits::{CALL_TIMEOUT, MAX_FRUITLESS, SILENCE, timed_out};
use crate::transport::{Call, Calls, Connector, Mode, Note, fast_open};

const CHECK_EVERY: Duration = Duration::from_secs(1);
const MAX_CALLS: usize = 8192;

/// What a transport does to a TCP connection before it carries queries.
pub(crate) trait Dialer: 'static {
    type Stream: AsyncRead + AsyncWrite + Unpin;

    /// Returns whether the first write is meant to travel in the SYN.
    fn begin(&self, socket: &Socket, server: SocketAddr) -> io::Result<bool> {
        connect(socket, server).map(|()| false)
    }
    async fn finish(&self, stream: TcpStream) -> io::Result<Self::Stream>;
    fn socket(stream: &Self::Stream) -> &TcpStream;
}

struct Plain;

impl Dialer for Plain {
    type Stream = TcpStream;

    async fn finish(&self, stream: TcpStream) -> io::Result<TcpStream> {
        Ok(stream)
    }

    fn socket(stream: &TcpStream) -> &TcpStream {
        stream
    }
}

struct Target<D> {
    server: SocketAddr,
    dialer: D,
}

pub(crate) fn connector(server: SocketAddr, dialer: impl Dialer) -> Rc<dyn Connector> {
    Rc::new(Target { server, dialer })
}

pub(crate) fn plain(server: SocketAddr) -> Rc<dyn Connector> {
    connector(server, Plain)
}

impl<D: Dialer> Connector for Target<D> {
    fn connect(self: Rc<Self>, mode: Mode, calls: Calls) {
        tokio::task::spawn_local(run(self, mode, calls));
    }
}

async fn run(target: Rc<Target<impl Dialer>>, mode: Mode, Calls { queue, abandoned }: Calls) {
    let mut owner = Owner { target, mode, calls: queue, pending: BTreeMap::new(), serial: 0, fruitless: 0 };
    tokio::select! {
        biased;
        () = abandoned.notified() => {}
        () = owner.run() => return,
    }
    let unsent = std::iter::from_fn(|| owner.calls.try_recv().ok());
    for mut call in owner.pending.into_values().chain(unsent) {
        (call.notify)(Note::Abandoned);
    }
}

struct Owner<D> {
    target: Rc<Target<D>>,
    mode: Mode,
    calls: mpsc::UnboundedReceiver<Call>,
    /// Oldest first.
    pending: BTreeMap<u64, Call>,
    serial: u64,
    fruitless: u32,
}

struct Opened<S> {
    stream: S,
    port: u16,
    has_early_data: bool,
}

/// What belongs to one connection.
#[derive(Default)]
struct Wire {
    /// The serial number of the call behind each ID in use.
    ids: HashMap<u16, u64>,
    next_id: u16,
    output: BytesMut,
    /// Some of it, or of what TLS has taken of it, has not reached the kernel.
    is_unsent: bool,
    input: BytesMut,
}

impl Wire {
    fn send(&mut self, serial: u64, call: &mut Call) {
        // A counter, not the client's ID: two clients may have chosen the same.
        while self.ids.contains_key(&self.next_id) {
            self.next_id = self.next_id.wrapping_add(1);
        }
        self.ids.insert(self.next_id, serial);
        self.output.put_u16(call.query.len() as u16);
        self.output.put_u16(self.next_id);
        self.output.put_slice(&call.query[2..]);
        self.is_unsent = true;
        self.next_id = self.next_id.wrapping_add(1);
        (call.notify)(Note::Sent);
    }

    fn next_message(&mut self) -> Option<Vec<u8>> {
        let (length, rest) = self.input.split_first_chunk()?;
        let message = rest.get(..u16::from_be_bytes(*length).into())?.to_vec();
        self.input.advance(2 + message.len());
        Some(message)
    }
}

impl<D: Dialer> Owner<D> {
    async fn run(&mut self) {
        let mut reopened = false;
        loop {
            if self.pending.is_empty() {
                let Some(call) = self.calls.recv().await else { return };
                self.admit(call);
            }
            self.fruitless += 1;
            let cause = match self.connect(reopened).await {
                Ok(opened) => match self.converse(opened).await {
                    Ok(()) => return,
                    Err(cause) => cause,
                },
                Err(cause) => {
                    self.fruitless = MAX_FRUITLESS;
                    while let Ok(call) = self.calls.try_recv() {
                        self.admit(call);
                    }
                    cause
                }
            };
            reopened = true;
            let gives_up = self.mode == Mode::Once || self.fruitless >= MAX_FRUITLESS;
            self.pending.retain(|_, call| {
                let fails = gives_up || call.since.elapsed() >= CALL_TIMEOUT;
                if fails {
                    (call.notify)(Note::Done(Err(cause.to_string())));
                }
                !fails
            });
            if self.pending.is_empty() {
                self.fruitless = 0;
            }
        }
    }

    fn admit(&mut self, mut call: Call) -> Option<(u64, &mut Call)> {
        if self.pending.len() >= MAX_CALLS {
            (call.notify)(Note::Done(Err(format!("{MAX_CALLS} queries already wait on the connection"))));
            return None;
        }
        self.serial += 1;
        Some((self.serial, self.pending.entry(self.serial).or_insert(call)))
    }

    async fn connect(&mut self, reopened: bool) -> io::Result<Opened<D::Stream>> {
        let target = self.target.clone();
        let Opened { stream, port, has_early_data } = begin(target.server, &target.dialer)?;
        if self.mode == (Mode::Kept { nagle: true }) {
            stream.set_nodelay(false)?;
        }
        for (index, call) in self.pending.values_mut().enumerate() {
            (call.notify)(Note::Socket { port, reopened: reopened && index == 0 });
        }
        let mut handshake = pin!(async { target.dialer.finish(connected(stream, SILENCE).await?).await });
        loop {
            tokio::select! {
                biased;
                // Those that wait for this handshake are on this connection, even if it never ends.
                Some(call) = self.calls.recv() => if let Some((_, call)) = self.admit(call) {
                    (call.notify)(Note::Socket { port, reopened: false });
                },
                stream = &mut handshake => return Ok(Opened { stream: stream?, port, has_early_data }),
            }
        }
    }

    /// `Ok` once nobody needs the connection any more.
    async fn converse(&mut self, opened: Opened<D::Stream>) -> io::Result<()> {
        let Opened { mut stream, port, mut has_early_data } = opened;
        // SAFETY: `stream` keeps it open until this function ends.
        let socket = unsafe { BorrowedFd::borrow_raw(D::socket(&stream).as_raw_fd()) };
        let (mut reader, mut writer) = tokio::io::split(&mut stream);
        let mut wire = Wire { next_id: rand::random(), ..Wire::default() };
        for (&serial, call) in &mut self.pending {
            wire.send(serial, call);
        }
        let mut checks = interval_at(Instant::now() + CHECK_EVERY, CHECK_EVERY);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut heard_at, mut has_handles) = (Instant::now(), true);
        while has_handles || !self.pending.is_empty() {
            wire.input.reserve(16 << 10);
            tokio::select! {
                // Calls first, so that a burst leaves in one write; then reads, to see a close before writing.
                biased;
                call = self.calls.recv(), if has_handles => match call {
                    None => has_handles = false,
                    Some(call) => if let Some((serial, call)) = self.admit(call) {
                        (call.notify)(Note::Socket { port, reopened: false });
                        wire.send(serial, call);
                    },
                },
                read = reader.read_buf(&mut wire.input) => {
                    if read? == 0 {
                        return Err(io::Error::other("the server closed the connection"));
                    }
                    heard_at = Instant::now();
                    if std::mem::take(&mut has_early_data)
                        && let Some((note, mut call)) = fast_open::note(socket).zip(self.pending.first_entry())
                    {
                        (call.get_mut().notify)(note);
                    }
                    self.hand_out(&mut wire)?;
                    if self.mode == Mode::Backend && !self.pending.is_empty() {
                        SockRef::from(&socket).set_tcp_quickack(true)?;
                    }
                }
                // A failed write shows as a failed read, but only after the answers that are still to be read.
                written = write(&mut writer, &mut wire.output), if wire.is_unsent => {
                    wire.is_unsent = false;
                    if written.is_err() {
                        wire.output.clear();
                    }
                }
                _ = checks.tick(), if !self.pending.is_empty() => self.check(heard_at)?,
            }
        }
        // TLS has a last word. Nothing depends on its arriving.
        let _ = timeout(CHECK_EVERY, writer.shutdown()).await;
        Ok(())
    }

    fn hand_out(&mut self, wire: &mut Wire) -> io::Result<()> {
        while let Some(mut answer) = wire.next_message() {
            let id = (answer.len() >= HEADER_BYTES).then(|| u16::from_be_bytes([answer[0], answer[1]]));
            let call = id.and_then(|id| self.pending.remove(&wire.ids.remove(&id)?));
            let mut call = call.ok_or_else(|| io::Error::other("the server sent what no query asked for"))?;
            answer[..2].copy_from_slice(&call.query[..2]);
            self.fruitless = 0;
            (call.notify)(Note::Done(Ok(answer.into())));
        }
        if let Some(mut call) =
            self.pending.first_entry().filter(|_| wire.ids.len() == 1 && !wire.input.is_empty())
        {
            (call.get_mut().notify)(Note::Progress);
        }
        Ok(())
    }

    fn check(&self, heard_at: Instant) -> io::Result<()> {
        match self.pending.values().next().map(|oldest| oldest.since) {
            Some(since) if since.max(heard_at).elapsed() >= SILENCE => Err(timed_out("no answer", SILENCE)),
            Some(since) if since.elapsed() >= CALL_TIMEOUT => Err(timed_out("no answer", CALL_TIMEOUT)),
            _ => Ok(()),
        }
    }
}

/// Safe to cancel.
async fn write(writer: &mut (impl AsyncWrite + Unpin), output: &mut BytesMut) -> io::Result<()> {
    writer.write_all_buf(output).await?;
    writer.flush().await
}

/// By hand, so that the local port is known even if the handshake fails.
fn begin(server: SocketAddr, dialer: &impl Dialer) -> io::Result<Opened<TcpStream>> {
    let socket = Socket::new(Domain::for_address(server), Type::STREAM.nonblocking(), None)?;
    socket.set_tcp_nodelay(true)?;
    let has_early_data = dialer.begin(&socket, server)?;
    let stream = TcpStream::from_std(socket.into())?;
    Ok(Opened { port: stream.local_addr()?.port(), stream, has_early_data })
}

pub(crate) fn connect(socket: &Socket, server: SocketAddr) -> io::Result<()> {
    match socket.connect(&server.into()) {
        Err(cause) if cause.raw_os_error() != Some(libc::EINPROGRESS) => Err(cause),
        _ => Ok(()),
    }
}

/// With its local port.
pub(crate) fn begin_connecting(server: SocketAddr) -> io::Result<(TcpStream, u16)> {
    begin(server, &Plain).map(|opened| (opened.stream, opened.port))
}

pub(crate) async fn connected(stream: TcpStream, within: Duration) -> io::Result<TcpStream> {
    timeout(within, stream.writable()).await.map_err(|_| timed_out("no handshake", within))??;
    stream.take_error()?.map_or(Ok(stream), Err)
}
