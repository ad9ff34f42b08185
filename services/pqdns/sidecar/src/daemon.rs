//! The one thread that a sidecar runs on, and the limits of its process.

use std::io::{self, Write};
use std::net::SocketAddr;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use pqdns_delivery::Operation;
use socket2::{Domain, SockRef, Socket, Type};
use tokio::net::UdpSocket;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::LocalSet;

/// The kernel charges about 1.3 kB for each small datagram, so a 64 kB answer in 256-byte fragments needs 400 kB.
/// It doubles the figure, and caps it at twice `net.core.rmem_max`: 416 kB on a stock system.
const UDP_BUFFER_BYTES: usize = 4 << 20;

/// Runs `start`, which spawns local tasks, calls `ready`, and serves until SIGTERM or SIGINT. Every task has been
/// dropped by the time that it returns. SIGUSR1 prints how many cryptographic operations there have been.
pub(crate) fn serve<T>(
    start: impl FnOnce() -> io::Result<T>,
    ready: impl FnOnce() -> io::Result<()>,
) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _context = runtime.enter();
    let tasks = LocalSet::new();
    tasks.block_on(&runtime, async {
        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut enquiry = signal(SignalKind::user_defined1())?;
        let started = start()?;
        ready()?;
        // A task, because this future is polled whenever any task wakes.
        let signals = tokio::task::spawn_local(async move {
            loop {
                tokio::select! {
                    _ = terminate.recv() => return io::Result::Ok(()),
                    _ = interrupt.recv() => return Ok(()),
                    _ = enquiry.recv() => {
                        let line = serde_json::json!({"event": "operations", "operations": Operation::totals()});
                        writeln!(io::stdout(), "{line}")?;
                    }
                }
            }
        });
        signals.await?.map(|()| started)
    })
}

/// Raises the limit on open files as far as it goes, and returns it.
pub(crate) fn raise_file_limit() -> io::Result<usize> {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most, most)?;
    Ok(most.try_into().unwrap_or(usize::MAX))
}

/// Linux's default path-MTU mode stays, in which the kernel fragments a datagram larger than the path's MTU.
pub(crate) fn unbound_udp(domain: Domain) -> io::Result<UdpSocket> {
    let socket = Socket::new(domain, Type::DGRAM.nonblocking(), None)?;
    socket.set_recv_buffer_size(UDP_BUFFER_BYTES)?;
    UdpSocket::from_std(socket.into())
}

pub(crate) fn listen_udp(address: SocketAddr) -> io::Result<UdpSocket> {
    let bind = |socket| SockRef::from(&socket).bind(&address.into()).map(|()| socket);
    let socket = unbound_udp(Domain::for_address(address)).and_then(bind);
    let socket = socket.map_err(|cause| about(format!("cannot listen on UDP {address}"), cause))?;
    SockRef::from(&socket).set_send_buffer_size(UDP_BUFFER_BYTES)?;
    Ok(socket)
}

pub(crate) fn about(what: String, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("{what}: {cause}"))
}
