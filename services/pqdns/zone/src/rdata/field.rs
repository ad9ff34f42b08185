//! The kinds of field that record data is made of: how each is read, measured and written.

use std::net::{Ipv4Addr, Ipv6Addr};

pub(crate) use data_encoding::BASE32_DNSSEC as BASE32;
use data_encoding::{BASE64, Encoding, HEXLOWER, HEXLOWER_PERMISSIVE};
use pqdns_wire::{Bytes, Rtype, TypeBitmap};

use super::{Words, parse_type, put_type};
use crate::error::Parsed;
use crate::text::{decimal, number, parse_as, period, put_display, put_escape, put_number, quote, unescape};
use crate::{name, time};

#[derive(Clone, Copy)]
pub(super) enum Field {
    U8,
    U16,
    U32,
    Period,
    Time,
    Type,
    Algorithm,
    /// A byte that may be given by name.
    Named(&'static [(&'static str, u8)]),
    /// A number, or names joined by `|`.
    KeyFlags,
    CertificateType,
    Ipv4,
    Ipv6,
    /// Four groups of 16 bits (RFC 6742).
    Locator,
    Eui(usize),
    /// Lowered for signing (RFC 4034, 6.2).
    Name,
    /// Signed as it is written (RFC 3597, 7; RFC 6840, 5.1).
    CasedName,
    Text,
    /// A string of letters and digits, without quotes.
    Tag,
    Salt,
    Base32,
    // Each of the others runs to the end of the data.
    Texts,
    LongText,
    Hex,
    OptionalHex,
    Base64,
    OptionalBase64,
    Bitmap,
    Own(OwnSyntax),
}

/// The tail of a type whose form is unlike any other's.
#[derive(Clone, Copy)]
pub(super) struct OwnSyntax {
    pub parse: fn(&mut Words, &mut Vec<u8>) -> Parsed<()>,
    pub is_valid: fn(&[u8]) -> bool,
}

#[rustfmt::skip]
const ALGORITHMS: &[(&str, u8)] = &[
    ("RSAMD5", 1), ("DH", 2), ("DSA", 3), ("RSASHA1", 5), ("NSEC3DSA", 6), ("DSA-NSEC3-SHA1", 6),
    ("NSEC3RSASHA1", 7), ("RSASHA1-NSEC3-SHA1", 7), ("RSASHA256", 8), ("RSASHA512", 10), ("ECCGOST", 12),
    ("ECC-GOST", 12), ("ECDSAP256SHA256", 13), ("ECDSAP384SHA384", 14), ("ED25519", 15), ("ED448", 16),
    ("MLDSA44", 18), ("INDIRECT", 252), ("PRIVATEDNS", 253), ("PRIVATEOID", 254),
];

#[rustfmt::skip]
const CERTIFICATE_TYPES: &[(&str, u16)] = &[
    ("PKIX", 1), ("SPKI", 2), ("PGP", 3), ("IPKIX", 4), ("ISPKI", 5), ("IPGP", 6), ("ACPKIX", 7),
    ("IACPKIX", 8), ("URI", 253), ("OID", 254),
];

/// The flags of a KEY record that has no key (RFC 2535, 3.1.2).
pub(super) const HAS_NO_KEY: u16 = 0xc000;

#[rustfmt::skip]
const KEY_FLAGS: &[(&str, u16)] = &[
    ("NOCONF", 0x4000), ("NOAUTH", 0x8000), ("NOKEY", HAS_NO_KEY), ("USER", 0), ("ZONE", 0x100), ("HOST", 0x200),
    ("REVOKE", 0x80), ("KSK", 1),
];

