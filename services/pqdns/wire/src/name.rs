use std::str::FromStr;

use bytes::Bytes;

use crate::WireError;

/// An absolute name. It keeps its case; `==`, hashing and order (RFC 4034, 6.1) ignore case.
pub type Name = domain::base::Name<Bytes>;

/// Reads presentation form, with or without the final dot.
pub fn parse_name(text: &str) -> Result<Name, String> {
    Name::from_str(text).map_err(|cause| format!("'{text}' is not a domain name: {cause}"))
}

/// Presentation form with the final dot, escaped so that it is one token of a zone file.
pub fn show_name(name: &Name) -> String {
    if name.is_root() {
        return ".".into();
    }
    let mut text = String::with_capacity(name.len());
    for label in name.iter().filter(|label| !label.is_root()) {
        for &byte in label.as_slice() {
            match byte {
                b'.' | b'\\' | b'"' | b'(' | b')' | b';' | b'@' | b'$' => text.extend(['\\', byte as char]),
                0x21..=0x7e => text.push(byte as char),
                _ => text.push_str(&format!("\\{byte:03}")),
            }
        }
        text.push('.');
    }
    text
}

/// Splits an uncompressed name off the front of `bytes`.
pub fn split_name(bytes: &Bytes) -> Result<(Name, Bytes), WireError> {
    let end = name_len(bytes)?;
    Ok((Name::from_octets(bytes.slice(..end)).map_err(|_| WireError::Name)?, bytes.slice(end..)))
}

/// The length of the uncompressed name at the front of `bytes`.
#[inline]
pub fn name_len(bytes: &[u8]) -> Result<usize, WireError> {
    let mut at = 0;
    loop {
        match *bytes.get(at).ok_or(WireError::Short)? {
            0 => return Ok(at + 1),
            length @ 1..=63 if at + usize::from(length) < 254 => at += 1 + usize::from(length),
            _ => return Err(WireError::Name),
        }
    }
}

/// `label.parent`, unless the label or the name would be too long.
pub fn child(label: &[u8], parent: &Name) -> Option<Name> {
    let length = u8::try_from(label.len()).ok().filter(|length| (1..=63).contains(length))?;
    Name::from_octets([&[length], label, parent.as_slice()].concat().into()).ok()
}

pub fn wildcard(parent: &Name) -> Option<Name> {
    child(b"*", parent)
}

/// The longest name that both end with.
pub fn common_ancestor(a: &Name, b: &Name) -> Name {
    a.iter_suffixes().find(|suffix| b.ends_with(suffix)).unwrap_or_else(Name::root)
}
