use std::collections::HashMap;
use std::time::Instant;

use bytes::Bytes;
use pqdns_wire::Rtype;

use super::timer::Timer;
use crate::cookie;

/// What earlier exchanges have taught about one server.
#[derive(Debug)]
pub struct Peer {
    pub(crate) timer: Timer,
    /// The COOKIE option to send: our cookie and, once known, the server's.
    pub(crate) cookie: Bytes,
    /// How many QBF requests the last answer took, by zone and query type.
    pub(crate) fragment_counts: HashMap<(Bytes, Rtype), usize>,
    pub(crate) refused_ciphertext_at: Option<Instant>,
}

impl Default for Peer {
    fn default() -> Self {
        Self {
            timer: Timer::default(),
            cookie: Bytes::copy_from_slice(&rand::random::<[u8; cookie::CLIENT_BYTES]>()),
            fragment_counts: HashMap::new(),
            refused_ciphertext_at: None,
        }
    }
}

impl Peer {
    pub(crate) fn has_server_cookie(&self) -> bool {
        self.cookie.len() > cookie::CLIENT_BYTES
    }

    pub(crate) fn forget_server_cookie(&mut self) {
        self.cookie.truncate(cookie::CLIENT_BYTES);
    }

    /// Whether a reply with this option may be from the server (RFC 7873, 5.3). Keeps its cookie if so.
    pub(crate) fn accept_cookie(&mut self, option: Option<Bytes>) -> bool {
        let Some(option) = option else { return !self.has_server_cookie() };
        let ours =
            cookie::is_well_formed(&option) && option.starts_with(&self.cookie[..cookie::CLIENT_BYTES]);
        if ours && option.len() > cookie::CLIENT_BYTES {
            self.cookie = Bytes::copy_from_slice(&option);
        }
        ours
    }
}
