//! The socket on which a client waits, between two queries, for the links to fall quiet.
//!
//! Each line that it sends is answered with `ok` once they have.

use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use pqdns_timing::{Context, Error};

pub struct Settling {
    listener: UnixListener,
    /// Each with its lines that are still to be answered.
    clients: Vec<(UnixStream, usize)>,
}

impl Settling {
    pub fn bind(path: &Path) -> Result<Self, Error> {
        let listener = UnixListener::bind(path).context(path.display())?;
        listener.set_nonblocking(true).context(path.display())?;
        Ok(Self { listener, clients: Vec::new() })
    }

    pub fn fds(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.clients.iter().map(|(client, _)| client.as_fd()).chain([self.listener.as_fd()])
    }

    /// Call it when one of `fds` is readable.
    pub fn read(&mut self) {
        if let Ok((client, _)) = self.listener.accept()
            && client.set_nonblocking(true).is_ok()
        {
            self.clients.push((client, 0));
        }
        let mut chunk = [0; 64];
        self.clients.retain_mut(|(client, unanswered)| match client.read(&mut chunk) {
            Ok(length) => {
                *unanswered += chunk[..length].iter().filter(|&&byte| byte == b'\n').count();
                length > 0
            }
            Err(cause) => cause.kind() == ErrorKind::WouldBlock,
        });
    }

    pub fn is_awaited(&self) -> bool {
        self.clients.iter().any(|&(_, unanswered)| unanswered > 0)
    }

    pub fn answer(&mut self) {
        self.clients.retain_mut(|(client, unanswered)| {
            client.write_all(&b"ok\n".repeat(std::mem::take(unanswered))).is_ok()
        });
    }
}
