//! Follows a name server's log while it loads its zones.
//!
//! BIND, NSD and Knot run on without a zone that they have rejected, and answer SERVFAIL. BIND and Knot answer the
//! same while they are still reading one, so only the log tells the two apart.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

const QUOTED_LINES: usize = 2;

#[derive(clap::Args)]
pub struct LogOptions {
    /// The name server's log
    #[arg(long, value_name = "FILE", requires = "rejection")]
    log: Option<PathBuf>,
    /// Fail as soon as a line of the log has this text
    #[arg(long, value_name = "TEXT", requires = "log")]
    rejection: Option<String>,
    /// Lines with this text say why; repeatable
    #[arg(long, value_name = "TEXT", requires = "log")]
    cause: Vec<String>,
}

pub struct ServerLog {
    options: LogOptions,
    lines: Option<BufReader<File>>,
    /// As much of the last line as has been written.
    line: Vec<u8>,
    quoted: Vec<String>,
}

impl ServerLog {
    pub fn new(options: LogOptions) -> Self {
        Self { options, lines: None, line: Vec::new(), quoted: Vec::new() }
    }

    /// Reads what is new. If the server has given a zone up, returns its words.
    pub fn rejection(&mut self) -> io::Result<Option<String>> {
        let LogOptions { log: Some(path), rejection: Some(rejection), cause } = &self.options else {
            return Ok(None);
        };
        let lines = match &mut self.lines {
            Some(lines) => lines,
            None => match File::open(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                file => self.lines.insert(BufReader::new(file?)),
            },
        };
        while lines.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            let line = String::from_utf8_lossy(&self.line).trim_end().to_owned();
            self.line.clear();
            let is_rejection = line.contains(rejection);
            if self.quoted.len() < QUOTED_LINES
                && (is_rejection || cause.iter().any(|text| line.contains(text)))
            {
                self.quoted.push(line);
            }
            if is_rejection {
                return Ok(Some(self.quoted.join("; ")));
            }
        }
        Ok(None)
    }
}
