//! A UDP socket that takes one datagram at a time.
//!
//! Where the kernel may join datagrams, quinn clears 3 MB for each endpoint, and every connection here has its own.

use std::io::{self, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use nix::sys::socket::{setsockopt, sockopt};
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, Runtime, TokioRuntime, UdpPoller};

#[derive(Debug)]
pub(super) struct Unjoined(Arc<dyn AsyncUdpSocket>);

impl Unjoined {
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        let wrapped = TokioRuntime.wrap_udp_socket(socket.try_clone()?)?;
        setsockopt(&socket, sockopt::UdpGroSegment, &false)?;
        Ok(Self(wrapped))
    }
}

impl AsyncUdpSocket for Unjoined {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        self.0.clone().create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        self.0.try_send(transmit)
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.0.poll_recv(cx, buffers, meta)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    fn may_fragment(&self) -> bool {
        self.0.may_fragment()
    }
}
