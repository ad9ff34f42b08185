//! DNS over TCP (RFC 7766).

pub(crate) mod client;
pub(crate) mod server;

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use super::{Calls, Handler, Mode, Protocol, Transport};

pub(super) struct Tcp;

impl Transport for Tcp {
    fn protocol(&self) -> Protocol {
        Protocol::Tcp
    }

    fn connect(&self, server: SocketAddr, mode: Mode, calls: Calls) {
        tokio::task::spawn_local(client::run(server, mode, calls));
    }

    fn listen(&self, address: SocketAddr, handler: Rc<Handler>) -> io::Result<()> {
        server::listen(address, handler)
    }
}
