//! The parameters of SVCB and HTTPS (RFC 9460).

use std::collections::BTreeMap;

use super::Words;
use super::field::{OwnSyntax, counted, decode_base64, ipv4, ipv6, strings};
use super::patterns::is_doh_template;
use crate::error::Parsed;
use crate::text::{number, numbered, quote, unescape};

/// In the order of their numbers.
const KEYS: [&str; 10] = [
    "mandatory",
    "alpn",
    "no-default-alpn",
    "port",
    "ipv4hint",
    "ech",
    "ipv6hint",
    "dohpath",
    "ohttp",
    "tls-supported-groups",
];
const MANDATORY: u16 = 0;
const ALPN: u16 = 1;
const NO_DEFAULT_ALPN: u16 = 2;
const PORT: u16 = 3;
const IPV4_HINT: u16 = 4;
const ECH: u16 = 5;
const IPV6_HINT: u16 = 6;
const DOH_PATH: u16 = 7;
const GROUPS: u16 = 9;

pub(super) const PARAMETERS: OwnSyntax = OwnSyntax { parse, is_valid };

fn parse(words: &mut Words, out: &mut Vec<u8>) -> Parsed<()> {
    let mut parameters = BTreeMap::new();
    while let Some(word) = words.next() {
        let mut halves = word.splitn(2, |&byte| byte == b'=');
        let name = halves.next().unwrap_or_default();
        let text = match halves.next() {
            Some(b"") => words.quoted(),
            text => text,
        };
        let mut value = Vec::new();
        unescape(text.unwrap_or_default(), &mut value)?;
        let key = parse_key(name)?;
        // The value of `keyNNN` is wire form, even for a key that has a name.
        if numbered("key", name).is_none() {
            value = encode(key, value)?;
        }
        if parameters.insert(key, value).is_some() {
            return Err(format!("the parameter {} comes twice", quote(name)));
        }
    }
    for (key, value) in parameters {
        out.extend(key.to_be_bytes());
        // A longer value makes the record too long, which the caller refuses.
        out.extend((value.len() as u16).to_be_bytes());
        out.extend(value);
    }
    Ok(())
}

fn parse_key(name: &[u8]) -> Parsed<u16> {
    let known = KEYS.iter().position(|key| name.eq_ignore_ascii_case(key.as_bytes())).map(|key| key as u16);
    known
        .or_else(|| numbered("key", name))
        .ok_or_else(|| format!("{} is none of {}, keyNNN", quote(name), KEYS.join(", ")))
}

fn encode(key: u16, text: Vec<u8>) -> Parsed<Vec<u8>> {
    let mut out = Vec::new();
    match key {
        MANDATORY => {
            let mut keys = list(&text).iter().map(|name| parse_key(name)).collect::<Parsed<Vec<_>>>()?;
            keys.sort_unstable();
            out.extend(keys.into_iter().flat_map(u16::to_be_bytes));
        }
        ALPN => {
            for protocol in list(&text) {
                counted(&mut out, |out| {
                    out.extend(protocol);
                    Ok(())
                })?;
            }
        }
        PORT => out.extend(number::<u16>(&text)?.to_be_bytes()),
        IPV4_HINT => list(&text).iter().try_for_each(|item| ipv4(item).map(|address| out.extend(address)))?,
        IPV6_HINT => list(&text).iter().try_for_each(|item| ipv6(item).map(|address| out.extend(address)))?,
        GROUPS => list(&text)
            .iter()
            .try_for_each(|item| number(item).map(|group: u16| out.extend(group.to_be_bytes())))?,
        ECH => decode_base64(&text, &mut out)?,
        _ => return Ok(text),
    }
    Ok(out)
}

/// A list has a second level of escapes, for commas within items (appendix A.1).
fn list(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut items, mut item, mut bytes) = (Vec::new(), Vec::new(), text.iter().copied());
    while let Some(byte) = bytes.next() {
        match byte {
            b',' => items.push(std::mem::take(&mut item)),
            b'\\' => item.extend(bytes.next()),
            _ => item.push(byte),
        }
    }
    items.push(item);
    items
}

fn is_valid(mut data: &[u8]) -> bool {
    let mut parameters = BTreeMap::new();
    while let Some((&[k0, k1, l0, l1], rest)) = data.split_first_chunk() {
        let key = u16::from_be_bytes([k0, k1]);
        let Some((value, rest)) = rest.split_at_checked(u16::from_be_bytes([l0, l1]).into()) else {
            return false;
        };
        if parameters.last_key_value().is_some_and(|(&last, _)| last >= key) {
            return false;
        }
        parameters.insert(key, value);
        data = rest;
    }
    let is_good = |(&key, &value): (&u16, &&[u8])| {
        let holds_items_of = |bytes: usize| !value.is_empty() && value.len() % bytes == 0;
        match key {
            MANDATORY => {
                let keys = value.chunks_exact(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]]));
                holds_items_of(2)
                    && keys.clone().is_sorted_by(|a, b| a < b)
                    && keys.into_iter().all(|key| key != MANDATORY && parameters.contains_key(&key))
            }
            ALPN => {
                let protocols = strings(value).take_while(|protocol| !protocol.is_empty());
                !value.is_empty()
                    && protocols.map(|protocol| 1 + protocol.len()).sum::<usize>() == value.len()
            }
            NO_DEFAULT_ALPN => value.is_empty() && parameters.contains_key(&ALPN),
            PORT => value.len() == 2,
            IPV4_HINT => holds_items_of(4),
            DOH_PATH => is_doh_template(value),
            GROUPS => holds_items_of(2),
            IPV6_HINT => holds_items_of(16),
            _ => true,
        }
    };
    data.is_empty() && parameters.iter().all(is_good)
}
