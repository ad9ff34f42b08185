//! How a query was asked, as far as that decides its answer.

use std::fmt;

use crate::Rtype;

/// dig's, unless its options say otherwise.
const DEFAULT_UDP_SIZE: u16 = 1232;

/// Not for a transfer, or another type that no zone holds (RFC 6895, 3.1).
pub fn asks_for_data(rtype: Rtype) -> bool {
    !matches!(rtype.to_int(), 0 | 41 | 128..=254)
}

/// Its text form is dig's options, such as `+bufsize=1232 +dnssec +cookie`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct QueryOptions {
    /// `None` without EDNS.
    pub udp_size: Option<u16>,
    pub dnssec_ok: bool,
    pub cookie: bool,
    pub tcp: bool,
}

impl QueryOptions {
    pub fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let mut options = Self { udp_size: Some(DEFAULT_UDP_SIZE), ..Self::default() };
        for word in words {
            match word {
                "+noedns" => options.udp_size = None,
                "+dnssec" => options.dnssec_ok = true,
                "+cookie" => options.cookie = true,
                "+tcp" => options.tcp = true,
                _ => {
                    let size = word.strip_prefix("+bufsize=").and_then(|size| size.parse().ok());
                    let unknown =
                        || format!("{word:?} is none of +noedns, +bufsize=N, +dnssec, +cookie, +tcp");
                    options.udp_size = Some(size.ok_or_else(unknown)?);
                }
            }
        }
        if options.udp_size.is_none() && (options.dnssec_ok || options.cookie) {
            return Err("+dnssec and +cookie need EDNS; remove +noedns".into());
        }
        Ok(options)
    }

    /// The largest answer that comes whole (RFC 6891, 6.2.3).
    pub fn limit(&self) -> u16 {
        if self.tcp { u16::MAX } else { self.udp_size.unwrap_or(0).max(512) }
    }
}

impl fmt::Display for QueryOptions {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.udp_size {
            Some(size) => write!(out, "+bufsize={size}")?,
            None => out.write_str("+noedns")?,
        }
        let flags = [(self.dnssec_ok, " +dnssec"), (self.cookie, " +cookie"), (self.tcp, " +tcp")];
        flags.into_iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, word)| out.write_str(word))
    }
}
