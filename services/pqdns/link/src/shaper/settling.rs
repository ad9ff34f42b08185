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
    /// Only one client asks one query at a time, so a new one takes the place of the last.
    client: Option<UnixStream>,
    unanswered: usize,
}

impl Settling {
    pub fn bind(path: &Path) -> Result<Self, Error> {
        let listener = UnixListener::bind(path).context(path.display())?;
        listener.set_nonblocking(true).context(path.display())?;
        Ok(Self { listener, client: None, unanswered: 0 })
    }

    pub fn fds(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.client.iter().map(AsFd::as_fd).chain([self.listener.as_fd()])
    }

    /// Call it when one of `fds` is readable.
    pub fn read(&mut self) {
        if let Ok((client, _)) = self.listener.accept()
            && client.set_nonblocking(true).is_ok()
        {
            (self.client, self.unanswered) = (Some(client), 0);
        }
        let mut chunk = [0; 64];
        match self.client.as_mut().map(|client| client.read(&mut chunk)) {
            Some(Ok(length @ 1..)) => {
                self.unanswered += chunk[..length].iter().filter(|&&byte| byte == b'\n').count();
            }
            Some(Err(cause)) if cause.kind() == ErrorKind::WouldBlock => {}
            _ => (self.client, self.unanswered) = (None, 0),
        }
    }

    pub fn is_awaited(&self) -> bool {
        self.unanswered > 0
    }

    pub fn answer(&mut self) {
        let replies = b"ok\n".repeat(std::mem::take(&mut self.unanswered));
        self.client.take_if(|client| client.write_all(&replies).is_err());
    }
}
