//! What became of a query: one line of the output.

use std::borrow::Cow;
use std::fmt::Display;

use pqdns_timing::{MILLISECOND, Nanos};
use pqdns_wire::{Edns, Message, OptRcode, Rtype};
use serde::{Serialize, Serializer};

const NOERROR: u16 = 0;
const SERVFAIL: u16 = 2;
const NXDOMAIN: u16 = 3;
const YXDOMAIN: u16 = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    Secure,
    Insecure,
    Bogus,
    #[default]
    Failed,
}

/// The default is a query that got no answer.
#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub latency_ms: Option<f64>,
    rcode: Option<Cow<'static, str>>,
    pub security: Security,
    extended_error: Option<u16>,
    extended_error_text: Option<String>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub index: usize,
    pub name: String,
    #[serde(rename = "type", serialize_with = "as_text")]
    pub rtype: Rtype,
    /// The port and the ID.
    #[serde(serialize_with = "with_slash")]
    pub cause: (u16, u16),
    pub sent_ns: i64,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub truncated: bool,
}

fn as_text<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

fn with_slash<S: Serializer>((port, id): &(u16, u16), serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{port}/{id}"))
}

/// The Extended DNS Errors of RFC 8914 that are about validation.
fn is_dnssec_error(code: u16) -> bool {
    matches!(code, 1 | 2 | 5..=12)
}

/// A reply may carry several; the first about validation says most.
fn extended_error(edns: &Edns) -> Option<(u16, String)> {
    let options = edns.options.iter().filter(|(option, _)| *option == Edns::EXTENDED_ERROR);
    let errors = options.filter_map(|(_, data)| data.split_first_chunk());
    let (code, text) = errors.min_by_key(|(code, _)| !is_dnssec_error(u16::from_be_bytes(**code)))?;
    Some((u16::from_be_bytes(*code), String::from_utf8_lossy(text).trim_end_matches('\0').into()))
}

pub fn rcode_name(rcode: u16) -> Cow<'static, str> {
    let name = OptRcode::masked_from_int(rcode).to_mnemonic_str();
    name.map_or_else(|| format!("RCODE{rcode}").into(), Cow::from)
}

impl Verdict {
    pub fn of(reply: &Message, latency: Nanos) -> Self {
        let (edns, well_formed) = reply.edns().map_or((None, false), |edns| (edns, true));
        let upper_bits = edns.as_ref().map_or(0, |edns| u16::from(edns.extended_rcode) << 4);
        let rcode = upper_bits | u16::from(reply.header.rcode().to_int());
        let (extended_error, extended_error_text) = edns.as_ref().and_then(extended_error).unzip();
        let security = match rcode {
            _ if !well_formed || reply.header.tc() => Security::Failed,
            NOERROR | NXDOMAIN | YXDOMAIN if reply.header.ad() => Security::Secure,
            NOERROR | NXDOMAIN | YXDOMAIN => Security::Insecure,
            SERVFAIL if extended_error.is_some_and(is_dnssec_error) => Security::Bogus,
            _ => Security::Failed,
        };
        Self {
            latency_ms: Some(latency as f64 / MILLISECOND as f64),
            rcode: Some(rcode_name(rcode)),
            security,
            extended_error,
            extended_error_text,
        }
    }
}
