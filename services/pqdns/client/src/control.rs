//! The resolver's control socket.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Context, Error};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub enum Flush {
    Answers,
    All,
}

pub struct Control {
    path: PathBuf,
    stream: BufReader<UnixStream>,
    command: &'static str,
}

impl Control {
    pub fn connect(path: &Path, flush: Flush) -> Result<Self, Error> {
        let stream = UnixStream::connect(path).context(path.display())?;
        stream.set_read_timeout(Some(PATIENCE)).context(path.display())?;
        let command = match flush {
            Flush::Answers => "flush answers\n",
            Flush::All => "flush all\n",
        };
        Ok(Self { path: path.into(), stream: BufReader::new(stream), command })
    }

    /// Returns once the resolver has forgotten.
    pub(crate) fn flush(&mut self) -> Result<(), Error> {
        self.stream.get_mut().write_all(self.command.as_bytes()).context(self.path.display())?;
        let mut reply = String::new();
        let problem = match (&mut self.stream).take(MAX_REPLY_BYTES).read_line(&mut reply) {
            Ok(_) if reply.trim_end() == "ok" => return Ok(()),
            Ok(0) => "the resolver closed the socket".into(),
            Ok(_) => format!("the resolver said {:?}", reply.trim_end()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => format!("no reply in {PATIENCE:?}"),
            Err(error) => error.to_string(),
        };
        Err(Error::Failed(format!("{}: `{}`: {problem}", self.path.display(), self.command.trim_end())))
    }
}