impl Field {
    pub fn parse(self, words: &mut Words, out: &mut Vec<u8>) -> Parsed<()> {
        let start = out.len();
        match self {
            Self::U8 => out.push(number(words.required()?)?),
            Self::U16 => out.extend(number::<u16>(words.required()?)?.to_be_bytes()),
            Self::U32 => out.extend(number::<u32>(words.required()?)?.to_be_bytes()),
            Self::Period => out.extend(read(words, "a period, such as 3600 or 1h", period)?.to_be_bytes()),
            Self::Time => {
                out.extend((read(words, "a time, YYYYMMDDHHmmSS", time::parse_field)? as u32).to_be_bytes())
            }
            Self::Type => out.extend(
                read(words, "a record type", |word| parse_type(word).or(decimal(word).map(Rtype::from_int)))?
                    .to_int()
                    .to_be_bytes(),
            ),
            Self::Algorithm => out.push(named(words.required()?, ALGORITHMS)?),
            Self::Named(names) => out.push(named(words.required()?, names)?),
            Self::KeyFlags => {
                let mut flags = words.required()?.split(|&byte| byte == b'|');
                out.extend(
                    flags
                        .try_fold(0, |all, flag| named(flag, KEY_FLAGS).map(|bits| all | bits))?
                        .to_be_bytes(),
                );
            }
            Self::CertificateType => out.extend(named(words.required()?, CERTIFICATE_TYPES)?.to_be_bytes()),
            Self::Ipv4 => out.extend(ipv4(words.required()?)?),
            Self::Ipv6 => out.extend(ipv6(words.required()?)?),
            Self::Locator => {
                out.extend(read(words, "a 64-bit locator", |word| hex_groups(word, b':', 4, 2))?)
            }
            Self::Eui(bytes) => out.extend(read(words, "an EUI", |word| hex_groups(word, b'-', bytes, 1))?),
            Self::Name => {
                words.name(out)?;
                // A label's length is at most 63, so never an upper-case letter.
                out[start..].make_ascii_lowercase();
            }
            Self::CasedName => words.name(out)?,
            Self::Text | Self::Tag => counted(out, |out| unescape(words.required()?, out))?,
            Self::Salt if words.skip_unquoted(b"-") => out.push(0),
            Self::Salt => counted(out, |out| decode_hex(words.required()?, out))?,
            Self::Base32 => counted(out, |out| decode(&BASE32, "base32hex", words.required()?, out))?,
            Self::Texts => words.try_for_each(|word| counted(out, |out| unescape(word, out)))?,
            Self::LongText => unescape(words.required()?, out)?,
            Self::Hex | Self::OptionalHex => decode_hex(&words.join(), out)?,
            Self::Base64 | Self::OptionalBase64 => decode_base64(&words.join(), out)?,
            Self::Bitmap => {
                let types = words
                    .map(|word| parse_type(word).ok_or_else(|| format!("{} is not a type", quote(word))));
                out.extend(TypeBitmap::new(types.collect::<Parsed<Vec<_>>>()?).as_slice());
            }
            Self::Own(syntax) => (syntax.parse)(words, out)?,
        }
        Ok(())
    }

    /// How many bytes it claims at the front of `data`; `None` if it is malformed.
    pub fn width(self, data: &[u8]) -> Option<usize> {
        let string = |data: &[u8]| data.first().map(|&length| 1 + usize::from(length));
        let all_if = |valid: bool| valid.then_some(data.len());
        match self {
            Self::U8 | Self::Algorithm | Self::Named(_) => Some(1),
            Self::U16 | Self::KeyFlags | Self::Type | Self::CertificateType => Some(2),
            Self::U32 | Self::Period | Self::Time | Self::Ipv4 => Some(4),
            Self::Locator => Some(8),
            Self::Ipv6 => Some(16),
            Self::Eui(bytes) => Some(bytes),
            Self::Name | Self::CasedName => name::length(data),
            Self::Text | Self::Salt => string(data),
            Self::Base32 => string(data).filter(|&end| end > 1),
            Self::Tag => {
                let end = string(data)?;
                (end > 1 && data.get(1..end)?.iter().all(u8::is_ascii_alphanumeric)).then_some(end)
            }
            Self::Texts => all_if(
                !data.is_empty() && strings(data).map(|text| 1 + text.len()).sum::<usize>() == data.len(),
            ),
            Self::Hex | Self::Base64 => all_if(!data.is_empty()),
            Self::LongText | Self::OptionalHex | Self::OptionalBase64 => all_if(true),
            Self::Bitmap => {
                // RFC 4034, 4.1.2, forbids trailing zeros, which a list of types could not reproduce.
                let bitmap = TypeBitmap::parse(Bytes::copy_from_slice(data)).ok()?;
                all_if(TypeBitmap::new(bitmap.iter()) == bitmap)
            }
            Self::Own(syntax) => all_if((syntax.is_valid)(data)),
        }
    }

