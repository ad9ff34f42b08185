//! The control socket: one command a line, answered with `ok`, the counters, or `error: <cause>`.
//!
//! - `flush answers` forgets answers and failures. Delegations, keys and their ladders stay.
//! - `flush all` forgets everything, and the sidecar's estimates, guesses, cookies and connections.
//! - `abandon` gives up the queries under way. Their exchanges run to their end.
//! - `settle` waits until no query or exchange is under way.

use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use pqdns_channel::SocketFile;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::engine::Resolver;

const MAX_LINE_BYTES: usize = 256;

/// Needs a `LocalSet`.
pub fn serve_control(path: PathBuf, resolver: Rc<Resolver>) -> io::Result<SocketFile> {
    SocketFile::serve(path, move |stream| obey(stream, resolver.clone()))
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
