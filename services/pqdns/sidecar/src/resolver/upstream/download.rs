//! Fetches a key from a web server of the address book, as one more exchange.
//!
//! hyper is handed a connected socket and speaks HTTP/1.1 on it. It resolves no name, knows no proxy and follows no
//! redirect, so nothing that a zone or a server says can choose where a packet goes.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{CONNECTION, HOST};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use pqdns_channel::{Download, Failure, ZoneFacts};
use pqdns_key_delivery::MAX_KEY_BYTES;
use pqdns_wire::Rtype;
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::timeout;

use super::super::exchange_log::{Direction, Flow};
use super::{Trace, Upstream};
use crate::transport::Protocol;
use crate::transport::limits::{CALL_TIMEOUT, SILENCE};
use crate::transport::tcp::client::{begin_connecting, connected};

/// Where another address is left to try. The kernel would only now repeat its SYN.
const SHORT_HANDSHAKE_WAIT: Duration = Duration::from_secs(1);

/// It closes when dropped.
pub(super) struct Connection {
    requests: SendRequest<Empty<Bytes>>,
    port: u16,
    task: JoinHandle<hyper::Result<()>>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, String> {
    timeout(limit, work).await.map_err(|_| format!("no answer within {} s", limit.as_secs()))
}

fn explain(error: hyper::Error) -> String {
    std::error::Error::source(&error).map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}

impl Upstream {
    /// Without a `server`, no packet is sent.
    pub async fn download(&self, server: Option<SocketAddr>, wanted: Download) -> Result<Bytes, Failure> {
        let zone = ZoneFacts { name: wanted.zone.clone(), ..ZoneFacts::default() };
        let mut trace = Trace::begin(self, wanted.cause.clone(), None, None, &zone);
        (trace.entry.host, trace.entry.delivery) = (server, server.map(|_| "http"));
        trace.entry.name = Some(format!("http://{}{}", wanted.authority, wanted.path));
        trace.entry.rtype = Some(Rtype::DNSKEY.to_string());
        let result = match self.admit(server) {
            Ok(server) => within(CALL_TIMEOUT, self.get(server, &wanted, &mut trace))
                .await
                .and_then(|body| body)
                .map_err(Failure::NoAnswer),
            Err(failure) => Err(failure),
        };
        trace.entry.failure = result.as_ref().err().map(ToString::to_string);
        trace.entry.answer_bytes = result.as_ref().ok().map(Bytes::len);
        result
    }

    async fn get(
        &self,
        server: SocketAddr,
        wanted: &Download,
        trace: &mut Trace<'_>,
    ) -> Result<Bytes, String> {
        let host = self.host(server);
        let mut kept = host.web.take().filter(|connection| !connection.requests.is_closed());
        let (connection, response) = loop {
            let is_kept = kept.is_some();
            let mut connection = match kept.take() {
                Some(connection) => {
                    trace.entry.flows.push(Flow { protocol: Protocol::Tcp, port: connection.port });
                    connection
                }
                None => open(server, wanted, trace).await?,
            };
            match request(&mut connection, wanted, trace).await {
                Ok(response) => break (connection, response),
                // The server may have closed it meanwhile.
                Err(_) if is_kept => trace.entry.reconnects += 1,
                Err(cause) => return Err(cause),
            }
        };
        let status = response.status();
        if status != StatusCode::OK {
            let note = if status.is_redirection() { ", and redirects are not followed" } else { "" };
            return Err(format!("the web server answered {status}{note}"));
        }
        let limit = wanted.max_bytes.min(MAX_KEY_BYTES);
        let body = read(response.into_body(), limit).await?;
        let is_whole = body.len() <= limit;
        let label = if is_whole { "key" } else { "key, cut off" };
        trace.event(trace.now_ns(), Direction::Received, Protocol::Tcp, body.len(), label.into());
        if wanted.keep_open && is_whole {
            host.web.replace(Some(connection));
        }
        Ok(body)
    }
}

async fn open(server: SocketAddr, wanted: &Download, trace: &mut Trace<'_>) -> Result<Connection, String> {
    let (stream, port) = begin_connecting(server).map_err(|cause| cause.to_string())?;
    trace.entry.flows.push(Flow { protocol: Protocol::Tcp, port });
    let wait = if wanted.has_other_servers { SHORT_HANDSHAKE_WAIT } else { SILENCE };
    let stream = connected(stream, wait).await.map_err(|cause| cause.to_string())?;
    let (requests, driver) = handshake(TokioIo::new(stream)).await.map_err(explain)?;
    Ok(Connection { requests, port, task: spawn_local(driver) })
}

async fn request(
    connection: &mut Connection,
    wanted: &Download,
    trace: &mut Trace<'_>,
) -> Result<Response<Incoming>, String> {
    let mut request = Request::get(&wanted.path).header(HOST, &wanted.authority);
    if !wanted.keep_open {
        request = request.header(CONNECTION, "close");
    }
    let request = request.body(Empty::new()).map_err(|cause| format!("the URI is malformed: {cause}"))?;
    let headers =
        request.headers().iter().map(|(name, value)| name.as_str().len() + value.len() + ": \r\n".len());
    let bytes = "GET  HTTP/1.1\r\n\r\n".len() + wanted.path.len() + headers.sum::<usize>();
    connection.requests.ready().await.map_err(explain)?;
    trace.event(trace.now_ns(), Direction::Sent, Protocol::Tcp, bytes, "GET".into());
    within(SILENCE, connection.requests.send_request(request)).await?.map_err(explain)
}

/// Stops at one byte over `limit`, which shows that the body was too long.
async fn read(mut body: Incoming, limit: usize) -> Result<Bytes, String> {
    let mut content = Vec::new();
    while content.len() <= limit
        && let Some(frame) = within(SILENCE, body.frame()).await?
    {
        if let Ok(data) = frame.map_err(explain)?.into_data() {
            content.extend_from_slice(&data[..data.len().min(limit + 1 - content.len())]);
        }
    }
    Ok(content.into())
}
