//! The checks that every query passes, and the cookies that go with its replies.

use std::net::SocketAddr;

use bytes::Bytes;
use pqdns_wire::{Edns, Message, Opcode, Rcode, Rtype};

use super::Request;
use crate::packet::Packet;
use crate::{MAX_QUERY_BYTES, PLAIN_DATAGRAM_BYTES, ServerSettings, cookie};

pub(super) struct Gate {
    /// The bounds on a client's EDNS size.
    smallest: u16,
    largest: u16,
    secret: Option<cookie::Secret>,
}

/// A request that passed the checks that all deliveries share.
pub(super) struct Admitted {
    pub request: Request,
    /// Its bytes, if the name server may have them as they are.
    pub verbatim: Option<Bytes>,
}

impl Gate {
    pub fn new(settings: &ServerSettings) -> Self {
        let carrier = settings.delivery.carrier(settings.second_delivery);
        Self {
            smallest: settings.delivery.min_udp_size,
            largest: settings.delivery.largest_datagram(settings.max_udp_size, settings.second_delivery),
            secret: (settings.cookies || carrier.always_uses_cookies).then(cookie::Secret::random),
        }
    }

    pub fn needs_cookies(&self) -> bool {
        self.secret.is_some()
    }

    /// `Err` holds the reply to send instead, if any.
    pub fn admit(&self, client: SocketAddr, bytes: &[u8]) -> Result<Admitted, Option<Bytes>> {
        let parsed = (bytes.len() <= MAX_QUERY_BYTES).then(|| Message::parse(bytes).ok()).flatten();
        let Some(mut message) = parsed.filter(|message| !message.header.qr()) else {
            return Err(None);
        };
        let edns = message.edns();
        let (size, mut reply_edns, option) = match &edns {
            Ok(Some(edns)) => {
                let ours = Edns::new(self.largest, edns.dnssec_ok);
                (edns.udp_size.max(self.smallest), Some(ours), edns.option(Edns::COOKIE))
            }
            _ => (PLAIN_DATAGRAM_BYTES, None, None),
        };
        let error = match &message.question {
            // The name server would see these come from loopback, which its access rules may trust.
            _ if message.header.opcode() != Opcode::QUERY => Some(Rcode::NOTIMP),
            Some(question) if matches!(question.rtype, Rtype::AXFR | Rtype::IXFR) => Some(Rcode::NOTIMP),
            Some(_) if edns.is_ok() && option.is_none_or(|option| cookie::is_well_formed(option)) => None,
            _ => Some(Rcode::FORMERR),
        };
        let mut has_valid_cookie = false;
        if let (None, Some(secret), Some(option), Some(ours)) = (error, &self.secret, option, &mut reply_edns)
            && let Some((option, valid)) = secret.answer(option, client.ip())
        {
            ours.options.push((Edns::COOKIE, option));
            has_valid_cookie = valid;
        }
        let verbatim = (!cookie::set(&mut message, None)).then(|| Bytes::copy_from_slice(bytes));
        let (limit, over_ipv6) = (size.min(self.largest).into(), client.ip().to_canonical().is_ipv6());
        let request = Request { message, limit, reply_edns, has_valid_cookie, over_ipv6 };
        if let Some(rcode) = error {
            return Err(Some(request.fit(request.reply(rcode), None)));
        }
        Ok(Admitted { request, verbatim })
    }
}

/// `None` if there is no cookie to add, or no room for it.
pub(super) fn with_cookie(request: &Request, answer: &Packet) -> Option<Packet> {
    let option = request.cookie()?;
    let mut message = answer.message.clone();
    if !cookie::set(&mut message, Some(option)) {
        // An error from the name server may lack OPT, but a reply without the cookie would be dropped.
        message.set_edns(request.reply_edns.as_ref());
    }
    Packet::encode(message, answer.is_compressed()).ok()
}

/// BADCOOKIE with the right cookie; REFUSED for a client that sent none.
pub(super) fn cookie_refusal(request: &Request) -> Bytes {
    let (upper, lower) = cookie::BADCOOKIE;
    let Some(edns) = request.reply_edns.clone().filter(|_| request.cookie().is_some()) else {
        return request.fit(request.reply(Rcode::REFUSED), None);
    };
    let mut reply = request.reply(Rcode::masked_from_int(lower));
    reply.set_edns(Some(&Edns { extended_rcode: upper, ..edns }));
    request.fit(reply, None)
}
