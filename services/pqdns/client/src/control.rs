//! What a client does between two queries that it asks one at a time, through other processes' control sockets.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pqdns_timing::{Context, Error};

/// The resolver may work on a query for minutes, and a slow link may take as long to empty.
const PATIENCE: Duration = Duration::from_secs(600);
const MAX_REPLY_BYTES: u64 = 1024;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Flush {
    /// Flush the resolver's answers
    Answers,
    /// Flush everything that the resolver and its sidecar have learnt
    All,
}

pub struct BetweenQueries {
    /// Each answers `settle` once it has nothing more to do. They are asked in order.
    pub settle: Vec<Control>,
    /// For links that nobody can see to be quiet.
    pub pause: Duration,
    pub flush: Option<(Control, Flush)>,
}

impl BetweenQueries {
    pub(crate) fn before_query(&mut self) -> Result<(), Error> {
        match &mut self.flush {
            None => Ok(()),
            Some((control, Flush::Answers)) => control.ask("flush answers"),
            // It closes kept connections, which takes packets.
            Some((control, Flush::All)) => control.ask("flush all").and_then(|()| self.settle()),
        }
    }

    /// A query's exchanges and packets may outlast its outcome, above all after a time-out.
    pub(crate) fn after_query(&mut self, timed_out: bool) -> Result<(), Error> {
        if let Some((control, _)) = self.flush.as_mut().filter(|_| timed_out && !self.settle.is_empty()) {
            // Whatever the resolver still found would be flushed.
            control.ask("abandon")?;
        }
        self.settle()
    }

    fn settle(&mut self) -> Result<(), Error> {
        self.settle.iter_mut().try_for_each(|control| control.ask("settle"))?;
        std::thread::sleep(self.pause);
        Ok(())
    }
}

pub struct Control {
    path: PathBuf,
    stream: BufReader<UnixStream>,
}

impl Control {
    pub fn connect(path: &Path) -> Result<Self, Error> {
        let stream = UnixStream::connect(path).context(path.display())?;
        stream.set_read_timeout(Some(PATIENCE)).context(path.display())?;
        Ok(Self { path: path.into(), stream: BufReader::new(stream) })
    }

    /// Returns once the command has been carried out.
    fn ask(&mut self, command: &str) -> Result<(), Error> {
        self.stream.get_mut().write_all(format!("{command}\n").as_bytes()).context(self.path.display())?;
        let mut reply = String::new();
        let problem = match (&mut self.stream).take(MAX_REPLY_BYTES).read_line(&mut reply) {
            Ok(_) if reply.trim_end() == "ok" => return Ok(()),
            Ok(0) => "the other end closed the socket".into(),
            Ok(_) => format!("the reply was {:?}", reply.trim_end()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => format!("no reply in {PATIENCE:?}"),
            Err(error) => error.to_string(),
        };
        Err(Error::Failed(format!("{}: `{command}`: {problem}", self.path.display())))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn a_reply_that_is_missing_or_endless_fails_the_flush() {
        let path = std::env::temp_dir().join(format!("pqdns-control-{}", std::process::id()));
        let listener = UnixListener::bind(&path).unwrap();
        let mut control = Control::connect(&path).unwrap();
        std::fs::remove_file(&path).unwrap();
        assert_eq!(control.stream.get_ref().read_timeout().unwrap(), Some(PATIENCE));
        control.stream.get_ref().set_read_timeout(Some(Duration::from_millis(1))).unwrap();
        assert!(control.ask("flush all").unwrap_err().to_string().ends_with("no reply in 600s"));
        let (mut resolver, _) = listener.accept().unwrap();
        resolver.write_all(&[b'!'; 2000]).unwrap();
        assert_eq!(control.ask("flush all").unwrap_err().to_string().matches('!').count(), 1024);
    }
}
