//! The control socket: one command a line, answered with `ok`, the counters, or `error: <cause>`.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::spawn_local;

use crate::engine::Resolver;
use crate::listen::ACCEPT_PAUSE;

const MAX_LINE_BYTES: usize = 256;

/// Removes its socket when dropped.
pub struct Control {
    listener: UnixListener,
    path: PathBuf,
}

impl Control {
    /// Replaces a socket that a killed resolver left behind, but no live one, and no other kind of file.
    pub async fn bind(path: &Path) -> io::Result<Self> {
        if fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket())
            && UnixStream::connect(path)
                .await
                .is_err_and(|cause| cause.kind() == io::ErrorKind::ConnectionRefused)
        {
            fs::remove_file(path)?;
        }
        Ok(Self { listener: UnixListener::bind(path)?, path: path.into() })
    }

    /// Needs a `LocalSet`. Never ends.
    pub async fn serve(self, resolver: Rc<Resolver>) {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => drop(spawn_local(obey(stream, resolver.clone()))),
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            }
        }
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

async fn obey(stream: UnixStream, resolver: Rc<Resolver>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut line = Vec::new();
        let result = match (&mut stream).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).await? {
            0 => return Ok(()),
            MAX_LINE_BYTES => return stream.write_all(b"error: the line is too long\n").await,
            _ => match line.trim_ascii() {
                b"flush answers" => {
                    resolver.flush_answers();
                    Ok("ok".into())
                }
                b"flush all" => resolver.flush_all().await.map(|()| "ok".into()),
                b"abandon" => {
                    resolver.abandon();
                    Ok("ok".into())
                }
                b"settle" => {
                    resolver.settle().await;
                    Ok("ok".into())
                }
                b"stats" => Ok(serde_json::to_string(&resolver.stats())?),
                _ => Err("unknown command; use 'flush answers', 'flush all', 'abandon', 'settle' or 'stats'"
                    .into()),
            },
        };
        let reply = result.map_or_else(|cause| format!("error: {cause}\n"), |line| line + "\n");
        stream.write_all(reply.as_bytes()).await?;
    }
}
