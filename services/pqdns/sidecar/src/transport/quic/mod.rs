//! DNS over QUIC (RFC 9250): a stream for each query.

mod client;
mod server;
mod socket;

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use pqdns_delivery::{Cryptography, DEFAULT_MAX_UDP_SIZE};
use quinn::{Endpoint, EndpointConfig, ServerConfig, TokioRuntime, TransportConfig, VarInt};

use super::limits::IDLE_TIMEOUT;
use super::{Connector, Handler, Protocol, Transport, handshake, tcp};
use crate::daemon;

const ALPN: &[u8] = b"doq";
/// RFC 9250, 4.3.
const NO_ERROR: VarInt = VarInt::from_u32(0);
const PROTOCOL_ERROR: VarInt = VarInt::from_u32(2);
/// What one connection may hold of each direction's data.
const WINDOW_BYTES: u32 = 1 << 20;

pub(super) struct Quic;

impl Transport for Quic {
    fn protocol(&self) -> Protocol {
        Protocol::Udp
    }

    fn connector(&self, server: SocketAddr, key_exchange: Cryptography) -> io::Result<Rc<dyn Connector>> {
        client::connector(handshake::address_of(server)?, key_exchange)
    }

    fn listen(&self, address: SocketAddr, certificate: Cryptography, handler: Rc<Handler>) -> io::Result<()> {
        tcp::server::listen(address, false, handler.clone())?;
        server::listen(handshake::address_of(address)?, certificate, handler)
    }
}

/// `streams` is how many the other end may open at once.
fn transport_config(streams: u32) -> Arc<TransportConfig> {
    let mut config = TransportConfig::default();
    config.max_concurrent_bidi_streams(streams.into()).max_concurrent_uni_streams(0u32.into());
    config.max_idle_timeout(IDLE_TIMEOUT.try_into().ok()).datagram_receive_buffer_size(None);
    config.send_window(WINDOW_BYTES.into()).receive_window(WINDOW_BYTES.into());
    // Datagrams as large as the other deliveries', each handed to the kernel by itself.
    config.initial_mtu(DEFAULT_MAX_UDP_SIZE).mtu_discovery_config(None).enable_segmentation_offload(false);
    config.into()
}

fn endpoint(address: SocketAddr, server: Option<ServerConfig>) -> io::Result<Endpoint> {
    let socket = Arc::new(socket::Unjoined::new(daemon::listen_udp(address)?.into_std()?)?);
    Endpoint::new_with_abstract_socket(EndpointConfig::default(), server, socket, Arc::new(TokioRuntime))
}
