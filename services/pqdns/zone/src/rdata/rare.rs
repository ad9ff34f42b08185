//! The rarely used types that have a form of their own.

use super::Words;
use super::field::{Field, OwnSyntax, decode_base64, decode_hex, ipv4, ipv6, named};
use crate::error::Parsed;
use crate::name;
use crate::text::{number, parse_as, quote};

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
        #[rustfmt::skip]
        const PORTS: &[(&str, u16)] = &[
            ("echo", 7), ("discard", 9), ("daytime", 13), ("ftp-data", 20), ("ftp", 21), ("ssh", 22), ("telnet", 23),
            ("smtp", 25), ("time", 37), ("whois", 43), ("domain", 53), ("tftp", 69), ("gopher", 70), ("finger", 79),
            ("http", 80), ("www", 80), ("pop3", 110), ("sunrpc", 111), ("auth", 113), ("nntp", 119), ("ntp", 123),
            ("imap", 143), ("imap2", 143), ("snmp", 161), ("ldap", 389), ("https", 443), ("bootps", 67), ("bootpc", 68),
            ("netbios-ns", 137), ("netbios-dgm", 138), ("netbios-ssn", 139), ("exec", 512), ("login", 513), ("shell", 514),
            ("syslog", 514), ("printer", 515), ("submission", 587), ("ldaps", 636), ("imaps", 993), ("pop3s", 995),
        ];
        out.push(named(words.required()?, &[("icmp", 1), ("tcp", 6), ("udp", 17)])?);
        let start = out.len();
        words.try_for_each(|word| named(word, PORTS).map(|port| set_bit(out, start, port)))
    },
    is_valid: |data| matches!(data, [_, ports @ ..] if ports.len() <= 8192 && ports.last() != Some(&0)),
};

/// APL (RFC 3123).
pub(super) const PREFIXES: OwnSyntax = OwnSyntax {
    parse: |words, out| words.try_for_each(|word| parse_prefix(word, out)),
    is_valid: |mut data| {
        while let &[high, low, bits, length, ref rest @ ..] = data {
            let max_bits = match [high, low] {
                [0, 1] => 32,
                [0, 2] => 128,
                _ => usize::MAX,
            };
            let fits = |address: &[u8]| max_bits >= (8 * address.len()).max(bits.into());
            match rest.split_at_checked((length & 0x7f).into()) {
                Some((address, rest)) if fits(address) && address.last() != Some(&0) => data = rest,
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
    // RFC 4025 allows a record without a key, but BIND cannot load one.
    is_valid: |data| matches!(data, [kind, _, rest @ ..] if after_gateway(*kind, rest).is_some_and(|key| !key.is_empty())),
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
    is_valid: |data| matches!(data, [kind, rest @ ..] if kind & 0x7f > NAMED_GATEWAY || after_gateway(kind & 0x7f, rest) == Some(&[])),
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
        [k0, k1] != [0, 0]
            && std::iter::successors(servers, |rest| rest.get(name::length(rest)?..)).last() == Some(&[])
    },
};

/// ATMA: an E.164 number after a plus, or an address in hex. Dots only group the digits.
pub(super) const ATM_ADDRESS: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let word: Vec<u8> = words.required()?.iter().copied().filter(|&byte| byte != b'.').collect();
        out.push(word.starts_with(b"+").into());
        match word.strip_prefix(b"+") {
            Some(digits) => out.extend(digits),
            None => decode_hex(&word, out)?,
        }
        Ok(())
    },
    is_valid: |data| data.len() > 1 && (data[0] != 1 || data[1..].iter().all(u8::is_ascii_digit)),
};

/// A6 (RFC 2874): the prefix's length, the rest of the address, and where the prefix is.
pub(super) const A6: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let bits: u8 = number(words.required()?)?;
        out.push(bits);
        if bits < 128 {
            let suffix = u128::from_be_bytes(ipv6(words.required()?)?) & u128::MAX >> bits;
            out.extend(&suffix.to_be_bytes()[usize::from(bits / 8)..]);
        }
        if bits > 0 { Field::Name.parse(words, out) } else { Ok(()) }
    },
    is_valid: |data| {
        let &[bits @ 0..=128, ref rest @ ..] = data else { return false };
        let Some((suffix, prefix)) = rest.split_at_checked(16 - usize::from(bits / 8)) else { return false };
        let is_padded = suffix.first().is_none_or(|first| first & !(0xff >> (bits % 8)) == 0);
        is_padded && if bits == 0 { prefix.is_empty() } else { name::length(prefix) == Some(prefix.len()) }
    },
};

/// NXT after its name (RFC 2535, 5.2).
pub(super) const OLD_BITMAP: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let start = out.len();
        for word in words {
            let rtype = super::parse_type(word).map_or_else(|| number(word), |rtype| Ok(rtype.to_int()))?;
            set_bit(out, start, rtype);
        }
        Ok(())
    },
    is_valid: |data| {
        data.len() <= 16 && data.first().is_none_or(|first| first & 0x80 == 0) && data.last() != Some(&0)
    },
};

/// The data of DOA, where a dash stands for none.
pub(super) const OBJECT: OwnSyntax = OwnSyntax {
    parse: |words, out| if words.skip_unquoted(b"-") { Ok(()) } else { decode_base64(&words.join(), out) },
    is_valid: |_| true,
};

/// IPN: one number of 64 bits, or its two halves with a dot between.
pub(super) const NODE_NUMBER: OwnSyntax = OwnSyntax {
    parse: |words, out| {
        let word = words.required()?;
        match word.iter().position(|&byte| byte == b'.') {
            Some(dot) => {
                out.extend([number(&word[..dot])?, number(&word[dot + 1..])?].map(u32::to_be_bytes).concat())
            }
            None => out.extend(parse_as::<u64>(word, "a node number")?.to_be_bytes()),
        }
        Ok(())
    },
    is_valid: |data| data.len() == 8,
};

fn set_bit(out: &mut Vec<u8>, start: usize, bit: u16) {
    let at = start + usize::from(bit / 8);
    out.resize(out.len().max(at + 1), 0);
    out[at] |= 0x80 >> (bit % 8);
}
