//! Control sockets, which take a line and answer with one.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;

use crate::files::about;
use crate::{lock, say};

pub(crate) fn ask(socket: &Path, line: &str) -> io::Result<String> {
    let mut stream = UnixStream::connect(socket).map_err(|error| about(socket, &error))?;
    stream.write_all(format!("{line}\n").as_bytes())?;
    BufReader::new(stream)
        .lines()
        .next()
        .unwrap_or_else(|| Err(about(socket, &io::ErrorKind::UnexpectedEof.into())))
}

/// Its one client asks one thing at a time.
#[derive(Default)]
pub(crate) struct Listener(Arc<Mutex<Option<Sender<String>>>>);

impl Listener {
    pub fn listen(&self, socket: &Path) -> io::Result<()> {
        let (listener, waiting) =
            (UnixListener::bind(socket).map_err(|error| about(socket, &error))?, self.0.clone());
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let waiting = waiting.clone();
                thread::spawn(move || -> io::Result<()> {
                    for line in BufReader::new(&stream).lines() {
                        let (sender, answers) = channel();
                        *lock(&waiting) = Some(sender);
                        say(&json!({"event": "asked", "line": line?}));
                        (&stream).write_all(
                            format!("{}\n", answers.recv().map_err(io::Error::other)?).as_bytes(),
                        )?;
                    }
                    Ok(())
                });
            }
        });
        Ok(())
    }

    /// Whether anybody waited for it.
    pub fn answer(&self, line: String) -> bool {
        lock(&self.0).take().is_some_and(|sender| sender.send(line).is_ok())
    }
}
