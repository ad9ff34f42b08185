//! The commands that the shaper takes on standard input.

use std::io::{self, Stdin};
use std::os::fd::{AsFd, BorrowedFd};

use pqdns_timing::{Context, Error};
use serde::Deserialize;

const MAX_LINE_BYTES: usize = 4096;

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "lowercase", deny_unknown_fields)]
pub enum Command {
    /// Also seeds the generators afresh, and zeroes the counters. The shaper starts with loss on and
    /// recording off. Without loss there is no reordering or duplication either, but blocks stay.
    Phase { loss: bool, record: bool },
    /// Waits, 5 s at most, until no frame is in flight and none has come for 5 ms.
    Drain,
}

pub struct Control {
    /// `None` once it has ended, which leaves the shaper running.
    input: Option<Stdin>,
    unread: Vec<u8>,
    lines: u64,
}

impl Control {
    pub fn new() -> Self {
        Self { input: Some(io::stdin()), unread: Vec::new(), lines: 0 }
    }

    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.input.as_ref().map(Stdin::as_fd)
    }

    /// Reads once, and past `Stdin`'s buffer, where poll could not see what is left. Call it when readable.
    pub fn fill(&mut self) -> Result<(), Error> {
        let Some(input) = &self.input else { return Ok(()) };
        let mut chunk = [0; 512];
        match nix::unistd::read(input, &mut chunk).context("standard input")? {
            0 => {
                self.input = None;
                self.unread.push(b'\n');
            }
            length => self.unread.extend(&chunk[..length]),
        }
        Ok(())
    }

    pub fn next_command(&mut self) -> Result<Option<Command>, Error> {
        loop {
            let number = self.lines + 1;
            let bad = |problem| Error::BadInput(format!("standard input, line {number}: {problem}"));
            let end = self.unread.iter().position(|&byte| byte == b'\n');
            if end.unwrap_or(self.unread.len()) > MAX_LINE_BYTES {
                return Err(bad(format!("longer than {MAX_LINE_BYTES} bytes")));
            }
            let Some(end) = end else { return Ok(None) };
            let line: Vec<u8> = self.unread.drain(..=end).collect();
            self.lines = number;
            if !line.trim_ascii().is_empty() {
                return serde_json::from_slice(&line).map(Some).map_err(|error| bad(error.to_string()));
            }
        }
    }
}
