//! The web server of `key_delivery: http`. It serves the key files that its folders held when it started.
//!
//! A request's path is only ever looked up in that list, and never becomes a file's name.

use std::cell::Cell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Read};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use pqdns_key_delivery::{MAX_KEY_BYTES, web};
use serde::Serialize;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::daemon;
use crate::transport::{FrontCounters, tcp};

/// The least that hyper allows.
const MAX_REQUEST_BYTES: usize = 8192;
/// For the next request to arrive whole.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// It also ends a client that does not read.
const CONNECTION_LIFE: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct KeyServerStats {
    tcp_connections: u64,
    requests: u64,
    /// Given any status but 200.
    refused: u64,
}

pub struct KeyServer {
    files: HashMap<String, PathBuf>,
    stats: Cell<KeyServerStats>,
}

impl KeyServer {
    pub fn new(folders: &[PathBuf]) -> Result<Self, String> {
        let mut files = HashMap::new();
        for folder in folders {
            let about = |cause| format!("{}: {cause}", folder.display());
            let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
            let named = entries.map_err(|cause| about(cause.to_string()))?.into_iter();
            let named = named.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())));
            let found: Vec<_> =
                named.filter(|(name, path)| name.ends_with(web::FILE_SUFFIX) && path.is_file()).collect();
            if found.is_empty() {
                return Err(about(
                    "it holds no key file; `pqdns sign --key-delivery http` writes them".into(),
                ));
            }
            files.extend(found);
        }
        Ok(Self { files, stats: Cell::default() })
    }

    /// Serves until SIGTERM or SIGINT.
    pub fn run(
        self,
        listen: SocketAddr,
        ready: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<KeyServerStats> {
        daemon::raise_file_limit()?;
        let (server, front) = (Rc::new(self), Rc::<FrontCounters>::default());
        let shared = server.clone();
        // The kernel sizes the send buffer, lest ours hold slow start back.
        let serve = move |stream, _| shared.clone().converse(stream);
        daemon::serve(
            || tcp::server::accept(tcp::server::socket_for(listen)?, listen, front.clone(), serve),
            ready,
        )?;
        Ok(KeyServerStats { tcp_connections: front.connections.get(), ..server.stats.get() })
    }

    async fn converse(self: Rc<Self>, stream: TcpStream) {
        let service = service_fn(|request| {
            std::future::ready(Ok::<_, Infallible>(self.respond(request.method(), request.uri().path())))
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(MAX_REQUEST_BYTES);
        // A failure is the client's to report.
        let _ = timeout(CONNECTION_LIFE, http.serve_connection(TokioIo::new(stream), service)).await;
    }

    fn respond(&self, method: &Method, path: &str) -> Response<Full<Bytes>> {
        let content = self.content(method, path);
        self.stats.update(|stats| KeyServerStats {
            requests: stats.requests + 1,
            refused: stats.refused + u64::from(content.is_err()),
            ..stats
        });
        let status = content.as_ref().err().copied().unwrap_or(StatusCode::OK);
        let (name, value) = if status.is_success() {
            (CONTENT_TYPE, "application/octet-stream")
        } else {
            (ALLOW, "GET, HEAD")
        };
        let mut response = Response::new(Full::from(content.unwrap_or_default()));
        *response.status_mut() = status;
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }

    /// By the last segment of the path, so that any base URL will do.
    fn content(&self, method: &Method, path: &str) -> Result<Vec<u8>, StatusCode> {
        if ![Method::GET, Method::HEAD].contains(method) {
            return Err(StatusCode::METHOD_NOT_ALLOWED);
        }
        let file =
            path.rsplit('/').next().and_then(|name| self.files.get(name)).ok_or(StatusCode::NOT_FOUND)?;
        let mut content = Vec::new();
        match File::open(file).and_then(|file| file.take(MAX_KEY_BYTES as u64 + 1).read_to_end(&mut content))
        {
            Ok(..=MAX_KEY_BYTES) => Ok(content),
            _ => Err(StatusCode::INTERNAL_SERVER_ERROR),
        }
    }
}