    /// `value` is exactly this field of a portable type.
    pub fn put(self, value: &[u8], out: &mut Vec<u8>) {
        let integer = || value.iter().fold(0u128, |sum, &byte| sum << 8 | u128::from(byte));
        match self {
            Self::U8
            | Self::U16
            | Self::U32
            | Self::Period
            | Self::Algorithm
            | Self::Named(_)
            | Self::KeyFlags => put_number(integer() as u32, out),
            Self::Time => time::put_field(integer() as u32, out),
            Self::Type => put_type(Rtype::from_int(integer() as u16), out),
            Self::Ipv4 => put_display(Ipv4Addr::from(integer() as u32), out),
            Self::Ipv6 => put_display(Ipv6Addr::from(integer()), out),
            Self::Name | Self::CasedName => name::put(value, out),
            Self::Tag => out.extend(&value[1..]),
            Self::Salt if value == [0] => out.push(b'-'),
            Self::Salt => encode(&HEXLOWER, &value[1..], out),
            Self::Base32 => encode(&BASE32, &value[1..], out),
            Self::Text | Self::Texts => {
                for text in strings(value) {
                    put_quoted(text, out);
                    out.push(b' ');
                }
                out.pop();
            }
            Self::LongText => put_quoted(value, out),
            Self::Hex | Self::OptionalHex => encode(&HEXLOWER, value, out),
            Self::Base64 => encode(&BASE64, value, out),
            Self::Bitmap => {
                for rtype in
                    TypeBitmap::parse(Bytes::copy_from_slice(value)).iter().flat_map(TypeBitmap::iter)
                {
                    out.push(b' ');
                    put_type(rtype, out);
                }
            }
            Self::CertificateType | Self::Locator | Self::Eui(_) | Self::OptionalBase64 | Self::Own(_) => {
                unreachable!("no portable type has this field")
            }
        }
    }
}

fn read<T>(words: &mut Words, what: &str, parse: impl FnOnce(&[u8]) -> Option<T>) -> Parsed<T> {
    let word = words.required()?;
    parse(word).ok_or_else(|| format!("{} is not {what}", quote(word)))
}

/// A number, or its name in `table`.
pub(super) fn named<T: TryFrom<u64> + Copy>(word: &[u8], table: &[(&str, T)]) -> Parsed<T> {
    let by_name =
        || table.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes())).map(|row| row.1);
    decimal(word).or_else(by_name).map_or_else(|| number(word), Ok)
}

pub(super) fn ipv4(word: &[u8]) -> Parsed<[u8; 4]> {
    parse_as(word, "an IPv4 address").map(|address: Ipv4Addr| address.octets())
}

pub(super) fn ipv6(word: &[u8]) -> Parsed<[u8; 16]> {
    parse_as(word, "an IPv6 address").map(|address: Ipv6Addr| address.octets())
}

fn hex_groups(word: &[u8], separator: u8, count: usize, group_bytes: usize) -> Option<Vec<u8>> {
    let mut digits = Vec::new();
    for group in word.split(|&byte| byte == separator) {
        group.first()?;
        digits.extend(std::iter::repeat_n(b'0', (2 * group_bytes).checked_sub(group.len())?));
        digits.extend(group);
    }
    HEXLOWER_PERMISSIVE.decode(&digits).ok().filter(|bytes| bytes.len() == count * group_bytes)
}

/// Puts a length byte before what `fill` appends.
pub(super) fn counted(out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>) -> Parsed<()>) -> Parsed<()> {
    let start = out.len();
    out.push(0);
    fill(out)?;
    let length = out.len() - start - 1;
    out[start] = length.try_into().map_err(|_| format!("a string has {length} bytes, and one holds 255"))?;
    Ok(())
}

/// The whole character-strings at the front of `data`.
pub(super) fn strings(mut data: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (&length, rest) = data.split_first()?;
        let text;
        (text, data) = rest.split_at_checked(length.into())?;
        Some(text)
    })
}

fn put_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' | ..0x20 | 0x7f.. => put_escape(byte, out),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

pub(super) fn decode_hex(text: &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    decode(&HEXLOWER_PERMISSIVE, "pairs of hex digits", text, out)
}

pub(super) fn decode_base64(text: &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    decode(&BASE64, "base64", text, out)
}

fn decode(encoding: &Encoding, what: &str, text: &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    let (start, wrong) = (out.len(), || format!("{} is not {what}", quote(text)));
    out.resize(start + encoding.decode_len(text.len()).map_err(|_| wrong())?, 0);
    let length = encoding.decode_mut(text, &mut out[start..]).map_err(|_| wrong())?;
    out.truncate(start + length);
    Ok(())
}

pub(super) fn encode(encoding: &Encoding, data: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + encoding.encode_len(data.len()), 0);
    encoding.encode_mut(data, &mut out[start..]);
}
