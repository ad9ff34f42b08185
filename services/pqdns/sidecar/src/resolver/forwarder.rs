//! Standing alone: ordinary DNS in front, one delivery to one server behind.

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use bytes::Bytes;
use pqdns_channel::ZoneFacts;
use pqdns_datagrams::Inbox;
use pqdns_delivery::{Cryptography, MAX_DATAGRAM_BYTES, MAX_QUERY_BYTES, PLAIN_DATAGRAM_BYTES, TransportId};
use pqdns_wire::{Edns, Message, Opcode, Rcode, Rtype};
use tokio::task::spawn_local;

use super::Route;
use super::intercept::Shared;
use super::upstream::Upstream;
use crate::daemon;
use crate::transport::{self, FrontCounters};

/// RFC 8914, 4.23.
const NO_REACHABLE_AUTHORITY: u16 = 22;

struct Forwarder {
    upstream: Rc<Upstream>,
    route: Route,
    shared: Option<Rc<Shared>>,
}

pub(super) fn listen(
    address: SocketAddr,
    route: Route,
    upstream: Rc<Upstream>,
    shared: Option<Rc<Shared>>,
) -> io::Result<Rc<FrontCounters>> {
    let socket = Rc::new(daemon::listen_udp(address)?);
    let forwarder = Rc::new(Forwarder { upstream, route, shared });
    let over_udp = forwarder.clone();
    spawn_local(async move {
        let mut inbox = Inbox::new(MAX_QUERY_BYTES + 1);
        loop {
            for (query, client) in inbox.receive(&socket).await.into_iter().flatten() {
                let (socket, forwarder, query) = (socket.clone(), over_udp.clone(), query.to_vec());
                spawn_local(async move {
                    if let Some(reply) = forward(&forwarder, client, &query, true).await {
                        // The client asks again, as after any loss.
                        let _ = socket.send_to(&reply, client).await;
                    }
                });
            }
        }
    });
    transport::listen(TransportId::Tcp, address, Cryptography::Classical, move |client, query| {
        let forwarder = forwarder.clone();
        Box::pin(async move { forward(&forwarder, client, &query, false).await })
    })
}

async fn forward(
    Forwarder { upstream, route, shared }: &Forwarder,
    client: SocketAddr,
    bytes: &[u8],
    over_udp: bool,
) -> Option<Bytes> {
    let query =
        Message::parse(bytes).ok().filter(|query| !query.header.qr() && bytes.len() <= MAX_QUERY_BYTES);
    let Some(query) = query else {
        upstream.count_dropped();
        return None;
    };
    let (Ok(edns), Some(question)) = (query.edns(), &query.question) else {
        upstream.count_dropped();
        return encode(query.reply(Rcode::FORMERR), None);
    };
    let mut reply_edns = edns.as_ref().map(|edns| Edns::new(MAX_DATAGRAM_BYTES, edns.dnssec_ok));
    if query.header.opcode() != Opcode::QUERY || matches!(question.rtype, Rtype::AXFR | Rtype::IXFR) {
        upstream.count_dropped();
        return encode(query.reply(Rcode::NOTIMP), reply_edns);
    }
    let limit = edns.map_or(0, |edns| edns.udp_size).clamp(PLAIN_DATAGRAM_BYTES, MAX_DATAGRAM_BYTES);
    // Nothing here validates, so no KEM key is offered, and a client never sees a MAC.
    let cause = format!("{}/{}", client.port(), query.header.id());
    let exchange = async {
        let (_, asked) = upstream.ask(&cause, &[*route], bytes, &ZoneFacts::default()).await;
        asked.map(|answer| answer.message).map_err(|failure| failure.to_string())
    };
    let result = match shared {
        Some(shared) => shared.answer(route.host, &query, over_udp.then_some(limit.into()), exchange).await,
        None => exchange.await,
    };
    match result {
        Ok(answer) if over_udp && answer.len() > limit.into() => {
            let mut reply = query.reply(Rcode::NOERROR);
            reply.header.set_tc(true);
            encode(reply, reply_edns)
        }
        Ok(answer) => Some([&bytes[..2], &answer[2..]].concat().into()),
        Err(mut text) => {
            if let Some(edns) = &mut reply_edns {
                // Short enough for 512 bytes beside the longest question.
                text.retain(|character| character.is_ascii());
                text.truncate(200);
                edns.add_extended_error(NO_REACHABLE_AUTHORITY, &text);
            }
            encode(query.reply(Rcode::SERVFAIL), reply_edns)
        }
    }
}

fn encode(mut reply: Message, edns: Option<Edns>) -> Option<Bytes> {
    reply.set_edns(edns.as_ref());
    reply.encode(false).ok().map(Into::into)
}
