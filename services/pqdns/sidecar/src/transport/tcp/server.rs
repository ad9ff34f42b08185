//! Serving DNS over TCP: many queries on a connection, answered in any order (RFC 7766).

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use pqdns_delivery::MAX_QUERY_BYTES;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::{Mutex, Notify, Semaphore};
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

use crate::daemon::about;
use crate::transport::limits::{IDLE_TIMEOUT, MAX_CONNECTIONS, MAX_UNANSWERED};
use crate::transport::{FrontCounters, Handler, fast_open};

/// Queries being answered on one connection. Further ones wait unread. A connection has one place of its own
/// besides `MAX_UNANSWERED`, so that clients which do not read their answers cannot stop the others.
const MAX_PIPELINED: usize = 128;
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
/// Room for the largest answer, so that one write takes it and every segment but the last is full.
const SEND_BUFFER_BYTES: u32 = 128 << 10;

pub(crate) fn listen(address: SocketAddr, fast_open: bool, handler: Rc<Handler>) -> io::Result<()> {
    listen_with(address, fast_open, handler, |stream| async { Some(stream) })
}

/// `open` makes what carries the queries from each connection, or refuses it.
pub(crate) fn listen_with<S: AsyncRead + AsyncWrite + 'static, F: Future<Output = Option<S>> + 'static>(
    address: SocketAddr,
    fast_open: bool,
    handler: Rc<Handler>,
    open: impl Fn(TcpStream) -> F + 'static,
) -> io::Result<()> {
    let (socket, unanswered) = (socket_for(address)?, Arc::new(Semaphore::new(MAX_UNANSWERED)));
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    if fast_open {
        fast_open::offer(&socket, MAX_CONNECTIONS as i32)?;
    }
    accept(socket, address, handler.counters.clone(), move |stream, client| {
        let (opening, handler, unanswered) = (open(stream), handler.clone(), unanswered.clone());
        async move {
            if let Some(stream) = opening.await {
                converse(handler, unanswered, stream, client).await;
            }
        }
    })
}

/// Accepted connections inherit its options.
pub(crate) fn socket_for(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.set_nodelay(true)?;
    Ok(socket)
}

/// Listens, and gives each connection a task.
pub(crate) fn accept<F: Future<Output = ()> + 'static>(
    socket: TcpSocket,
    address: SocketAddr,
    counters: Rc<FrontCounters>,
    serve: impl Fn(TcpStream, SocketAddr) -> F + 'static,
) -> io::Result<()> {
    let listener = socket.bind(address).and_then(|()| socket.listen(MAX_CONNECTIONS as u32));
    let listener = listener.map_err(|cause| about(format!("cannot listen on TCP {address}"), cause))?;
    spawn_local(async move {
        let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        loop {
            let Ok((stream, client)) = listener.accept().await else {
                // Out of files, most likely: let some close.
                sleep(Duration::from_millis(10)).await;
                continue;
            };
            let Ok(permit) = connections.clone().try_acquire_owned() else {
                counters.dropped.update(|count| count + 1);
                continue;
            };
            counters.connections.update(|count| count + 1);
            let conversation = serve(stream, client);
            spawn_local(async move {
                conversation.await;
                drop(permit);
            });
        }
    });
    Ok(())
}

async fn converse(
    handler: Rc<Handler>,
    unanswered: Arc<Semaphore>,
    stream: impl AsyncRead + AsyncWrite + 'static,
    client: SocketAddr,
) {
    let (reader, writer) = tokio::io::split(stream);
    // The connection closes when the last answer's task lets go of the writer, or when one of them has failed.
    let (mut reader, writer) = (BufReader::with_capacity(2048, reader), Rc::new(Mutex::new(Some(writer))));
    let failed = Rc::new(Notify::new());
    let (pipelined, own) = (Arc::new(Semaphore::new(MAX_PIPELINED)), Arc::new(Semaphore::new(1)));
    loop {
        let read = async {
            let length = usize::from(reader.read_u16().await.ok()?);
            if length > MAX_QUERY_BYTES {
                handler.counters.dropped.update(|count| count + 1);
                return None;
            }
            let mut query = vec![0; length];
            reader.read_exact(&mut query).await.ok().map(|_| query)
        };
        let read = tokio::select! {
            biased;
            () = failed.notified() => break,
            read = timeout(IDLE_TIMEOUT, read) => read,
        };
        let Ok(Some(query)) = read else { break };
        let on_this_connection = pipelined.clone().acquire_owned().await;
        let permits = tokio::select! {
            biased;
            place = own.clone().acquire_owned() => (on_this_connection, place),
            place = unanswered.clone().acquire_owned() => (on_this_connection, place),
        };
        let (handler, writer, failed) = (handler.clone(), writer.clone(), failed.clone());
        spawn_local(async move {
            let answer = (handler.answer)(client, query.into()).await;
            let framed = answer.map(|answer| [&(answer.len() as u16).to_be_bytes()[..], &answer].concat());
            let mut writer = writer.lock().await;
            let write = async {
                let (writer, framed) = (writer.as_mut()?, framed?);
                writer.write_all(&framed).await.ok()?;
                writer.flush().await.ok()
            };
            if !matches!(timeout(WRITE_TIMEOUT, write).await, Ok(Some(()))) {
                *writer = None;
                failed.notify_one();
            }
            drop(permits);
        });
    }
    drop((reader, writer));
    // It counts as a connection until its last answer is written.
    let _ = pipelined.acquire_many(MAX_PIPELINED as u32).await;
}
