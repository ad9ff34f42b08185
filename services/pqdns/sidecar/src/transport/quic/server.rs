use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use bytes::Bytes;
use pqdns_delivery::quic_stream::{framed, unframed};
use pqdns_delivery::{Cryptography, MAX_QUERY_BYTES};
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Connection, ReadToEndError, RecvStream, SendStream, ServerConfig};
use tokio::sync::Semaphore;
use tokio::task::spawn_local;
use tokio::time::timeout;

use super::{ALPN, NO_ERROR, PROTOCOL_ERROR, endpoint, transport_config};
use crate::transport::limits::{IDLE_TIMEOUT, MAX_CONNECTIONS, MAX_UNANSWERED};
use crate::transport::{Handler, handshake};

/// Of one connection at once. It is more than a resolver puts on one.
const MAX_STREAMS: u32 = 256;

pub(super) fn listen(address: SocketAddr, certificate: Cryptography, handler: Rc<Handler>) -> io::Result<()> {
    let mut tls = handshake::server(ALPN, certificate)?;
    // The value that turns 0-RTT on. The sidecar serves only queries, which are safe to replay (4.5).
    tls.max_early_data_size = u32::MAX;
    let mut config =
        ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).map_err(io::Error::other)?));
    config.transport_config(transport_config(MAX_STREAMS)).max_incoming(MAX_CONNECTIONS);
    let (endpoint, unanswered) = (endpoint(address, Some(config))?, Arc::new(Semaphore::new(MAX_UNANSWERED)));
    spawn_local(async move {
        while let Some(incoming) = endpoint.accept().await {
            if endpoint.open_connections() >= MAX_CONNECTIONS {
                handler.counters.dropped.update(|count| count + 1);
                incoming.refuse();
            } else if endpoint.open_connections() >= MAX_CONNECTIONS / 2
                && !incoming.remote_address_validated()
            {
                // Forged addresses must not take every place (RFC 9000, 8.1.2).
                let _ = incoming.retry();
            } else if let Ok(Ok((connection, _))) = incoming.accept().map(|connecting| connecting.into_0rtt())
            {
                spawn_local(converse(connection, handler.clone(), unanswered.clone()));
            }
        }
    });
    Ok(())
}

async fn converse(connection: Connection, handler: Rc<Handler>, unanswered: Arc<Semaphore>) {
    let own = Arc::new(Semaphore::new(1));
    while let Ok(stream) = connection.accept_bi().await {
        let place = tokio::select! {
            biased;
            place = own.clone().acquire_owned() => place,
            place = unanswered.clone().acquire_owned() => place,
        };
        let (connection, handler) = (connection.clone(), handler.clone());
        spawn_local(async move {
            if timeout(IDLE_TIMEOUT, answer(stream, &connection, &handler)).await.is_err() {
                connection.close(NO_ERROR, b"");
            }
            drop(place);
        });
    }
}

async fn answer(
    (mut sending, mut receiving): (SendStream, RecvStream),
    connection: &Connection,
    handler: &Handler,
) {
    let read = match receiving.read_to_end(2 + MAX_QUERY_BYTES).await {
        Ok(read) => read,
        Err(ReadToEndError::TooLong) => Vec::new(),
        Err(ReadToEndError::Read(_)) => return,
    };
    let Some(query) = unframed(&read) else {
        handler.counters.dropped.update(|count| count + 1);
        return connection.close(PROTOCOL_ERROR, b"");
    };
    match (handler.answer)(connection.remote_address(), Bytes::copy_from_slice(query)).await {
        // Dropping the stream ends it. An error means that the client has gone.
        Some(answer) => drop(sending.write_all(&framed(&answer)).await),
        None => connection.close(PROTOCOL_ERROR, b""),
    }
}
