//! DNS over TCP (RFC 7766).

pub(crate) mod client;
pub(crate) mod server;

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use pqdns_delivery::Cryptography;

use super::{Connector, Handler, Protocol, Transport};

pub(super) struct Tcp;

impl Transport for Tcp {
    fn protocol(&self) -> Protocol {
        Protocol::Tcp
    }

    fn connector(&self, server: SocketAddr, _: Cryptography) -> io::Result<Rc<dyn Connector>> {
        Ok(client::plain(server))
    }

    fn listen(&self, address: SocketAddr, _: Cryptography, handler: Rc<Handler>) -> io::Result<()> {
        server::listen(address, false, handler)
    }
}
