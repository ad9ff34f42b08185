//! One interface: a packet socket with a receive ring (packet(7), `TPACKET_V2`).
//!
//! A user namespace cannot raise `rmem_max`, and its usual value holds only a few hundred frames; a ring has no
//! such limit. Version 3 of the ring would hold frames back for a millisecond or more. A frame too large for a
//! slot keeps its place and timestamp in the ring, and the kernel queues its bytes on the socket.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::atomic::{AtomicU32, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, recv};
use pqdns_timing::SECOND;
use socket2::{Domain, SockAddr, SockAddrStorage, Socket, Type};

const SLOT_BYTES: usize = 2048;
pub const SLOTS: usize = 2048;
const RING_BYTES: usize = SLOTS * SLOT_BYTES;
/// A multiple of every page size in use.
const BLOCK_BYTES: usize = 64 << 10;

pub struct Arrival {
    pub frame: Vec<u8>,
    pub unix_ns: i64,
}

pub struct Port {
    pub interface: String,
    ring: MmapRaw,
    socket: Socket,
    next_slot: usize,
    cut_short: u64,
}

pub fn set_option<T>(socket: &Socket, name: libc::c_int, value: T) -> io::Result<()> {
    let length = size_of::<T>() as libc::socklen_t;
    // SAFETY: the kernel reads `length` bytes, which is the size of `value`.
    Errno::result(unsafe {
        libc::setsockopt(socket.as_raw_fd(), libc::SOL_PACKET, name, (&raw const value).cast(), length)
    })?;
    Ok(())
}

pub fn link_address(index: u32, protocol: libc::c_int) -> SockAddr {
    let mut storage = SockAddrStorage::zeroed();
    // SAFETY: the storage has room for any family's address, and it is given this one's family and length.
    unsafe {
        let address = storage.view_as::<libc::sockaddr_ll>();
        address.sll_family = libc::AF_PACKET as u16;
        address.sll_protocol = (protocol as u16).to_be();
        address.sll_ifindex = index as i32;
        SockAddr::new(storage, size_of::<libc::sockaddr_ll>() as libc::socklen_t)
    }
}

fn map_ring(socket: &Socket) -> io::Result<MmapRaw> {
    set_option(socket, libc::PACKET_VERSION, libc::tpacket_versions::TPACKET_V2 as libc::c_int)?;
    set_option(socket, libc::PACKET_COPY_THRESH, 1)?;
    let request = libc::tpacket_req {
        tp_block_size: BLOCK_BYTES as u32,
        tp_block_nr: (RING_BYTES / BLOCK_BYTES) as u32,
        tp_frame_size: SLOT_BYTES as u32,
        tp_frame_nr: SLOTS as u32,
    };
    set_option(socket, libc::PACKET_RX_RING, request)?;
    MmapOptions::new().len(RING_BYTES).map_raw(socket)
}

impl Port {
    pub fn open(interface: &str, index: u32) -> io::Result<Self> {
        // With no protocol, the socket hears nothing until it is bound to its one interface.
        let socket = Socket::new(Domain::PACKET, Type::RAW.nonblocking(), None)?;
        pqdns_timing::prepare(&socket)?;
        set_option(&socket, libc::PACKET_IGNORE_OUTGOING, 1)?;
        let ring = map_ring(&socket)?;
        socket.bind(&link_address(index, libc::ETH_P_ALL))?;
        Ok(Self { interface: interface.into(), ring, socket, next_slot: 0, cut_short: 0 })
    }

    /// The next frame, if one is waiting.
    pub fn receive(&mut self) -> Option<Arrival> {
        loop {
            // SAFETY: slots lie end to end within the mapping, and each starts with an aligned status word.
            let (slot, status) = unsafe {
                let slot = self.ring.as_mut_ptr().add(self.next_slot * SLOT_BYTES);
                (slot, AtomicU32::from_ptr(slot.cast()))
            };
            if status.load(Ordering::Acquire) & libc::TP_STATUS_USER == 0 {
                return None;
            }
            // SAFETY: the slot is ours until the status is reset, and the kernel keeps the frame inside it.
            let (header, stored) = unsafe {
                let header = slot.cast::<libc::tpacket2_hdr>().read();
                (
                    header,
                    std::slice::from_raw_parts(slot.add(header.tp_mac.into()), header.tp_snaplen as usize),
                )
            };
            let frame = if header.tp_status & libc::TP_STATUS_COPY != 0 {
                self.read_queued(header.tp_len as usize)
            } else {
                (header.tp_snaplen == header.tp_len).then(|| stored.to_vec())
            };
            status.store(libc::TP_STATUS_KERNEL, Ordering::Release);
            self.next_slot = (self.next_slot + 1) % SLOTS;
            let unix_ns = i64::from(header.tp_sec) * SECOND + i64::from(header.tp_nsec);
            match frame {
                Some(frame) => return Some(Arrival { frame, unix_ns }),
                None => self.cut_short += 1,
            }
        }
    }

    fn read_queued(&self, length: usize) -> Option<Vec<u8>> {
        let mut frame = vec![0; length];
        let mut read = || recv(self.socket.as_raw_fd(), &mut frame, MsgFlags::MSG_TRUNC);
        // A pending error is reported in place of the frame, which must not stay behind for the next slot.
        (read().or_else(|_| read()) == Ok(length)).then_some(frame)
    }

    pub fn send(&self, frame: &[u8]) -> io::Result<()> {
        self.socket.send(frame).map(drop)
    }

    /// Clears and returns the error that the socket holds once its interface goes down.
    pub fn take_error(&self) -> Option<io::Error> {
        self.socket.take_error().unwrap_or_else(Some)
    }

    /// Frames lost for want of room since the last call.
    pub fn take_drops(&mut self) -> io::Result<u64> {
        let mut figures = libc::tpacket_stats { tp_packets: 0, tp_drops: 0 };
        let mut length = size_of_val(&figures) as libc::socklen_t;
        let (fd, place) = (self.socket.as_raw_fd(), (&raw mut figures).cast());
        // SAFETY: the kernel writes at most `length` bytes, which is the size of `figures`.
        Errno::result(unsafe {
            libc::getsockopt(fd, libc::SOL_PACKET, libc::PACKET_STATISTICS, place, &mut length)
        })?;
        Ok(u64::from(figures.tp_drops) + std::mem::take(&mut self.cut_short))
    }
}

impl AsFd for Port {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
