//! What a name server demands of a record's data, beyond its fields.

use pqdns_wire::Rtype;

use super::field::{HAS_NO_KEY, strings};
use super::patterns::is_substitution;
use crate::error::Parsed;
use crate::name;

const PRIVATE_NAME: u8 = 253;
const MIN_ZONE_DIGEST_BYTES: usize = 12;

/// `rdata` has all the fields of its type.
pub(super) fn check_meaning(rtype: Rtype, rdata: &[u8]) -> Parsed<()> {
    let require = |holds: bool, cause: &str| if holds { Ok(()) } else { Err(cause.to_string()) };
    match rtype {
        Rtype::DS | Rtype::CDS | Rtype::DLV | Rtype::TA => {
            check_digest(&rdata[3..], &[(1, 20), (2, 32), (4, 48)])
        }
        Rtype::SSHFP => check_digest(&rdata[1..], &[(1, 20), (2, 32)]),
        Rtype::ZONEMD => {
            check_digest(&rdata[5..], &[(1, 48), (2, 64)])?;
            require(rdata[6..].len() >= MIN_ZONE_DIGEST_BYTES, "the digest has under 12 bytes")
        }
        Rtype::KEY | Rtype::RKEY => {
            let (flags, algorithm, key) = (u16::from_be_bytes([rdata[0], rdata[1]]), rdata[3], &rdata[4..]);
            require(rtype != Rtype::RKEY || flags == 0, "the flags are not 0")?;
            let has_none = rtype == Rtype::KEY && flags & HAS_NO_KEY == HAS_NO_KEY;
            require(has_none == key.is_empty(), "the flags and the data differ on whether there is a key")?;
            let is_named = algorithm != PRIVATE_NAME || has_none || name::length(key).is_some();
            require(is_named, "a key of algorithm 253 does not start with a name")
        }
        Rtype::X25 => {
            let digits = &rdata[1..];
            require(
                digits.len() >= 4 && digits.iter().all(u8::is_ascii_digit),
                "the address is not 4 or more digits",
            )
        }
        Rtype::ISDN => require(strings(rdata).count() <= 2, "there are more than two strings"),
        Rtype::NAPTR => {
            let rule = strings(&rdata[4..]).nth(2).unwrap_or_default();
            require(
                rule.is_empty() || is_substitution(rule),
                "the rule is not of the form !PATTERN!REPLACEMENT!",
            )
        }
        _ => Ok(()),
    }
}

/// `data` is the digest's type, and then the digest.
fn check_digest(data: &[u8], lengths: &[(u8, usize)]) -> Parsed<()> {
    let (digest_type, found) = (data[0], data.len() - 1);
    match lengths.iter().find(|&&(known, wanted)| known == digest_type && wanted != found) {
        Some((_, wanted)) => Err(format!("a digest of type {digest_type} has {wanted} bytes, not {found}")),
        None => Ok(()),
    }
}
