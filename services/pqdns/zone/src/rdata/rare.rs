//! The rarely used types that have a form of their own.

use super::Words;
use super::field::{Field, OwnSyntax, decode_base64, decode_hex, ipv4, ipv6, named};
use crate::error::Parsed;
use crate::name;
use crate::text::{number, quote};

/// NSAP (RFC 1706).
pub(super) const NSAP: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let word = words.required()?.to_ascii_lowercase();
        let digits = word.strip_prefix(b"0x").ok_or("the address does not start with 0x")?;
        decode_hex(&digits.iter().copied().filter(|&byte| byte != b'.').collect::<Vec<_>>(), out)
    },
    is_valid: |data| !data.is_empty(),
};

/// WKS after its address (RFC 1035, 3.4.2).
pub(super) const SERVICES: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        const PORTS: &[(&str, u16)] = &[
            ("ftp", 21),
            ("ssh", 22),
            ("telnet", 23),
            ("smtp", 25),
            ("domain", 53),
            ("http", 80),
            ("https", 443),
        ];
        out.push(named(words.required()?, &[("tcp", 6), ("udp", 17)])?);
        let start = out.len();
        for word in words {
            let port = usize::from(named(word, PORTS)?);
            out.resize(out.len().max(start + port / 8 + 1), 0);
            out[start + port / 8] |= 0x80 >> (port % 8);
        }
        Ok(())
    },
    is_valid: |data| !data.is_empty(),
};

/// APL (RFC 3123).
pub(super) const PREFIXES: OwnSyntax = OwnSyntax {
    parse: |words, out| words.try_for_each(|word| parse_prefix(word, out)),
    is_valid: |mut data| {
        while let &[0, family @ (1 | 2), bits, length, ref rest @ ..] = data {
            let (length, max_bytes) = (length & 0x7f, if family == 1 { 4 } else { 16 });
            match rest.get(length.into()..) {
                Some(rest) if length <= max_bytes && bits <= 8 * max_bytes => data = rest,
                _ => return false,
            }
        }
        data.is_empty()
    },
};

fn parse_prefix(word: &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    let wrong = || format!("{} is not an address prefix", quote(word));
    let (negated, item) = word.strip_prefix(b"!").map_or((0, word), |item| (0x80, item));
    let slash = item.iter().position(|&byte| byte == b'/').ok_or_else(wrong)?;
    let (family, address) = match &item[..slash] {
        [b'1', b':', address @ ..] => (1, ipv4(address)?.to_vec()),
        [b'2', b':', address @ ..] => (2, ipv6(address)?.to_vec()),
        _ => return Err(wrong()),
    };
    let length = address.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    out.extend([0, family, number(&item[slash + 1..])?, negated | length as u8]);
    out.extend(&address[..length]);
    Ok(())
}

/// IPSECKEY after its precedence (RFC 4025).
pub(super) const IPSEC_KEY: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let kind = number(words.required()?)?;
        out.extend([kind, number(words.required()?)?]);
        parse_gateway(kind, words, out)?;
        decode_base64(&words.join(), out)
    },
    is_valid: |data| matches!(data, [kind, _, rest @ ..] if after_gateway(*kind, rest).is_some()),
};

/// AMTRELAY after its precedence (RFC 8777).
pub(super) const AMT_RELAY: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let (discovery, kind): (u8, u8) = (number(words.required()?)?, number(words.required()?)?);
        if discovery > 1 {
            return Err("the discovery bit is neither 0 nor 1".into());
        }
        out.push(discovery << 7 | kind);
        parse_gateway(kind, words, out)
    },
    is_valid: |data| matches!(data, [kind, rest @ ..] if after_gateway(kind & 0x7f, rest) == Some(&[])),
};

pub(super) const NAMED_GATEWAY: u8 = 3;
/// By gateway type, from 1.
const GATEWAYS: [Field; 3] = [Field::Ipv4, Field::Ipv6, Field::CasedName];

fn parse_gateway(kind: u8, words: &mut Words, out: &mut Vec<u8>) -> Parsed<()> {
    match kind {
        0 if words.skip_unquoted(b".") => Ok(()),
        1..=NAMED_GATEWAY => GATEWAYS[usize::from(kind) - 1].parse(words, out),
        _ => Err("the type is 0 with '.', 1 with IPv4, 2 with IPv6 or 3 with a name".into()),
    }
}

fn after_gateway(kind: u8, data: &[u8]) -> Option<&[u8]> {
    if kind == 0 { Some(data) } else { data.get(GATEWAYS.get(usize::from(kind) - 1)?.width(data)?..) }
}

/// HIP (RFC 8005).
pub(super) const HIP: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let (algorithm, mut tag, mut key) = (number(words.required()?)?, Vec::new(), Vec::new());
        decode_hex(words.required()?, &mut tag)?;
        decode_base64(words.required()?, &mut key)?;
        out.extend([u8::try_from(tag.len()).map_err(|_| "the tag has more than 255 bytes")?, algorithm]);
        // A longer key makes the record too long, which the caller refuses.
        out.extend((key.len() as u16).to_be_bytes());
        out.extend([tag, key].concat());
        while !words.is_empty() {
            words.name(out)?;
        }
        Ok(())
    },
    is_valid: |data| {
        let &[tag @ 1..=255, _, k0, k1, ref rest @ ..] = data else { return false };
        let servers = rest.get(usize::from(tag) + usize::from(u16::from_be_bytes([k0, k1]))..);
        std::iter::successors(servers, |rest| rest.get(name::length(rest)?..)).last() == Some(&[])
    },
};
