//! The sockets that clients use. Each query is a task of its own, but for a datagram that the cache answers.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use pqdns_datagrams::{Inbox, send_all};
use pqdns_wire::MAX_MESSAGE_BYTES;
use socket2::SockRef;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::OwnedReadHalf;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

use crate::engine::Resolver;
use crate::front::Transport;
use crate::limits;

/// `accept` fails at once, and again, while the process is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// The default holds some 250 queries. The kernel lowers this to `net.core.rmem_max`.
const UDP_BUFFER_BYTES: usize = 4 << 20;

pub struct Listener {
    udp: Rc<UdpSocket>,
    tcp: TcpListener,
}

impl Listener {
    pub async fn bind(address: SocketAddr) -> io::Result<Self> {
        let udp = UdpSocket::bind(address).await?;
        SockRef::from(&udp).set_recv_buffer_size(UDP_BUFFER_BYTES)?;
        Ok(Self { tcp: TcpListener::bind(udp.local_addr()?).await?, udp: Rc::new(udp) })
    }

    /// Needs a `LocalSet`. Ends only if the UDP socket fails.
    pub async fn serve(self, resolver: Rc<Resolver>) -> io::Result<Infallible> {
        spawn_local(accept(self.tcp, resolver.clone()));
        let (mut inbox, mut replies) = (Inbox::new(MAX_MESSAGE_BYTES), Vec::new());
        loop {
            for (query, client) in inbox.receive(&self.udp).await? {
                match resolver.reply_at_once(query, Transport::Udp) {
                    Ok(reply) => replies.extend(reply.map(|reply| (client, reply))),
                    Err(open) => {
                        let (resolver, socket) = (resolver.clone(), self.udp.clone());
                        spawn_local(async move {
                            if let Some(reply) = resolver.reply_later(open, client.port()).await {
                                socket.send_to(&reply, client).await.ok();
                            }
                        });
                    }
                }
            }
            // To the client, a reply that the kernel refuses is a lost datagram.
            send_all(&self.udp, &replies).await;
            replies.clear();
        }
    }
}

async fn accept(listener: TcpListener, resolver: Rc<Resolver>) {
    let slots = Arc::new(Semaphore::new(limits::TCP_CONNECTIONS));
    loop {
        let Ok((stream, client)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        if let Ok(slot) = slots.clone().try_acquire_owned() {
            let resolver = resolver.clone();
            spawn_local(async move {
                converse(stream, client.port(), resolver).await.ok();
                drop(slot);
            });
        }
    }
}

/// Queries may be pipelined, and are answered as they finish (RFC 7766, 6.2.1.1).
async fn converse(stream: TcpStream, port: u16, resolver: Rc<Resolver>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut reader, mut writer) = stream.into_split();
    let (replies, mut finished) = mpsc::channel::<Vec<u8>>(limits::QUERIES_PER_CONNECTION);
    let read = async move {
        while let Ok(place) = replies.clone().reserve_owned().await
            && let Ok(Ok(query)) = timeout(limits::TCP_IDLE, read_message(&mut reader)).await
        {
            let resolver = resolver.clone();
            spawn_local(async move {
                if let Some(reply) = resolver.reply(&query, port, Transport::Tcp).await {
                    place.send([&(reply.len() as u16).to_be_bytes()[..], &reply].concat());
                }
            });
        }
        Ok(())
    };
    let write = async {
        while let Some(framed) = finished.recv().await {
            timeout(limits::TCP_IDLE, writer.write_all(&framed)).await??;
        }
        Ok(())
    };
    tokio::try_join!(read, write).map(|((), ())| ())
}

async fn read_message(reader: &mut OwnedReadHalf) -> io::Result<Vec<u8>> {
    let mut message = vec![0; reader.read_u16().await?.into()];
    reader.read_exact(&mut message).await?;
    Ok(message)
}
