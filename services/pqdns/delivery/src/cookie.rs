//! DNS cookies (RFC 7873). They belong to the hop between the sidecars, and never pass beyond it.

use std::net::IpAddr;

use bytes::Bytes;
use pqdns_crypto::Hash;
use pqdns_wire::{Edns, Message};

pub(crate) const CLIENT_BYTES: usize = 8;
const SERVER_BYTES: usize = 16;
/// The option's code and length, and the longest pair of cookies.
pub(crate) const MAX_OPTION_BYTES: usize = 4 + CLIENT_BYTES + 32;
/// BADCOOKIE is 23: its upper bits go in OPT, its lower four in the header.
pub(crate) const BADCOOKIE: (u8, u8) = (1, 7);

/// RFC 7873, 5.2.2.
pub(crate) fn is_well_formed(option: &[u8]) -> bool {
    matches!(option.len(), CLIENT_BYTES | 16..=40)
}

pub(crate) fn of(message: &Message) -> Option<Bytes> {
    message.edns().ok()??.option(Edns::COOKIE).cloned()
}

/// Replaces or removes the option, and says whether that changed anything. A message without OPT stays as it is.
pub(crate) fn set(message: &mut Message, option: Option<&Bytes>) -> bool {
    let Ok(Some(mut edns)) = message.edns() else { return false };
    if edns.option(Edns::COOKIE) == option {
        return false;
    }
    edns.options.retain(|(code, _)| *code != Edns::COOKIE);
    edns.options.extend(option.map(|option| (Edns::COOKIE, option.clone())));
    message.set_edns(Some(&edns));
    true
}

/// Makes server cookies as in RFC 7873, B.2, but with no time in them: a repeated reply must be identical.
pub(crate) struct Secret([u8; 32]);

impl Secret {
    pub fn random() -> Self {
        Self(rand::random())
    }

    /// The option that answers a well-formed one, and whether that one already held the right server cookie.
    pub fn answer(&self, option: &[u8], client: IpAddr) -> Option<(Bytes, bool)> {
        let (client_cookie, presented) = option.split_at_checked(CLIENT_BYTES)?;
        let address = match client {
            IpAddr::V4(address) => address.to_ipv6_mapped(),
            IpAddr::V6(address) => address,
        };
        let mac = Hash::Sha256.hmac(&self.0, &[client_cookie, &address.octets()].concat());
        let ours = &mac[..SERVER_BYTES];
        // No early exit, so that timing does not tell how much of a guess was right.
        let difference = ours.iter().zip(presented).fold(0, |difference, (a, b)| difference | (a ^ b));
        Some(([client_cookie, ours].concat().into(), presented.len() == SERVER_BYTES && difference == 0))
    }
}
