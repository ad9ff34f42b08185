//! UDP datagrams, received and sent many to a system call. Nothing ever waits for a batch to fill.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;

use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrStorage, recvmmsg};
use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, SocketAddrAny, sendmmsg};
use tokio::io::Interest;
use tokio::net::UdpSocket;

/// The most that one call receives.
pub const BATCH: usize = 32;

/// Buffers for one socket.
pub struct Inbox {
    headers: MultiHeaders<SockaddrStorage>,
    slots: [Box<[u8]>; BATCH],
    /// Each slot's length and sender.
    filled: Vec<(usize, Option<SocketAddr>)>,
}

impl Inbox {
    /// A datagram is cut off at `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        let slots = std::array::from_fn(|_| vec![0; max_bytes].into());
        Self { headers: MultiHeaders::preallocate(BATCH, None), slots, filled: Vec::with_capacity(BATCH) }
    }

    /// Waits for a datagram, and takes those behind it too. Safe to cancel.
    pub async fn receive(
        &mut self,
        socket: &UdpSocket,
    ) -> io::Result<impl Iterator<Item = (&[u8], SocketAddr)> + use<'_>> {
        if self.filled.drain(..).len() == BATCH {
            // Under a flood the socket is always ready, and other tasks would never run.
            tokio::task::yield_now().await;
        }
        while self.filled.is_empty() {
            socket.readable().await?;
            match socket.try_io(Interest::READABLE, || self.fill(socket)) {
                Err(cause) if cause.kind() != io::ErrorKind::WouldBlock => return Err(cause),
                _ => {}
            }
        }
        let filled = self.slots.iter().zip(&self.filled);
        Ok(filled.filter_map(|(slot, &(length, sender))| Some((&slot[..length], sender?))))
    }

    /// `WouldBlock` once the socket is empty, as a short batch shows with no further call.
    fn fill(&mut self, socket: &UdpSocket) -> io::Result<()> {
        let mut slots = self.slots.each_mut().map(|slot| [IoSliceMut::new(slot)]);
        let received = recvmmsg(socket.as_raw_fd(), &mut self.headers, &mut slots, MsgFlags::empty(), None)?;
        self.filled.extend(received.map(|datagram| (datagram.bytes, datagram.address.and_then(to_std))));
        if self.filled.len() == BATCH { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
    }
}

fn to_std(address: SockaddrStorage) -> Option<SocketAddr> {
    let v4 = address.as_sockaddr_in().map(|&v4| v4.into());
    v4.or_else(|| address.as_sockaddr_in6().map(|&v6| v6.into()))
}

/// Sends them in order, and returns how many the kernel refused.
pub async fn send_all(socket: &UdpSocket, mut datagrams: &[(SocketAddr, impl AsRef<[u8]>)]) -> u64 {
    let mut refused = 0;
    while !datagrams.is_empty() {
        let batch = &datagrams[..datagrams.len().min(BATCH)];
        let sent = socket.async_io(Interest::WRITABLE, || send(socket, batch)).await;
        // An error is always about the first: one further on only ends the call early.
        refused += u64::from(sent.is_err());
        datagrams = &datagrams[sent.unwrap_or(1)..];
    }
    refused
}

fn send(socket: &UdpSocket, batch: &[(SocketAddr, impl AsRef<[u8]>)]) -> io::Result<usize> {
    let mut parts = Vec::from_iter(batch.iter().map(|(address, bytes)| {
        (SocketAddrAny::from(*address), [IoSlice::new(bytes.as_ref())], SendAncillaryBuffer::default())
    }));
    let headers =
        parts.iter_mut().map(|(address, bytes, control)| MMsgHdr::new_with_addr(address, bytes, control));
    Ok(sendmmsg(socket, &mut Vec::from_iter(headers), SendFlags::empty())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn bound() -> (UdpSocket, SocketAddr) {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let address = socket.local_addr().unwrap();
        (socket, address)
    }

    async fn take(inbox: &mut Inbox, socket: &UdpSocket, count: usize) -> Vec<(SocketAddr, Vec<u8>)> {
        let mut taken = Vec::new();
        while taken.len() < count {
            taken.extend(inbox.receive(socket).await.unwrap().map(|(bytes, from)| (from, bytes.to_vec())));
        }
        taken
    }

    #[tokio::test]
    async fn any_number_arrive_in_order_and_the_long_ones_cut() {
        let ((sender, from), (receiver, to), mut inbox) = (bound().await, bound().await, Inbox::new(40));
        for count in [1, BATCH - 1, BATCH, 2 * BATCH + 1, 1] {
            let datagrams = Vec::from_iter((0..count).map(|length| (to, vec![length as u8; length])));
            assert_eq!(send_all(&sender, &datagrams).await, 0);
            let expected = (0..count).map(|length| (from, vec![length as u8; length.min(40)]));
            assert_eq!(take(&mut inbox, &receiver, count).await, Vec::from_iter(expected));
        }
    }

    #[tokio::test]
    async fn a_refused_datagram_is_counted_and_stops_no_other() {
        let ((sender, from), (receiver, to)) = (bound().await, bound().await);
        let datagrams = [70_000, 1, 70_000, 70_000, 2].map(|length| (to, vec![0; length]));
        assert_eq!(send_all(&sender, &datagrams).await, 3);
        assert_eq!(take(&mut Inbox::new(9), &receiver, 2).await, [(from, vec![0]), (from, vec![0, 0])]);
    }
}
