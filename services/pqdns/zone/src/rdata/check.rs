//! What a name server demands of a record's data, beyond its fields.

use pqdns_wire::Rtype;

use super::field::{HAS_NO_KEY, strings};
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

/// RFC 3402, 3.2.
fn is_substitution(rule: &[u8]) -> bool {
    let (delimiter, mut parts, mut bytes) = (rule[0], vec![Vec::new()], rule[1..].iter().copied());
    let mut highest_reference = 0;
    while let Some(byte) = bytes.next() {
        let part = parts.len() - 1;
        if byte == delimiter {
            parts.push(Vec::new());
            continue;
        }
        parts[part].push(byte);
        match (byte == b'\\').then(|| bytes.next()) {
            Some(Some(b'0')) if part == 1 => return false,
            Some(Some(digit @ b'1'..=b'9')) if part == 1 => {
                highest_reference = highest_reference.max(digit - b'0')
            }
            Some(escaped) => parts[part].extend(escaped),
            None => {}
        }
    }
    let [pattern, _, flags] = &parts[..] else { return false };
    !matches!(delimiter, b'0'..=b'9' | b'\\' | b'i')
        && !rule.contains(&0)
        && flags.iter().all(|&flag| flag == b'i')
        && groups_in(pattern).is_some_and(|groups| groups >= highest_reference.into())
}

/// Of a POSIX extended regular expression. `None` if it is empty, leaves a bracket open or repeats nothing.
fn groups_in(mut pattern: &[u8]) -> Option<usize> {
    let (mut groups, mut open, mut has_atom) = (0, 0, false);
    pattern.first()?;
    while let Some((&byte, mut rest)) = pattern.split_first() {
        match byte {
            b'\\' => rest = rest.get(1..)?,
            b'[' => {
                let members = rest.strip_prefix(b"^").unwrap_or(rest).get(1..)?;
                rest = &members[members.iter().position(|&byte| byte == b']')? + 1..];
            }
            b'(' => (groups, open) = (groups + 1, open + 1),
            b')' if open > 0 => open -= 1,
            b'*' | b'+' | b'?' if !has_atom => return None,
            _ => {}
        }
        (has_atom, pattern) = (!b"(|^$*+?".contains(&byte), rest);
    }
    (open == 0).then_some(groups)
}
