//! DNS over TLS (RFC 7858): TCP's client and server, with a handshake between.

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use pqdns_delivery::Cryptography;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::client::TlsStream;
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::limits::{IDLE_TIMEOUT, SILENCE, timed_out};
use super::tcp::client::{self, Dialer};
use super::tcp::server;
use super::{Connector, Handler, Protocol, Transport, handshake};

const ALPN: &[u8] = b"dot";

pub(super) struct Tls;

impl Transport for Tls {
    fn protocol(&self) -> Protocol {
        Protocol::Tcp
    }

    fn connector(&self, server: SocketAddr, key_exchange: Cryptography) -> io::Result<Rc<dyn Connector>> {
        let connector = TlsConnector::from(Arc::new(handshake::client(ALPN, key_exchange)?));
        Ok(client::connector(
            handshake::address_of(server)?,
            Sessions { connector, name: server.ip().into() },
        ))
    }

    fn listen(&self, address: SocketAddr, certificate: Cryptography, handler: Rc<Handler>) -> io::Result<()> {
        server::listen(address, false, handler.clone())?;
        let acceptor = TlsAcceptor::from(Arc::new(handshake::server(ALPN, certificate)?));
        server::listen_with(handshake::address_of(address)?, false, handler, move |stream| {
            let accepted = timeout(IDLE_TIMEOUT, acceptor.accept(stream));
            async { accepted.await.ok()?.ok() }
        })
    }
}

/// Its configuration holds the tickets that the server gave.
struct Sessions {
    connector: TlsConnector,
    name: ServerName<'static>,
}

impl Dialer for Sessions {
    type Stream = TlsStream<TcpStream>;

    async fn finish(&self, stream: TcpStream) -> io::Result<Self::Stream> {
        let handshake = timeout(SILENCE, self.connector.connect(self.name.clone(), stream));
        handshake.await.map_err(|_| timed_out("no TLS handshake", SILENCE))?
    }

    fn socket(stream: &Self::Stream) -> &TcpStream {
        stream.get_ref().0
    }
}
